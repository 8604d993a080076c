"""The ways in which a program starts."""
