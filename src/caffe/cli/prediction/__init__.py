"""The parts of `caffe predict`.

`samples` reads the files, `inputs` and `feeding` put them into the net, and `reading` turns its output into
`findings`, which `report` prints and `saving` draws.
"""
