"""The machine code that kernels run on: threads, checked memory and float formats."""
