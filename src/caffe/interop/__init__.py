"""A net in other frameworks' forms."""
