"""How a change to a baseline is described."""

from m2v_gates.baselines.changes import Change
from m2v_gates.baselines.ledger import Baseline
from metal2vulkan import Tier


def test_tiers_are_described_by_their_names_whether_read_or_measured():
    old = Baseline("0a", Tier.Raw, ("default",), "1b", forced=("raw",))
    new = Baseline("0a", Tier.Primary, ("default", Tier.Bda), "1b", forced=(Tier.Raw, Tier.Bda))
    assert Change("own/k", old, new).describe() == (
        "forced.1: added 'bda'; matches.1: added 'bda'; outcome: 'raw' -> 'primary'"
    )
