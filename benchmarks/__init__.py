"""Races against the peers. docs/performance.md gives the method and the results."""
