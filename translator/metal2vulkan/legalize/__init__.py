"""Passes from SPIR-V tree to SPIR-V tree. Each meets one rule of SPIR-V or of Vulkan."""
