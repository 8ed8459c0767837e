"""Fixtures that the translator's and the harness's tests share."""

from pathlib import Path

import pytest

from m2v_gates.corpus.manifest import DEFAULT_MANIFEST, load_manifest
from m2v_gates.corpus.wheels import locate

pytest_plugins = ["m2v_gates.plugin"]


@pytest.fixture(scope="session")
def real():
    """`real("mlx")` is the path of that source's library, downloaded on first use."""
    manifest = load_manifest(Path(__file__).parent / DEFAULT_MANIFEST)
    sources = {source.name: source for source in manifest.sources}
    return lambda name: locate(sources[name])
