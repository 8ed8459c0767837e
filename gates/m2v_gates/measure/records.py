"""What is measured about a case. Gates and reports read nothing else, so shards can be merged."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from m2v_gates.corpus.manifest import Origin
from m2v_gates.corpus.rules import Expectation
from m2v_gates.outcomes import FailureKind, Outcome
from m2v_gates.storage import digest
from m2v_gates.typed_json import Json, from_json
from m2v_gates.verdicts import Verdict
from metal2vulkan.options import Tier


@dataclass(frozen=True, slots=True)
class TranslationResult:
    """One translation."""

    outcome: Outcome
    cause: str = ""
    """What a failure shares with every other of its kind."""
    detail: str = ""
    primary: str = ""
    """A digest of the first bytes that a tier emitted, before the validator and any retry."""
    reflection: str = ""
    """A digest of those bytes' reflection."""
    shipped: str = ""
    """A digest of the accepted module."""
    simd_mode: str = ""
    """Of the accepted module, if it has simdgroup operations."""
    attempts: tuple[str, ...] = ()
    """Why each earlier tier was passed over."""
    disassembly: str = ""
    reflection_json: str = ""
    """The primary bytes and their reflection as text, for a readable source."""
    failed_verification: bool = False
    """It crashed only because the translator was asked to verify the result of each pass."""
    left_primary: str = ""
    """Of a module of a later tier: the cause for which the primary tier was passed over."""
    constants: tuple[tuple[int, str], ...] = ()
    """Of a refusal: the index and the name of each function constant that decides it."""

    @property
    def failed(self) -> bool:
        return isinstance(self.outcome, FailureKind)

    @property
    def fingerprint(self) -> str:
        """What the byte ledger holds: the primary bytes' digest, or that of how it failed."""
        if self.primary:
            return self.primary
        return "!" + digest(
            self.outcome, self.cause if self.outcome is FailureKind.Refused else "", length=11
        )

    @property
    def message(self) -> str:
        return f"{self.cause}: {self.detail}" if self.detail else self.cause

    def to_json(self) -> dict[str, Json]:
        return {name: value for name in self.__slots__ if (value := getattr(self, name))}


@dataclass(frozen=True, slots=True)
class BakedResult:
    """The translation of a case that needs function constants, once it is given some."""

    constants: tuple[str, ...]
    """Each as `metal2vulkan --constant` takes it: `0=false`."""
    result: TranslationResult

    def to_json(self) -> dict[str, Json]:
        return {"constants": self.constants, "result": self.result.to_json()}


@dataclass(slots=True)
class CaseRecord:
    """One case in one run. What the run did not measure stays empty."""

    id: str
    origin: Origin
    family: str
    stage: str
    size: int
    """Bytes of AIR."""
    input: str = ""
    """The case's `input_digest`."""
    sampled: bool = True
    expect: Expectation | None = None
    result: TranslationResult | None = None
    repeat: TranslationResult | None = None
    """The same translation in another process, verified after every pass."""
    stale: bool = False
    """The cache held another result under this case's key."""
    forced: dict[Tier, TranslationResult] = field(default_factory=dict)
    executions: dict[str, Verdict] = field(default_factory=dict)
    """By the names in `m2v_gates.executions`."""
    baked: BakedResult | None = None
    """Under the constants that `exec` would choose. Only `rate` measures it."""
    unrestricted: TranslationResult | None = None
    """Under the default profile, and with those constants if it needs any. Only `rate --profile`
    measures it, for a case that has no module."""

    @property
    def source(self) -> str:
        return self.id.partition("/")[0]

    def to_json(self) -> dict[str, Json]:
        plain: dict[str, Json] = {name: getattr(self, name) for name in self.__slots__}
        plain["expect"] = asdict(self.expect) if self.expect else None
        plain["result"] = self.result.to_json() if self.result else None
        plain["repeat"] = self.repeat.to_json() if self.repeat else None
        plain["forced"] = {str(tier): result.to_json() for tier, result in self.forced.items()}
        plain["executions"] = {name: asdict(verdict) for name, verdict in self.executions.items()}
        del plain["baked"], plain["unrestricted"]
        if self.unrestricted:
            plain["unrestricted"] = self.unrestricted.to_json()
        if self.baked:
            plain["baked"] = self.baked.to_json()
        return plain

    @staticmethod
    def from_json(plain: Mapping[str, Json]) -> CaseRecord:
        """Read what `to_json` wrote. A record that leaves out a measurement is an error."""
        if missing := {"expect", "result", "repeat", "forced", "executions"} - plain.keys():
            raise KeyError(min(missing))
        return from_json(CaseRecord, plain)
