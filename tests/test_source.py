"""Rules about the package's own text, which no linter knows."""

import ast
from collections import defaultdict
from pathlib import Path

import caffe

PACKAGE = Path(caffe.__file__).parent
MODULES = {
    path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("*.py")
    if not path.stem.endswith("_pb2")
}
EXEMPT = {
    ("dnn/net.py", "Net"),  # OpenCV chose these two
    ("dnn/layers.py", "Layer"),
}
# They name the layers that they write, and ONNX's operators.
CONVERTERS = "interop/stock/", "interop/onnx_import/"


def type_names(module):
    """Of its classes and its aliases."""
    for node in module.body:
        match node:
            case ast.ClassDef(name=name):
                yield name
            case ast.Assign(targets=[ast.Name(id=name)]) if name[0].isupper() and not name.isupper():
                yield name


def test_each_type_name_means_one_thing():
    homes = defaultdict(list)
    for path, module in MODULES.items():
        for name in type_names(module):
            if (path, name) not in EXEMPT:
                homes[name].append(path)

    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_only_the_layer_types_and_the_upgrades_compare_a_types_name():
    names = set(caffe.layer_type_list())
    found = [
        f"{path}:{node.lineno}"
        for path, module in MODULES.items()
        if not path.startswith(("layer_types/", "formats/legacy", "backends/", *CONVERTERS))
        for node in ast.walk(module)
        if isinstance(node, ast.Compare | ast.MatchValue)
        and any(isinstance(x, ast.Constant) and x.value in names for x in ast.walk(node))
    ]

    assert found == []


def test_the_commands_and_the_solvers_use_no_private_member_of_a_net_or_a_solver():
    net = caffe.Net(caffe.to_proto(caffe.layers.Input(shape={"dim": 1})))
    solver = caffe.get_solver(caffe.proto.caffe_pb2.SolverParameter(net_param=net.spec, lr_policy="fixed"))
    private = {name for name in dir(net) + dir(solver) if name.startswith("_") and not name.endswith("__")}
    found = [
        f"{path}:{node.lineno}"
        for path, module in MODULES.items()
        if path.startswith(("cli/", "solvers/")) and path != "solvers/solver.py"
        for node in ast.walk(module)
        if isinstance(node, ast.Attribute) and node.attr in private and ast.unparse(node.value) != "self"
    ]

    assert found == []
