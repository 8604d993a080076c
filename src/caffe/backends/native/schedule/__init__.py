"""Gives each map a place in memory, and cuts each node into calls that threads can share."""
