"""`python -m caffe`, which is also how torchrun starts us."""

import sys

from .cli.main import main

if __name__ == "__main__":
    sys.exit(main())
