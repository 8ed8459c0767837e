"""The gates of metal2vulkan: checks that AIR translates to stable, valid and correct SPIR-V."""
