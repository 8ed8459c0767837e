"""The launches that shaders are judged on: written in a sidecar, or made up from a signature.

evidence   the entry point for kernels: chooses among the three sources below
sidecar    reads launches from TOML
recipes/   launches for known families of kernels
automatic  launches for any other kernel
explore    more launches, by mutating those that worked
sharing    more launches, in which arguments share a buffer
aliases    which arguments may share one, and at which offsets
search     tries plans in the reference, and keeps the conclusive ones
plan       turns a few named values into whole buffers
values     seeded random data
graphics/  all of this for vertex and fragment functions, and kernels with textures
"""
