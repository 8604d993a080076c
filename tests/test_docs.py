import re
import subprocess
import sys
from pathlib import Path

import pytest

from caffe.cli.main import NAMES

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def samples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S)


# The tutorial's samples need its shell blocks too, so test_tutorial.py runs them.
WITH_SAMPLES = [page for page in PAGES if samples(page) and page.name != "tutorial.md"]


@pytest.mark.parametrize("page", WITH_SAMPLES, ids=lambda page: page.name)
def test_a_pages_samples_run_in_order(page):
    # In a process of their own, since they register layers and rules.
    Path("samples.py").write_text("\n".join(samples(page)))

    done = subprocess.run([sys.executable, "samples.py"], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for target, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert heading in anchors or anchors.count(heading.removesuffix("-1")) > 1


def test_the_readme_links_every_page():
    readme = (ROOT / "README.md").read_text()

    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("name", NAMES)
def test_a_command_has_short_help_with_an_example_and_the_manual_lists_it(command, name):
    status, out, _ = command(name, "--help")

    assert status == 0 and len(out.splitlines()) < 60
    assert re.search(rf"^ +(caffe )?{name}\b", out, re.M)
    assert f"`{name}`" in (ROOT / "docs" / "commands.md").read_text()
