"""One function for each parser. It returns on any input, unless it has found a bug."""

from __future__ import annotations

import random
from collections.abc import Callable
from contextlib import suppress
from typing import Final, NamedTuple

from devtools.fuzz.damage import damage_bytes, damage_text
from devtools.samples import ROOT, air, kernels, library_of, metallib
from m2v_gates.baselines.ledger import COLUMNS, Baseline, format_ledger, parse_ledger
from m2v_gates.errors import GateError
from metal2vulkan import (
    CrashError,
    InputError,
    OptionError,
    Tier,
    TransformOptions,
    TranslationError,
    ValidationError,
    open_library,
    run_cascade,
    spirv,
)
from metal2vulkan.host.library import locate

_MAX_SEED_BYTES: Final = 12_000


def is_bug(error: TranslationError) -> bool:
    """An exception in our own code, or an invalid module. LLVM's aborts are not ours."""
    internal = isinstance(error, CrashError) and error.cause.startswith("internal error")
    return internal or isinstance(error, ValidationError)


def read_container(data: bytes) -> None:
    for name in (None, "b", "a@2"):
        with suppress(InputError):
            module = locate(data, name, None)
            assert 0 <= module.offset <= module.offset + module.size <= len(data)
            assert len(module.data) <= module.size


def translate_text(data: bytes) -> None:
    if data.startswith((b"BC", b"\xde")):  # LLVM aborts on damaged bitcode; `mutate` tries that.
        return
    try:
        for entry in open_library(data, isolate=False).entries[-3:]:
            run_cascade(entry, options=TransformOptions(validate=False), isolate=False).unwrap()
    except TranslationError as error:
        if is_bug(error):
            raise


def read_spirv(data: bytes) -> None:
    with suppress(InputError, OptionError):
        assert spirv.assemble(spirv.parse(data)) == data
        canonical = spirv.canonicalize_spirv_bytes(data)
        assert spirv.canonicalize_spirv_bytes(canonical) == canonical
        spirv.disassemble(data).encode()
        spirv.specialize_function_constants(data, [(0, 1), (1, (0.5, 2, 3, 4)), (2, bytes(8))])


def read_ledger(data: bytes) -> None:
    for kind in COLUMNS:
        try:
            rows = dict(parse_ledger(kind, data.decode(errors="replace"), "input"))
        except GateError:
            continue
        if text := format_ledger(kind, {case: Baseline(**row) for case, row in rows.items()}):
            assert dict(parse_ledger(kind, text, "output")) == rows


def _container_seeds() -> list[bytes]:
    one, two = library_of("a", "b"), metallib([("a", air(kernels("a", factor=5)))], sizes=False)
    return [one, two, b"\0" + one + two + one, air(kernels("a")), kernels("a").encode()]


def _text_seeds() -> list[bytes]:
    texts = [path.read_bytes() for path in sorted((ROOT / "corpus").rglob("*.ll"))]
    return [kernels("a").encode(), *(text for text in texts if len(text) < _MAX_SEED_BYTES)]


def _spirv_seeds() -> list[bytes]:
    options = TransformOptions(validate=False)
    cascades = (run_cascade(text, options=options, isolate=False) for text in _text_seeds()[::4])
    return [cascade.unwrap().spirv for cascade in cascades if cascade.error is None]


def _ledger_seeds() -> list[bytes]:
    baseline = Baseline("0a1b", Tier.Primary, ("default", "raw"), "2c3d", "4e5f", ("psb",))
    ledgers = [format_ledger(kind, {"a/b c": baseline, "d": baseline}) for kind in COLUMNS]
    shared = ledgers[0] + "a/{e,f}_g=eER_K6LtTDOl8m-d primary -\n"
    return [text.encode() for text in (*ledgers, shared)]


class Target(NamedTuple):
    run: Callable[[bytes], None]
    seeds: Callable[[], list[bytes]]
    damage: Callable[[bytes, random.Random], bytes] = damage_bytes


TARGETS: Final = {
    "metallib": Target(read_container, _container_seeds),
    "llvm-text": Target(translate_text, _text_seeds, damage_text),
    "spirv": Target(read_spirv, _spirv_seeds),
    "ledger": Target(read_ledger, _ledger_seeds),
}
