"""Passes from SPIR-V tree to SPIR-V tree. Each has one job, most often a rule of Vulkan's."""
