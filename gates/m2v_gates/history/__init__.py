"""What git's history holds: its commits, and the baselines that they recorded."""
