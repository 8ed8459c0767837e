"""Turns any control-flow graph into nested loops and branches. No block is duplicated."""
