"""The manual as a site, which tools/build_site.py builds."""

import re
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import caffe

ROOT = Path(__file__).parents[1]
BUILDER = ROOT / "tools" / "build_site.py"
# The reference describes these in prose, or under the anchor of what they are an alias for.
DESCRIBED_ELSEWHERE = {
    *("caffe.TRAIN", "caffe.TEST", "caffe.proto", "caffe.io.caffe_pb2"),
    *("caffe.NetSpec", "caffe.layers", "caffe.params", "caffe.to_proto"),
    *("caffe.register_layer", "caffe.layer_type_list"),
    *("caffe.net_spec.layers", "caffe.net_spec.params"),
    *(f"caffe.dnn.{name}" for name in caffe.dnn.__all__ if name.startswith("DNN_")),
}


def public_names():
    modules = caffe, caffe.io, caffe.net_spec, caffe.coord_map, caffe.draw, caffe.dnn
    return {f"{module.__name__}.{name}" for module in modules for name in module.__all__}


def test_the_site_builds_with_every_public_name_and_loads_nothing_from_other_hosts():
    done = subprocess.run([sys.executable, BUILDER, "."], capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    html = "".join(page.read_text() for page in Path("site").rglob("*.html"))
    headings = set(re.findall(r'<h\d id="([^"]+)"', html))
    assert public_names() - headings - DESCRIBED_ELSEWHERE == set()
    assert re.findall(r'<(?:script|link|img|iframe)\b[^>]*(?:src|href)="(?:https?:)?//[^"]*', html) == []


def test_the_sites_menu_lists_every_page():
    menu = str(tomllib.loads((ROOT / "tools" / "site.toml").read_text())["project"]["nav"])
    pages = [page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md")]

    assert [page for page in pages if repr(page) not in menu] == []


def test_a_link_to_a_missing_source_file_stops_the_build():
    Path("README.md").write_text("[A page](page.md), and `[no link](code.py)`")
    Path("page.md").write_text("[An example](gone.py)")
    linked_files = runpy.run_path(str(BUILDER))["linked_files"]

    with pytest.raises(SystemExit, match=r"page\.md links to gone\.py"):
        linked_files(Path("README.md").resolve())
