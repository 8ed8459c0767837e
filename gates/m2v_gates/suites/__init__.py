"""The five gates, one a file, and the verdict of a run."""

from typing import Final

from m2v_gates.suites.byte_baseline import BYTE_BASELINE
from m2v_gates.suites.determinism import DETERMINISM
from m2v_gates.suites.execution import EXECUTION
from m2v_gates.suites.floor import FLOOR
from m2v_gates.suites.retry_tiers import RETRY_TIER

__all__ = ["BYTE_BASELINE", "DETERMINISM", "EXECUTION", "FLOOR", "GATES", "RETRY_TIER"]

GATES: Final = {
    gate.name: gate for gate in (BYTE_BASELINE, DETERMINISM, FLOOR, RETRY_TIER, EXECUTION)
}
