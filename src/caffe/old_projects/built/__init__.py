"""Stand-ins for what a project expects to have been compiled or generated."""
