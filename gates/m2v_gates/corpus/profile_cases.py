"""The cases of a corpus once more, under each profile that has a floor."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from m2v_gates.corpus.cases import Case, executions_of, load_cases
from m2v_gates.corpus.manifest import Manifest, Source
from m2v_gates.corpus.profiles import GivenProfile, ProfileFloor, profile_of, under_profile
from m2v_gates.corpus.rules import Expectation
from m2v_gates.corpus.tables import wildcard
from m2v_gates.errors import GateError
from metal2vulkan.errors import OptionError
from metal2vulkan.options import TransformOptions


def load_with_profiles(manifest: Manifest, *, samples_only: bool = False) -> list[Case]:
    """Every case of every source, and each again under every profile of the manifest. With
    `samples_only`, a profile has only the cases of its sample, which saves seconds."""
    own, added = load_cases(manifest), list[Case]()
    for floor in manifest.profiles:
        added += _floor_cases(manifest, floor, own, samples_only)
    for text, rule in manifest.rules.items():
        if profile_of(text):
            pattern = wildcard(text)
            places = [n for n, case in enumerate(added) if pattern.fullmatch(case.id)]
            ids = (under_profile(case.id, f.name) for f in manifest.profiles for case in own)
            if not (places or any(map(pattern.fullmatch, ids))):
                raise GateError(f'{manifest.path}: cases."{text}" names no case')
            for n in places:
                added[n] = replace(added[n], expect=rule.expect or added[n].expect)
    return own + added


def with_profile(cases: Iterable[Case], profile: GivenProfile) -> Iterator[Case]:
    """The cases with this profile in place of their own, under the ids that they have."""

    @cache
    def changed(options: TransformOptions, _text: str) -> TransformOptions:
        return replace(options, profile=profile.target)

    for case in cases:
        try:  # The text tells apart the constants 0.0 and -0.0, which compare equal.
            options = changed(case.options, repr(case.options.constants))
        except OptionError as error:
            raise GateError(f"{case.id}: {error}") from None
        yield replace(case, options=options, profile=profile.given, expect=_excuses(case.expect))


def _excuses(expect: Expectation | None) -> Expectation | None:
    """What still holds under another profile, where a case may have any tier, or be refused."""
    if expect is None or not expect.excuses:
        return None
    return expect if expect.outcome in expect.excuses else replace(expect, outcome=None, message="")


def _floor_cases(
    manifest: Manifest, floor: ProfileFloor, own: Sequence[Case], samples_only: bool
) -> Iterator[Case]:
    sources = {source.name: _resized(source, floor) for source in manifest.sources}

    def is_sampled(case: Case) -> bool:
        most = sources[case.id.partition("/")[0]].sample
        return most is None or case.rank < most

    for case in with_profile(filter(is_sampled, own) if samples_only else own, floor.profile):
        source, sampled = sources[case.id.partition("/")[0]], is_sampled(case)
        yield replace(
            case,
            id=under_profile(case.id, floor.name),
            readable=False,
            sampled=sampled,
            executions=executions_of(source, case.id, case.rank) if sampled else (),
            device=floor.device,
        )


def _resized(source: Source, floor: ProfileFloor) -> Source:
    sample = floor.sample.get(source.name, source.sample)
    return replace(source, sample=sample, execute=floor.execute.get(source.name, source.execute))
