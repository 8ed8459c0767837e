"""Metal's 32-lane simdgroups on a Vulkan device."""
