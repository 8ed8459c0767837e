"""What is measured about a case. Gates and reports read nothing else, so shards can be merged."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from m2v_gates.corpus.manifest import FAILURES, Expectation
from m2v_gates.storage import digest
from m2v_gates.verdicts import Status, Verdict


@dataclass(frozen=True, slots=True)
class TranslationResult:
    """One translation."""

    outcome: str
    """A tier, or one of `FAILURES`."""
    cause: str = ""
    """What a failure shares with every other of its kind."""
    detail: str = ""
    primary: str = ""
    """A digest of the first bytes that a tier emitted, before the validator and any retry."""
    reflection: str = ""
    """A digest of those bytes' reflection."""
    shipped: str = ""
    """A digest of the accepted module."""
    attempts: tuple[str, ...] = ()
    """Why each earlier tier was passed over."""
    disassembly: str = ""
    reflection_json: str = ""
    """The primary bytes and their reflection as text, for a readable source."""

    @property
    def failed(self) -> bool:
        return self.outcome in FAILURES

    @property
    def fingerprint(self) -> str:
        """What the byte ledger holds: the primary bytes' digest, or that of how it failed."""
        if self.primary:
            return self.primary
        return "!" + digest(
            self.outcome, self.cause if self.outcome == "refused" else "", length=11
        )

    @property
    def message(self) -> str:
        return f"{self.cause}: {self.detail}" if self.detail else self.cause

    def to_json(self) -> dict[str, Any]:
        return {name: value for name in self.__slots__ if (value := getattr(self, name))}

    @staticmethod
    def from_json(plain: Mapping[str, Any]) -> TranslationResult:
        return TranslationResult(**{**plain, "attempts": tuple(plain.get("attempts", ()))})


def verdict_from_json(plain: Mapping[str, Any]) -> Verdict:
    return Verdict(**{**plain, "status": Status(plain["status"])})


@dataclass(slots=True)
class CaseRecord:
    """One case in one run. What the run did not measure stays empty."""

    id: str
    origin: str
    family: str
    stage: str
    size: int
    """Bytes of AIR."""
    input: str = ""
    sampled: bool = True
    expect: Expectation | None = None
    result: TranslationResult | None = None
    repeat: TranslationResult | None = None
    """The same translation in another process."""
    stale: bool = False
    """The cache held another result under this case's key."""
    forced: dict[str, TranslationResult] = field(default_factory=dict)
    executions: dict[str, Verdict] = field(default_factory=dict)
    """By `default` or forced tier."""

    @property
    def source(self) -> str:
        return self.id.partition("/")[0]

    def to_json(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in self.__slots__}
        return plain | {
            "expect": self.expect and asdict(self.expect),
            "result": self.result and self.result.to_json(),
            "repeat": self.repeat and self.repeat.to_json(),
            "forced": {tier: result.to_json() for tier, result in self.forced.items()},
            "executions": {name: asdict(verdict) for name, verdict in self.executions.items()},
        }

    @staticmethod
    def from_json(plain: Mapping[str, Any]) -> CaseRecord:
        parsed = {
            "expect": plain["expect"] and Expectation(**plain["expect"]),
            "result": plain["result"] and TranslationResult.from_json(plain["result"]),
            "repeat": plain["repeat"] and TranslationResult.from_json(plain["repeat"]),
            "forced": {tier: TranslationResult.from_json(r) for tier, r in plain["forced"].items()},
            "executions": {name: verdict_from_json(v) for name, v in plain["executions"].items()},
        }
        return CaseRecord(**{**plain, **parsed})
