"""Compiles an old file into code for today's Python, keeping its line numbers.

`syntax` parses Python 2, `meaning` restores its semantics, and `library_uses` those of its libraries.
"""
