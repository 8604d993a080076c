"""Runs users' programs of Caffe's time without changing their files. Only the commands import this package.

- `projects` decides a file's *era*: which Python, and which versions of libraries, it was written for.
- `translation` compiles the file in memory. Wherever the meaning has changed since its era, it inserts a call
  of a function in `helpers`. Those are written in `python2` and `libraries`.
- `importing` does this for each of the project's own modules.
- `built` stands in for what the project would have compiled.
- `starting` runs scripts, notebooks and their workers.

docs/old-projects.md is the user's view.
"""
