"""The Graph: the one form in which a forward, a backward and an update reach a backend."""
