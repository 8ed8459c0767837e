"""What the translator knows about each intrinsic, before it lowers any.

`table` has a row for each, of the types in `rows`. `signatures` explains how a row spells its
operands, and `lookup` finds the row of a declaration.
"""
