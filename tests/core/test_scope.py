"""Variables and scopes."""

import pytest
from prototxt import inp

import caffe


def test_a_variable_creates_its_value_once():
    variable = caffe.Variable()
    blob = variable.get_mutable(caffe.Blob, 2, 3)
    assert blob.shape == (2, 3) and variable.get_mutable(caffe.Blob, 9) is variable.get(caffe.Blob) is blob
    assert variable.is_type(caffe.Blob) and not variable.is_type(list)


def test_a_variable_names_the_types_when_it_is_misread_and_takes_another_once_cleared():
    variable = caffe.Variable()
    variable.get_mutable(list)
    for read in variable.get, variable.get_mutable:
        with pytest.raises(caffe.CaffeError, match="asked for a Blob, but the Variable holds a list"):
            read(caffe.Blob)
    variable.clear()
    with pytest.raises(caffe.CaffeError, match="asked for a list, but the Variable is empty"):
        variable.get(list)
    assert variable.get_mutable(dict) == {}


def test_find_var_asks_the_parents_and_var_does_not():
    root = caffe.Scope()
    outer, leaf = root.var("a"), root.new_scope().new_scope()
    assert leaf.find_var("a") is outer and leaf.find_var("b") is None

    inner = leaf.var("a")
    assert inner is not outer and leaf.find_var("a") is leaf.var("a") is inner and root.find_var("a") is outer


def test_a_named_child_is_kept_in_a_variable():
    root = caffe.Scope()
    assert root.new_scope("child") is root.new_scope("child") is root.var("child").get(caffe.Scope)
    assert root.new_scope("child").parent is root


def test_a_net_keeps_its_blobs_in_its_scope(build_net):
    net = build_net(inp("x", 2))
    assert net.scope.new_scope("blobs").var("x").get(caffe.Blob) is net.blobs["x"]
