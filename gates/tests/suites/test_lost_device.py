"""A lost device costs no case but the one that loses it when it runs alone."""

LOSS = """\
import sys
if "m2v_gates.workers.child" in " ".join(sys.orig_argv):
    import json, pathlib
    sys.path[:] = json.loads(sys.argv[1])
    from m2v_gates.execution import judging
    from m2v_gates.runner.device import Device, vk
    submit, prepare, case = Device.submit, judging.prepare, [""]
    happened = pathlib.Path({marker!r})

    def prepared(subject, *rest):
        case[0] = subject.entry
        return prepare(subject, *rest)

    def lossy(device, *arguments):
        if {condition}:
            happened.touch()
            raise vk.VkErrorDeviceLost
        return submit(device, *arguments)

    Device.submit, judging.prepare = lossy, prepared
"""


def run_losing(project, condition):
    project.customize(LOSS.format(marker=str(project.root / "lost"), condition=condition))
    outcome = project.gates("exec")
    executions = {name: case["executions"].get("default") for name, case in outcome.cases.items()}
    return outcome, {name: verdict and verdict["status"] for name, verdict in executions.items()}


def test_a_case_that_was_hit_by_anothers_fault_matches_when_it_runs_alone(project):
    outcome, statuses = run_losing(project, "case[0] and not happened.exists()")
    assert (project.root / "lost").exists()
    assert (outcome.code, set(statuses.values())) == (0, {"match"})


def test_a_case_that_loses_the_device_again_is_the_only_mismatch(project):
    outcome, statuses = run_losing(project, "case[0] == 'triple'")
    assert statuses == {"add": "match", "flip": "match", "triple": "mismatch"}
    assert outcome.code == 1
    assert "driver error: launch 1: the driver answered VkErrorDeviceLost" in outcome.text


def test_a_device_that_stays_broken_gives_no_verdict(project):
    outcome, _ = run_losing(project, "case[0] == 'triple' or happened.exists()")
    assert outcome.code == 2
    assert "VkErrorDeviceLost" in outcome.text
    assert not outcome.findings
