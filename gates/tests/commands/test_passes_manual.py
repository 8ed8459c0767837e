"""docs/internals/passes.md against what `explain` prints for its shader."""

import re

from devtools.samples import ROOT

PAGE = (ROOT / "docs/internals/passes.md").read_text()
SECTIONS = [part.partition("\n") for part in re.split(r"^## ", PAGE, flags=re.MULTILINE)[1:]]


def squeezed(text):
    """The columns of a listing depend on its longest line."""
    return re.sub(r"(?<=\S) +", " ", text)


def test_the_page_shows_every_pass_as_it_is(project):
    said = project.run("explain", str(ROOT / "docs/internals/leaky.ll"), "-n", "1").text
    _, *parts = re.split(r"=== after (\S+).* ===\n", squeezed(said))
    printed = dict(zip(parts[::2], parts[1::2], strict=True))
    headings = [name for heading, _, _ in SECTIONS for name in re.findall(r"`(.*?)`", heading)]
    assert [name for name in headings if name != "predicate"] == list(printed)
    listings = 0
    for heading, _, text in SECTIONS:
        for listing in re.findall(r"```text\n(.*?)```", text, re.DOTALL):
            pattern = "(?:.*\n)*".join(map(re.escape, listing.split("...\n")))
            assert re.search(pattern, printed[heading.strip("`")]), heading
            listings += 1
    assert listings > 5
