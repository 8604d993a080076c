"""Build the manual as a site, in FOLDER/site. A broken link or anchor fails the build.

Usage: python tools/build_site.py FOLDER

The pages link to each other and to source files by their paths in the repository, so that they read well on a
git host. A site generator sees only one folder. So this first copies the README, and every file that links
lead to from there, into FOLDER/pages.
"""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CODE = re.compile(r"```.*?```|`[^`\n]*`", re.S)
LOCAL_LINK = re.compile(r"\]\((?!\w+:)([^)#]+)")
SUBHEADING = re.compile(r"^##+ (\w+)$", re.M)


def linked_files(start: Path) -> set[Path]:
    """Returns the start, and the files that it links to, directly or through other pages."""
    found = {start}
    unread = [start]
    while unread:
        page = unread.pop()
        for link in LOCAL_LINK.findall(CODE.sub("", page.read_text("utf-8"))):
            target = (page.parent / link).resolve()
            if not target.is_file():  # Zensical checks links to pages and pictures, but not to source files
                sys.exit(f"{page} links to {link}, which is not a file")
            if target not in found:
                found.add(target)
                if target.suffix == ".md":
                    unread.append(target)
    return found


def number_repeated_headings(text: str) -> str:
    """Gives a repeated one-word heading the anchor that a git host does: `lstm-1`, and not `lstm_1`."""
    seen: Counter[str] = Counter()

    def numbered(heading: re.Match[str]) -> str:
        anchor = heading[1].lower()
        earlier = seen[anchor]
        seen[anchor] += 1
        return f"{heading[0]} {{#{anchor}-{earlier}}}" if earlier else heading[0]

    return SUBHEADING.sub(numbered, text)


def gather(pages: Path) -> None:
    shutil.rmtree(pages, ignore_errors=True)
    for source in linked_files(ROOT / "README.md"):
        copy = pages / source.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.suffix == ".md":
            copy.write_text(number_repeated_headings(source.read_text("utf-8")), "utf-8")
        else:
            shutil.copyfile(source, copy)


def build(folder: Path) -> int:
    """Returns Zensical's exit status."""
    gather(folder / "pages")
    shutil.copyfile(ROOT / "tools" / "site.css", folder / "pages" / "site.css")
    shutil.copyfile(ROOT / "tools" / "site.toml", folder / "zensical.toml")
    command = [sys.executable, "-m", "zensical", "build", "--strict", "--clean"]
    # mkdocstrings finds the package on Python's path, and this checkout must come before any installed copy.
    return subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(ROOT / "src")}).returncode


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(build(Path(sys.argv[1])))
