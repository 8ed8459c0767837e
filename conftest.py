"""What the translator's and the harness's tests share: fixtures, and the rules for skips."""

from pathlib import Path

import pytest

from m2v_gates.corpus.manifest import DEFAULT_MANIFEST, load_manifest
from m2v_gates.corpus.wheels import locate

pytest_plugins = ["m2v_gates.plugin"]


def pytest_addoption(parser):
    # A flag, not a variable of the environment: xdist hands it to its workers, and a pytest that
    # a test starts does not inherit it.
    parser.addoption("--forbid-skips", action="store_true", help="fail each test that is skipped")


def _fail_if_skipped(report, config):
    """Under `--forbid-skips`, turns a skip into a failure that gives the skip's reason."""
    # pytest reports an expected failure as a skip too, but that test has run.
    if config.getoption("forbid_skips") and report.skipped and not hasattr(report, "wasxfail"):
        _file, _line, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"skipped under --forbid-skips: {reason.removeprefix('Skipped: ')}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Skips a test whose module needs more than the device has, as on Debian 12's lavapipe.

    CI forbids skips on the pinned driver, so a module that comes to need too much still fails.
    """
    try:
        return (yield)
    except Exception as error:
        from m2v_gates.runner.errors import DeviceLimitError  # It loads NumPy and Vulkan.

        if isinstance(error, DeviceLimitError):
            pytest.skip(str(error))
        raise


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _fail_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return _fail_if_skipped((yield), collector.config)


@pytest.fixture(scope="session")
def real():
    """`real("mlx")` is the path of that source's library, downloaded on first use."""
    manifest = load_manifest(Path(__file__).parent / DEFAULT_MANIFEST)
    sources = {source.name: source for source in manifest.sources}
    return lambda name: locate(sources[name])


@pytest.fixture
def swiftshader():
    """That device, which `ci/nox` installs."""
    from m2v_gates.runner import NoDeviceError, open_device  # It loads NumPy and Vulkan.

    try:
        return open_device("SwiftShader")
    except NoDeviceError as error:
        pytest.skip(str(error))
