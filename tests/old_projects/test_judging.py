"""Which files are read as Python 2."""

from pathlib import Path

import pytest

from caffe.old_projects.era import Era
from caffe.old_projects.translation.evidence import certain_era

HALF = "print(7 / 2)\n"
OLD, NEW = "print 'old'\n", "name = f'{1}'\n"


@pytest.mark.parametrize(
    ("text", "era"),
    [
        (HALF, None),
        ("from __future__ import print_function\nprint(1, end='')", None),
        ("try:\n    import cPickle\nexcept ImportError:\n    import pickle", None),
        ("import sys\nif sys.version_info[0] == 2:\n    text = unicode", None),
        ("from six.moves import xrange\nimport six\nxrange(2), six.iteritems({})", None),
        (OLD, Era.PYTHON_2),
        ("print >>log, 1", Era.PYTHON_2),
        ("print ('{}').format(1)", Era.PYTHON_2),
        ("for i in xrange(2): pass", Era.PYTHON_2),
        ("table.has_key(1)", Era.PYTHON_2),
        ("import cPickle", Era.PYTHON_2),
        ("#!/usr/bin/env python2.7\n", Era.PYTHON_2),
        ("if 1:\n        a = 1\n\tb = 2", Era.PYTHON_2),
        ("print(1, end='')", Era.EARLY_3),
        ("#!/usr/bin/python3\n", Era.EARLY_3),
        ("def f(a: int): xrange(a)", Era.EARLY_3),
        (NEW, Era.MODERN),
        (NEW + OLD, Era.MODERN),
        ("a = = 1", Era.MODERN),
    ],
)
def test_a_file_is_certain_only_if_one_python_alone_can_run_it(text, era):
    assert certain_era(text) is era


@pytest.mark.parametrize(
    ("others", "flags", "half", "said"),
    [
        ({}, [], "3.5", "nothing shows which Python"),
        ({"lib/a.py": OLD}, [], "3", "runs as Python 2. Files for Python 2: 1, such as lib/a.py"),
        ({"a.py": OLD, "b.py": NEW, "c.py": "print(1, 2)"}, [], "3.5", "runs as Python 3"),
        (
            {"caffe/LICENSE": "", "caffe/a.py": OLD, "env/pyvenv.cfg": "", "env/b.py": OLD},
            [],
            "3.5",
            "nothing shows",
        ),
        ({"lib/a.py": OLD}, ["-python", "3"], "3.5", ""),
        ({}, ["-python=2"], "3", ""),
    ],
    ids=["alone", "old", "ported", "holding_others", "told_3", "told_2"],
)
def test_a_file_that_suits_both_goes_with_its_project(write, start, others, flags, half, said):
    write(
        {f"project/{name}": text for name, text in ({"LICENSE": "", "tools/job.py": HALF} | others).items()}
    )
    out, log = start("run", *flags, "project/tools/job.py")
    assert out == f"{half}\n"
    assert said in log and bool(log) == bool(said)


def test_modern_scripts_and_libraries_keep_their_meaning_in_an_old_project(write, start):
    write(
        {
            "a.py": OLD,
            "b.py": OLD,
            "old.py": HALF,
            "site-packages/library.py": HALF,
            "target/installed/__init__.py": HALF,
            "target/installed-1.dist-info/RECORD": "installed/__init__.py,,",
            "job.py": """
                import old, library, installed, builtins, numpy, sys
                print(f"{7 / 2}", range(2), hasattr(numpy, "float"), hasattr(sys, "maxint"))
                print(hasattr(builtins, "xrange"), "__old__" in globals())
                """,
        }
    )
    out, _ = start("run", "job.py", PYTHONPATH="site-packages:target")
    assert out == "3\n3.5\n3.5\n3.5 range(0, 2) False False\nFalse False\n"


def test_a_folder_that_shows_nothing_goes_with_the_script(write, start):
    write({"tools/job.py": "import sys\nsys.path.append('../lib')\nimport half\n" + OLD, "lib/half.py": HALF})
    assert start("run", "job.py", cwd="tools")[0] == "3\nold\n"


def test_unrelated_files_in_the_home_folder_are_no_project(write, start):
    write({"a.py": OLD, "job.py": HALF})
    assert start("run", "job.py", HOME=str(Path.cwd()))[0] == "3.5\n"


def test_a_package_imports_its_own_modules_first_and_no_file_is_written(write, start):
    files = {
        "job.py": "import pack.user, pack.strict\nprint pack.user.found, pack.strict.json.__name__",
        "pack/__init__.py": "from json import json",
        "pack/json.py": "json = 'own'",
        "pack/inner/__init__.py": "",
        "pack/inner/deep.py": "depth = 2",
        "pack/user.py": "import json, inner.deep\nfrom inner.deep import *\n"
        "found = json.json, inner.deep.depth, depth",
        "pack/strict.py": "from __future__ import absolute_import\nimport json",
    }
    write(files)
    assert start("run", "job.py")[0] == "('own', 2, 2) json\n"
    assert {str(path): path.read_text() for path in Path().rglob("*") if path.is_file()} == files
