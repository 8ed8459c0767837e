"""byte-determinism: two fresh processes ship the same bytes, and the cache agrees with them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.measure.records import CaseRecord, TranslationResult
from m2v_gates.suites.gate import Drivers, Gate, Violation


def _judge(record: CaseRecord, _: Baseline, __: Drivers) -> Iterator[Violation]:
    if record.result is None or record.repeat is None:
        return
    first, second = _witness(record.result), _witness(record.repeat)
    if first != second:
        yield Violation("nondeterministic", f"one process gave {first}, another {second}")
    elif record.stale:
        yield Violation(
            "stale cache",
            "the cache held another result for this input, translator and tools, and now holds "
            "this one: something that no cache key names has changed the output",
        )


def _witness(result: TranslationResult) -> str:
    if result.outcome == "crashed":  # damaged bitcode ends LLVM with one signal or another
        return result.outcome
    first = f"first bytes {result.primary}, reflection {result.reflection}"
    return f"{result.outcome} ({result.cause or result.shipped}; {first})"


DETERMINISM: Final = Gate("byte-determinism", _judge)
