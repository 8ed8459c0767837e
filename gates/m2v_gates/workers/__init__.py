"""Long-lived worker processes, here or on other machines. A crash or a hang costs one job."""
