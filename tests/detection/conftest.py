import shutil
from pathlib import Path

import pytest

RECORDED = Path(__file__).parents[1] / "cases" / "annotated"


@pytest.fixture
def annotated():
    """A copy of the data set that the SSD fork converted, read and scored."""
    return Path(shutil.copytree(RECORDED, "annotated"))
