"""Every way in which an old program starts, and how it fails."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from PIL import Image
from prototxt import fc, layer
from training import write_solver

SOURCE = """
import caffe
class Source(caffe.Layer):
    def reshape(self, bottom, top):
        top[0].reshape(1, 3 / 2)
    def forward(self, bottom, top):
        print "half", 7 / 2
        top[0].data[...] = 1
"""
TWICE = """
import caffe
@caffe.register_layer("Twice")
class Twice(caffe.MathLayer):
    def compute(self, ops, bottoms, params):
        return [ops.mul(bottoms[0], 2.0)]
"""
PYTHON = layer("x", "Python", body='python_param { module: "source" layer: "Source" }')
LOSS = fc("y", "x", 1) + layer("loss", "EuclideanLoss", "y x")


def notebook(*cells, **metadata):
    return json.dumps({"cells": [{"cell_type": "code", "source": x} for x in cells], "metadata": metadata})


def test_a_module_runs_by_name(write, start):
    main = "import sys, os, other\nprint __name__, other.half, sys.argv[1:], os.path.isabs(__file__)"
    write({"pack/__init__.py": "", "pack/other.py": "half = 7 / 2", "pack/__main__.py": main})
    assert start("run", "-m", "pack", "-x")[0] == "__main__ 3 ['-x'] True\n"
    assert 'No module named "gone.tool"' in start("run", "-m", "gone.tool", status=1)[1]


@pytest.mark.parametrize(
    ("method", "how"), [("fork", ["job.py"]), ("spawn", ["-m", "job"]), ("forkserver", ["job.py"])]
)
def test_workers_get_all_that_their_parent_has(write, start, method, how):
    script = """
        import multiprocessing, sys
        import caffe
        def work(number):
            return number / 2, "Twice" in caffe.layer_type_list(), Result()
        class Result: pass
        if __name__ == "__main__":
            with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
                print(pool.apply(work, [7])[:2])
        """
    write({"job.py": script, "twice.py": TWICE, "tree/caffe/__init__.py": "from ._caffe import Net"})
    assert (
        start("run", "-python=2", "-layer_module=twice.py", *how, method, PYTHONPATH="tree")[0]
        == "(3, True)\n"
    )


def test_training_runs_old_python_layers_and_own_types_in_every_worker(write, start):
    write({"source.py": SOURCE, "twice.py": TWICE, "caffe/__init__.py": "from ._caffe import Net"})
    solver = write_solver(
        PYTHON + layer("x2", "Twice", "x", "x") + LOSS, "max_iter: 1 snapshot_after_train: false"
    )
    out, _ = start("train", "-solver", solver, "-workers=2", "-layer_module", "twice", PYTHONPATH=".")
    assert out.split().count("3") == out.count("half") >= 2


def test_a_missing_layer_module_is_named(command):
    assert 'No module named "absent"' in command("summary", "-model=a", "-layer_module=absent")[2]
    assert "Could not open file" in command("summary", "-model=a", "-layer_module=absent.py")[2]
    assert "RECAFFE_INHERITED_FLAGS" not in os.environ


def test_a_linked_program_runs_old_python_layers(write, command):
    write({"source.py": SOURCE, "net.prototxt": PYTHON})
    command("link", ".")
    script = "PYTHONPATH=.:$PYTHONPATH build/tools/caffe time -model net.prototxt -iterations 1"
    assert "half 3\n" in subprocess.check_output(script, shell=True, text=True)


def test_a_shell_scripts_python_is_ours(write, start):
    write(
        {
            "job.sh": 'python -u a.py "$1"\n./b.py\npython2 -c "print 9 / 2"\nexit 4',
            "a.py": "import sys\nprint sys.argv[1:]",
            "b.py": "#!/usr/bin/env python\nprint(7 / 2)",
        }
    )
    Path("b.py").chmod(0o755)
    assert start("run", "job.sh", "a b", status=4)[0] == "['a b']\n3\n4\n"


def test_a_notebook_runs_in_its_folder_with_its_magics(write, start):
    cells = [
        "%matplotlib inline\n%load_ext autoreload\nname = 'a'\nrest = (7\n% 4)\nprint 7 / 2, rest",
        "text = '''\n!kept\n'''\nfor i in range(2):\n    !echo $name{i + 1} \\\n      ${HOME:+home}\nlen?",
        "%%time\nlines = !ls *.ipynb\n%timeit -n 3 print lines, text.split()",
        "%%writefile made.py\nprint 'made'",
        "%mkdir inner\n%env WORD=set\n%run made.py\n%cd inner",
        "%%bash\necho $WORD $(basename $PWD)",
        "from __future__ import division, print_function",
        "print(7 / 2, end='!')",
    ]
    write({"examples/a.ipynb": notebook(*cells, kernelspec={"name": "python2"})})
    assert (
        start("run", "examples/a.ipynb")[0]
        == "3 3\na1 home\na2 home\n['a.ipynb'] ['!kept']\nmade\nset inner\n3.5!"
    )


def test_a_notebooks_figures_are_saved_with_the_users_settings(write, start):
    cell = {"cell_type": "code", "input": ["%pylab inline\n", "plot([1]); print(plt.get_backend())"]}
    write(
        {"a.ipynb": json.dumps({"worksheets": [{"cells": [cell]}]}), "matplotlibrc": "figure.figsize: 2, 1"}
    )
    assert start("run", "-figures", "out", "a.ipynb", MPLBACKEND="svg")[0] == "svg\n"
    with Image.open("out/cell_1_1.png") as picture:
        assert picture.size == (200, 100)


def test_a_traceback_shows_the_users_own_lines_and_no_others(write, start):
    write(
        {
            "job.py": "import part\nprint part.ratio((1, 0))",
            "part.py": "def ratio((a, b)):\n\n\tprint a / b\n",
        }
    )
    _, log = start("run", "-python=2", "job.py", status=1)
    assert log.splitlines()[:-1] == [
        "Traceback (most recent call last):",
        f'  File "{Path.cwd()}/job.py", line 2, in <module>',
        "    print part.ratio((1, 0))",
        f'  File "{Path.cwd()}/part.py", line 3, in ratio',
        "    print a / b",
    ]


@pytest.mark.parametrize(
    ("name", "text", "last_line"),
    [
        ("a.py", "import fast", "a.py, line 1: fast is written in Cython, and has not been built. Build it"),
        ("a.py", "import built", "built.so was built for another Python or another machine. Delete it"),
        ("a.py", "import caffe.extras", "a.py, line 1: caffe.extras is a fork's own module. Add the fork's"),
        ("a.py", "import os\nprint os.popen4", "a.py, line 2: today's os has no popen4."),
        ("a.py", "def f(x):\n  exec 'x = 1'\nf(2)", 'a.py, line 2: exec sets "x" within a function'),
        ("a.py", "print(zip()[0])", "a.py, line 1: this uses a zip as the list that it was in Python 2. Run"),
        ("a.py", "import os\nprint os.walk(deep=1)", "a.py, line 2: today's walk takes no 'deep'."),
        ("a.py", "import latin", "latin.py: it is not in UTF-8, nor in an encoding that it names. Save it"),
        ("a.py", "print 'a'\nb = = 1", "a.py, line 2: this is neither Python 2 nor Python 3."),
        ("a.ipynb", notebook("1", "%debug"), "a.ipynb, cell 2: %debug needs IPython. Take the line out"),
        ("a.ipynb", "<html>", "a.ipynb: this is not a notebook. Download the raw file"),
    ],
)
def test_what_cannot_be_bridged_ends_with_the_file_the_cause_and_the_cure(
    write, start, name, text, last_line
):
    write({name: text, "fast.pyx": "", "built.so": ""})
    Path("latin.py").write_bytes(b"\n\nname = '\xe9'")
    assert last_line in start("run", name, status=1)[1].splitlines()[-1]


def test_the_import_hook_asks_sysconfig_nothing(write, start):
    """From Python 3.13 on, sysconfig fails if the module that it imports leads back to it."""
    customize = """
        import sys, sysconfig
        def get_path(*words, real=sysconfig.get_path):
            assert not any("ProjectFinder" in repr(finder) for finder in sys.meta_path)
            return real(*words)
        sysconfig.get_path = get_path
    """
    write({"site/sitecustomize.py": customize, "own.py": "", "main.py": "import own, wave\nprint('done')"})

    assert start("run", "main.py", PYTHONPATH="site")[0] == "done\n"
