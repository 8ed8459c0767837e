"""Says which bytes a verdict is about: the module that ships, or another."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from m2v_gates.execution.executors import TrialExecutor
from m2v_gates.execution.trials import Trial
from m2v_gates.storage import digest
from m2v_gates.verdicts import RanModule, Subject
from metal2vulkan.options import TransformOptions


def modules_run(
    subject: Subject,
    shipped: bytes | None,
    executor: TrialExecutor,
    trials: Iterable[Trial],
    options_of: Mapping[bytes, TransformOptions],
) -> dict[bytes, RanModule]:
    """Describes the trials' modules. `options_of` has the options that gave each."""
    own = subject.shipped_options or subject.options
    return {
        module: RanModule(
            spirv=digest(module),
            options=[] if module == shipped else list(_changes(own, options_of[module], trial)),
            patches=executor.patches(trial),
        )
        for module, trial in {trial.spirv: trial for trial in trials}.items()
    }


def _changes(own: TransformOptions, used: TransformOptions, trial: Trial) -> Iterator[str]:
    changed = {name: value for name, value in vars(used).items() if value != getattr(own, name)}
    for derived in ("simd_cluster32", "requires_native"):
        changed.pop(derived, None)
    if len(changed) > 1 and not trial.reflection.get("simd_mode"):
        changed.pop("simd", None)
    for name, value in changed.items():
        yield f"{name}={value}" if name in ("simd", "tier") else name
