"""Finds where the lanes of a simdgroup pass values through memory with no barrier.

| module | answers |
|---|---|
| `meetings` | where must lanes wait for each other? |
| `accesses` | which accesses follow which, with no barrier in between? |
| `pairs` | for which of those may the order matter? |
| `overlap` | can two accesses, made by different lanes, touch the same byte? |
| `sums` | of which parts is an address the sum, and what range has each? |
| `lanes` | how does a value differ from lane to lane? |
| `flow` | which conditions hold in a block, and which blocks does a branch part lanes for? |
"""
