"""Runs users' programs of Caffe's time as they are. Only the command line imports this package.

`projects` decides which Python a file was written for, and `translation` compiles it in memory, with calls
into `python2` and `libraries` wherever the meaning has changed. `importing` does that for each module of the
project, `built` stands in for what the project would have compiled, and `starting` runs scripts, notebooks
and their workers. docs/old-projects.md is the user's view.
"""
