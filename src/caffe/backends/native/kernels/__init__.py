"""For each kind of node: the generator of its code, and the function that plans its calls."""
