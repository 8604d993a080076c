"""The training loop, update rules, rate policies and snapshots."""
