"""From a NetParameter to layers that are wired to their blobs, and from those to a Graph."""
