"""The SPIR-V tree: a module as objects, which lowering builds and legalization rewrites."""
