"""The largest inputs that are accepted. docs/formats.md states them for users."""

TEXT_BYTES = 64 << 20  # of a prototxt
LIST_BYTES = 2 << 30  # of an image list or a label file
NESTING_DEPTH = 64
BLOB_AXES = 32
BLOB_ELEMENTS = 2**31 - 1
HDF5_EXPANSION = 2000  # a dataset's size over its stored bytes. Even gzip compresses less.
IMAGE_PIXELS = 1 << 27
SHUFFLED_BYTES = 2 << 30  # of a LevelDB, which must be held in memory to be shuffled
LISTED_FAULTS = 100  # that one error lists
