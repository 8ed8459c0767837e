"""The one way to run work in another process, so that a crash or a hang costs one job.

`Worker` is one process, and `Pool` spreads jobs over several, here or on other machines. Replay
bundles carry this package, so it imports nothing of the translator.
"""
