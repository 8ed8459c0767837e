"""The typed IR that every pass after reading works on."""
