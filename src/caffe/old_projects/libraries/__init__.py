"""The libraries as an old project knew them. The libraries themselves are never patched.

A function here whose first argument is `function` or `method` is an *adapter*: it is called in place of
today's function, which it gets first, followed by the arguments of the old code's call.
"""
