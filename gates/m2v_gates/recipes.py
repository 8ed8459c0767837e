"""What a corpus needs to bring recipes of its own. docs/recipes.md is the manual."""

from m2v_gates.inputs.recipes.interface import *  # noqa: F403
from m2v_gates.inputs.recipes.interface import __all__ as __all__
