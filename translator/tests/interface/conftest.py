from pathlib import Path

import pytest

from devtools.samples import kernels


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("METAL2VULKAN_REPRO_DIR", str(tmp_path / "repros"))


@pytest.fixture
def shader(in_own_folder):
    path = Path("scale.ll")
    path.write_text(kernels("scale"))
    return path
