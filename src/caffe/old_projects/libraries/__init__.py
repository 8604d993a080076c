"""The libraries as an old project knew them. The libraries themselves are never patched."""
