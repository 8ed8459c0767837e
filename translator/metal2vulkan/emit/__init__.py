"""From structured SPIR-V instructions to canonical bytes."""
