"""From a NetParameter to an immutable plan: which layers run, on which blobs, and which go backward."""
