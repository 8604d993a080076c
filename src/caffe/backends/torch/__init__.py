"""Eager math with autograd: backward passes, training and the GPU."""
