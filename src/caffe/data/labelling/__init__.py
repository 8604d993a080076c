"""The files that say where a picture's objects are, as labelling tools write them."""
