"""byte-determinism: two fresh processes ship the same bytes, and the cache agrees with them.

The second also verifies the translator's IR and its SPIR-V tree after every pass.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.measure.records import CaseRecord, TranslationResult
from m2v_gates.outcomes import FailureKind
from m2v_gates.suites.findings import FindingKind, Violation
from m2v_gates.suites.gate import Drivers, Gate


def _judge(record: CaseRecord, _: Baseline, __: Drivers) -> Iterator[Violation]:
    if record.result is None or record.repeat is None:
        return
    first, second = _comparable(record.result), _comparable(record.repeat)
    if record.repeat.failed_verification:
        detail = f"the translator's verifier rejects a pass's result: {record.repeat.message}"
        yield Violation(FindingKind.FailedVerification, detail)
    elif first != second:
        yield Violation(FindingKind.Nondeterministic, f"one process gave {first}, another {second}")
    elif record.stale:
        yield Violation(
            FindingKind.StaleCache,
            "the cache held another result for this input, translator and tools, and now holds "
            "this one: something that no cache key names has changed the output",
        )


def _comparable(result: TranslationResult) -> str:
    """Describe all that two translations of one case must have in common."""
    if (
        result.outcome is FailureKind.Crashed
    ):  # damaged bitcode ends LLVM with one signal or another
        return result.outcome
    first = f"first bytes {result.primary}, reflection {result.reflection}"
    return f"{result.outcome} ({result.cause or result.shipped}; {first})"


DETERMINISM: Final = Gate("byte-determinism", _judge)
