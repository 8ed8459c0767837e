"""Mutation testing of the execution gate: plants faults in modules, and counts those caught."""
