"""The subcommands of `m2v-gates`. Only the one that is asked for gets imported."""

from typing import Final

COMMANDS: Final = {
    "check": ("m2v_gates.commands.check", "run the gates against the baselines"),
    "refresh": ("m2v_gates.commands.refresh", "rewrite the baselines"),
    "rate": ("m2v_gates.commands.rate", "count what translates, and why the rest does not"),
    "exec": ("m2v_gates.commands.execute", "compare each module's results with its AIR's"),
    "merge": ("m2v_gates.commands.merge", "give one verdict on the shards of a check"),
    "diff": ("m2v_gates.commands.diff", "show how the modules differ from their baselines"),
    "compare": ("m2v_gates.commands.compare", "compare a git revision with the working tree"),
    "explain": ("m2v_gates.commands.explain", "follow one case through every pass and tier"),
    "reduce": ("m2v_gates.commands.reduce", "shrink a failing case while it fails the same"),
    "bisect": ("m2v_gates.commands.bisect", "find the commit that broke a case"),
    "corpus": ("m2v_gates.commands.corpus", "add, list or verify the sources of a corpus"),
    "init": ("m2v_gates.commands.init", "set up a corpus and its CI in another repository"),
    "doctor": ("m2v_gates.commands.doctor", "check the tools, their versions and the devices"),
    "mutate": ("m2v_gates.commands.mutate", "count the planted faults that execution catches"),
    "fuzz": ("m2v_gates.commands.fuzz", "run random kernels in every tier and under every profile"),
}
"""By name: the module with `configure(parser)` and `run(args) -> int`, and a line of help."""
