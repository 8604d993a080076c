"""Runs a notebook's cells in order, as one program."""

import json
import linecache
import os
import sys
import warnings

from ...core import log
from ...core.errors import ParseError
from ...formats.files import reading
from ..importing import ProjectLoader
from ..projects import parses_today
from . import scripts, shell
from .magics import NotebookShell, as_python


def read_cells(path: str) -> tuple[list[str], str]:
    """Return the code of the cells, and the version of the Python that last ran them, or ""."""
    with reading(path) as stream:
        try:
            notebook = json.load(stream)
            sheets = notebook.get("worksheets", [notebook])  # format 3 had several
            cells = [cell for sheet in sheets for cell in sheet["cells"] if cell["cell_type"] == "code"]
            texts = ["".join(cell["source" if "source" in cell else "input"]) for cell in cells]
            about = notebook.get("metadata", {})
            kernel = about.get("kernelspec", {}).get("name", "").removeprefix("python")
            version = about.get("language_info", {}).get("version", kernel)
        except (AttributeError, KeyError, TypeError, ValueError):
            hint = "Download the raw file, and not the page that shows it."
            raise ParseError("this is not a notebook", hint=hint) from None
    return texts, str(version)


def run_notebook(path: str, figure_folder: str | None) -> None:
    """Run a notebook in its own folder, as Jupyter does."""
    cells, version = read_cells(path)
    path, figure_folder = os.path.abspath(path), figure_folder and os.path.abspath(figure_folder)
    # The era is decided once, from all the cells as one file whose first line names the notebook's Python.
    mark = f"#!python{version}"
    whole = "\n".join([mark, *map(as_python, cells)])
    if version.startswith("2") and not parses_today(whole):
        whole = mark  # as one file it may not be Python 2 either, if a later cell changes `print`
    kernel = NotebookShell(ProjectLoader.projects.era_of(path, whole), vars(scripts.new_main()))
    os.chdir(os.path.dirname(path))
    shell.offer_python()
    warnings.filterwarnings("ignore", ".*is non-interactive, and thus cannot be shown")
    for number, cell in enumerate(cells, 1):
        name = f"{path}, cell {number}"
        linecache.cache[name] = len(cell), None, cell.splitlines(keepends=True), name
        kernel.run(cell, name)
        finish_figures(figure_folder, number)


def finish_figures(folder: str | None, cell: int) -> None:
    """Save a cell's figures, or show them if there is a screen, and then close them."""
    if not (pyplot := sys.modules.get("matplotlib.pyplot")) or not pyplot.get_fignums():
        return
    if folder:
        os.makedirs(folder, exist_ok=True)
        for place, number in enumerate(pyplot.get_fignums(), 1):
            pyplot.figure(number).savefig(os.path.join(folder, f"cell_{cell}_{place}.png"))
    elif pyplot.gcf().canvas.required_interactive_framework:
        pyplot.show()
    else:
        log.warn_once("There is no screen for the notebook's figures. To save them, give: -figures DIR")
    pyplot.close("all")
