"""What Python 2 did at run time, where Python 3 does something else."""
