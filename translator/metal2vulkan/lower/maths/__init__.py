"""Arithmetic that SPIR-V lacks, or that Vulkan defines more loosely than Metal does.

Nothing here counts on more than Vulkan promises: sums and products are correctly rounded, a
quotient or a root is a few ulp off, `Fma` may round twice, and 32-bit denormals may be flushed.
"""
