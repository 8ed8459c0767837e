"""The files that hold AIR modules: metallibs, bitcode and text. Nothing here parses a module."""
