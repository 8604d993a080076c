"""What Python 2 did at run time, where Python 3 does something else.

A function here whose first argument is `function` or `method` is an adapter, as in `libraries`.
"""
