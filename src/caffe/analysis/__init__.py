"""Facts about a net and its runs, for people to read."""
