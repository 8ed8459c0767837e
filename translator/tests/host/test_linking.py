"""Pairs and passthrough."""

import pytest

from metal2vulkan import (
    InputError,
    OptionError,
    TransformOptions,
    UnvalidatedWarning,
    translate_pair,
    translate_passthrough,
)
from metal2vulkan.host.linking import pair_cascades, passthrough_cascade
from translator.tests.cases import Translated, case, edited


def interface(reflection):
    return {v.tag: (v.location, v.component, v.lanes) for v in reflection.varyings}


def test_a_pair_agrees_where_its_stages_alone_do_not():
    alone = [interface(Translated("graphics/pair", name).reflection) for name in ("place", "paint")]
    assert alone[0]["user(cell)"] != alone[1]["user(cell)"]
    pair = translate_pair(case("graphics/pair"), options=TransformOptions(descriptor_set=2))
    assert interface(pair.vertex.reflection) == interface(pair.fragment.reflection) == alone[1]
    assert [stage.reflection.bindings[0].descriptor.set for stage in pair] == [2, 3]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            'input", !"user(cell)',
            'input", !"user(other)',
            r"user\(other\), and place does not write",
        ),
        ('"int", !"air.arg_name", !"cell', '"uint", !"air.arg_name", !"cell', "writes it as uint"),
    ],
)
def test_stages_that_do_not_match_are_named(old, new, message):
    with pytest.raises(InputError, match=message):
        pair_cascades(edited("graphics/pair", old, new), isolate=False)


def test_an_input_needs_a_location():
    with pytest.raises(OptionError, match="5color"):
        Translated("graphics/pair", "paint", varying_locations={"user(cell)": 4})


@pytest.mark.parametrize(
    ("name", "entry", "options"),
    [
        ("fragment_inputs", "narrow_and_integer", {}),
        ("fragment_inputs", "interpolation", {}),
        ("fragment_inputs", "position", {}),
        ("optional", "fragment_off", {"constants": {0: False}}),
    ],
)
def test_passthrough_feeds_every_input(name, entry, options):
    source, given = case(f"graphics/{name}"), TransformOptions(**options)
    vertex = passthrough_cascade(source, given, entry=entry, isolate=False).unwrap().reflection
    fragment = Translated(f"graphics/{name}", entry, **options).reflection
    assert interface(vertex) == interface(fragment)
    assert not vertex.bindings + vertex.vertex_attributes + vertex.required_features


def test_a_tag_stays_text_in_passthrough():
    source = edited("graphics/pair", "user(cell)", r"user(\22}\0A{x} \C3\A9)")
    vertex = passthrough_cascade(source, isolate=False).unwrap().reflection
    assert 'user("}\n{x} é)' in interface(vertex)


@pytest.mark.parametrize("function", [translate_pair, translate_passthrough])
def test_they_treat_options_and_a_missing_validator_as_translate_does(function, monkeypatch):
    with pytest.raises(OptionError, match="expected TransformOptions"):
        function(case("graphics/pair"), options={"validate": False})
    monkeypatch.setenv("PATH", "")
    with pytest.warns(UnvalidatedWarning) as warned:
        function(case("graphics/pair"))
    assert [warning.filename for warning in warned] == [__file__]
