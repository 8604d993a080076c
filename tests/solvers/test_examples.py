import re
import subprocess
import sys
from pathlib import Path

from PIL import Image

EXAMPLES = Path(__file__).parents[2] / "examples"


def output_of(script):
    return subprocess.run(
        [sys.executable, EXAMPLES / script], stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def test_the_added_rule_finds_the_line():
    assert output_of("update_rule.py") == "y = 3.00 x -2.00\n"


def test_the_siamese_net_groups_unseen_pictures_and_stores_one_branch():
    assert int(re.match(r"\d+", output_of("siamese.py"))[0]) > 85

    one_branch = 4 * (16 * 26 + 64 * 577 + 2 * 65)
    assert one_branch < Path("siamese.caffemodel").stat().st_size < 1.05 * one_branch
    assert Image.open("embedding.png").size == (500, 400)
