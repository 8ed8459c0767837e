"""Whatever depends on a value with no one answer goes unchecked, and nothing else does."""

import pytest

OPEN = """%x = load float, @in[%id]
%y = fmul float %x, 2.0
%a = call float @air.fast_log.f32(float %x)
%b = call float @air.fast_log.f32(float %y)
"""
"""Both logarithms are open in the threads whose input is negative."""
DATA = [-3.0, 8.0, 8.0, -5.0, 8.0, 8.0, 8.0, 8.0]
CHOOSE = "%v = select i1 %c, float 1.0, float 2.0"
USES = {
    "two compared": f"%d = fsub float %b, 4096.0\n%c = fcmp olt float %a, %d\n{CHOOSE}",
    "compared with a far number": f"%c = fcmp ogt float %a, 4096.0\n{CHOOSE}",
    "several comparisons": f"""%p = fcmp ogt float %a, 4096.0
        %q = fcmp olt float %a, 8192.0
        %r = fcmp ogt float %b, 8192.0
        %pq = and i1 %p, %q
        %c = and i1 %pq, %r
        {CHOOSE}""",
    "as an integer": f"%n = fptosi float %a to i32\n%c = icmp eq i32 %n, 4096\n{CHOOSE}",
    "through a maximum": "%v = call float @air.fmax.f32(float %a, float 4096.0)",
    "through a step": "%v = call float @air.step.f32(float 4096.0, float %a)",
    "through a half": f"%h = fptrunc float %a to half\n%c = fcmp ogt half %h, 4096.0\n{CHOOSE}",
}


def unchecked(run, body):
    _, result = run(f"{OPEN}{body}\nstore float %v, @out[%id]", DATA, element="f32", threads=8)
    return result.outputs[1].unstable[:32:4].tolist()


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_a_use_of_an_open_value_is_unchecked(run, use):
    assert unchecked(run, use) == [x < 0 for x in DATA]


def test_arithmetic_on_an_open_value_spoils_no_other_result_of_its_thread(run):
    body = "%s = fadd fast float %a, 1.0\n%t = fmul fast float %s, %b\n%v = fadd float %x, 1.0"
    assert not any(unchecked(run, body))
