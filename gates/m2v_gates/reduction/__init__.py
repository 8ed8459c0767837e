"""Shrinks failing AIR while the same failure remains.

llvm-reduce does not serve: it must be at least as new as llvmlite's LLVM to read this IR, and it
starts a process for each candidate, where a worker here keeps LLVM and the Vulkan device open.
"""
