"""From a Graph to fused nodes over channels-last maps."""
