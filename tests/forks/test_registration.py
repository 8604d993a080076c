"""A user's own layer types, and the catalogue of ours."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from prototxt import inp, layer

import caffe
from caffe.formats.prototxt import own_blocks
from caffe.layer_types import registry

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _forget_registrations(monkeypatch):
    monkeypatch.setattr(registry, "_types", {name: [*kinds] for name, kinds in registry._types.items()})
    before = dict(own_blocks)
    yield
    own_blocks.clear()
    own_blocks.update(before)


class Negate(caffe.MathLayer):
    def compute(self, ops, bottoms, params):
        return [ops.scale(bottoms[0], -1)]


def test_the_example_layer_runs_on_every_engine_and_learns(one_layer, engine, capsys):
    maps = runpy.run_path(str(ROOT / "examples" / "new_layer.py"))["maps"]
    assert "[5. 2.]" in capsys.readouterr().out
    net = one_layer("GeM", "gem_param { power: 1 }", engine=engine, x=maps)

    assert_allclose(net.forward()["y"].ravel(), [4, 1], rtol=1e-5)
    assert_allclose(net.backward(y=np.ones((1, 2, 1, 1)))["x"].ravel(), [0.25] * 4 + [0, 0, 0, 0.25])
    assert_allclose(net.params["y"][0].diff, [4, 1], rtol=1e-5)


def test_a_host_layer_decides_its_shape_from_values(one_layer, engine):
    @caffe.register_layer("Above")
    class Above(caffe.HostLayer):
        def reshape(self, bottom, top):
            self.kept = bottom[0].read() > self.custom_settings("above_param")["floor"]
            top[0].reshape(self.kept.sum())

        def forward(self, bottom, top):
            top[0].write(bottom[0].read()[self.kept])

    net = one_layer("Above", "above_param { floor: 1.5 }", engine=engine, x=[3, 1, 2])
    assert net.forward()["y"].tolist() == [3, 2]


def test_custom_settings_are_plain_values(one_layer):
    caffe.register_layer("Mine")(Negate)
    settings = (
        'my_param { n: [1, 2] x: 0.5 on: true mode: FAST inner { text: "a } b" } } tile_param { tiles: 2 }'
    )
    read = one_layer("Mine", settings, x=[1]).layers[-1].custom_settings

    assert read("my_param") == {"n": [1, 2], "x": 0.5, "on": True, "mode": "FAST", "inner": {"text": "a } b"}}
    assert read("tile_param") == {"tiles": 2}
    assert read("absent_param") == {}


def test_a_type_may_own_a_block_that_the_schema_has_with_other_fields(one_layer):
    caffe.register_layer("Mine", blocks=["interp_param"])(Negate)
    settings = "interp_param { zoom_factor: 1.5 align_corners: false }"

    read = one_layer("Mine", settings, x=[1]).layers[-1].custom_settings
    assert read("interp_param") == {"zoom_factor": 1.5, "align_corners": False}
    with pytest.raises(caffe.ParseError, match="zoom_factor"):
        one_layer("Interp", settings, x=[1])


def test_a_registration_replaces_ours_where_it_says(one_layer):
    caffe.register_layer("ReLU", when=lambda spec: spec.relu_param.negative_slope == 9)(Negate)
    assert one_layer("ReLU", "relu_param { negative_slope: 9 }", x=[2]).forward()["y"] == -2
    assert one_layer("ReLU", x=[2]).forward()["y"] == 2


def test_a_registration_for_some_layers_cannot_take_a_block_from_the_others(one_layer):
    with pytest.raises(caffe.SettingError, match='"ReLU" must agree on whether relu_param'):
        caffe.register_layer("ReLU", when=lambda spec: spec.name == "mine", blocks=["relu_param"])(Negate)

    assert one_layer("ReLU", "relu_param { negative_slope: 3 }", x=[-2]).forward()["y"] == -6


@pytest.mark.parametrize(
    ("attempt", "fact"),
    [
        (lambda: caffe.register_layer(Negate), "needs a name"),
        (lambda: caffe.register_layer("Mine")(caffe.Layer), "must subclass MathLayer or HostLayer"),
        (lambda: caffe.register_layer("Mine", blocks="my_param"), "a list of names"),
    ],
)
def test_a_wrong_registration_is_refused(attempt, fact):
    with pytest.raises(caffe.SettingError, match=fact):
        attempt()


@pytest.mark.parametrize(
    ("kind", "settings", "lead"),
    [
        ("Relu", "", 'Did you mean "ReLU"'),
        ("DenseCRF", "dense_crf_param { max_iter: 10 }", "the DeepLab fork"),
        ("CPMData", "cpm_transform_param { stride: 8 }", "the OpenPose fork"),
        ("Quux", "quux_param { a: 1 }", ""),
    ],
)
def test_an_unknown_type_says_where_it_is_from_and_how_to_add_it(one_layer, kind, settings, lead):
    with pytest.raises(
        caffe.SettingError, match=f'"y".*no layer type "{kind}".\n.*{lead}.*caffe.register_layer'
    ):
        one_layer(kind, settings, x=[1])


@pytest.mark.parametrize("phase", ["TEST", "TRAIN"])
def test_a_built_in_type_refuses_an_unknown_block_in_any_phase(build_net, phase):
    body = f"include {{ phase: {phase} }} rellu_param {{ negative_slope: 1 }}"
    with pytest.raises(caffe.SettingError, match=r'"y".*"rellu_param", on line 2.*\n.*"relu_param"'):
        build_net(inp("x", 1) + layer("y", "ReLU", "x", body=body))


def test_the_catalogue_equals_the_code():
    tool = runpy.run_path(str(ROOT / "tools" / "generate_layer_docs.py"))
    for name in "index", "page":
        assert tool[name.upper()].read_text("utf-8") == tool[name](), "run tools/generate_layer_docs.py"


def test_a_net_imports_only_the_families_that_it_uses():
    net = "caffe.to_proto(caffe.layers.Sigmoid(caffe.layers.Input(shape={'dim': 1})))"
    code = f"import sys, caffe; caffe.Net({net}, caffe.TEST).forward(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout

    assert "caffe.layer_types.activations" in modules
    assert not re.findall(r"layer_types\.(?:detection|feeding|forks)\S*|caffe\.data\S*", modules)


def test_the_guide_lists_every_operation():
    guide = (ROOT / "docs" / "extending.md").read_text("utf-8")
    operations = {name for name in vars(caffe.Ops) if not name.startswith("_")}
    assert {name for name in operations if f"`{name}`" not in guide} == {"indices"}
