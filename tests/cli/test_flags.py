"""Every spelling of a flag that Caffe's scripts use."""

from pathlib import Path

import pytest

from caffe import SettingError
from caffe.cli.flags import Parser
from caffe.cli.main import find_command


def parse(line):
    parser = Parser("tool", "")
    parser.add_argument("files", nargs="*")
    parser.flag("new_height", None, type=int, default=0)
    parser.switch("gray", None)
    args = parser.parse(line.split())
    return args.new_height, args.gray, args.files


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-new_height 3", (3, False, [])),
        ("--new-height=3", (3, False, [])),
        ("a --new_height -3 b", (-3, False, ["a", "b"])),
        ("-gray false", (0, True, ["false"])),
        ("--gray=Yes", (0, True, [])),
        ("-gray -gray=0", (0, False, [])),
        ("-gray -nogray", (0, False, [])),
        ("- -gray -- -new_height", (0, True, ["-", "-new_height"])),
    ],
)
def test_a_flag_has_all_of_gflags_spellings(line, expected):
    assert parse(line) == expected


def test_a_flag_file_stands_for_its_lines_in_its_own_place():
    Path("outer").write_text("# -gray=maybe\n-new_height=1\n--flagfile=inner\n")
    Path("inner").write_text("-new_height=2\n\n-gray\n")

    assert parse("-new_height 9 -flagfile outer a") == (2, True, ["a"])
    assert parse("-flagfile outer -new_height 9") == (9, True, [])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-grey", 'no flag "-grey".*\n.*"gray"'),
        ("-nonew_height", 'no flag "-nonew_height"'),
        ("-new_height", "-new_height needs a value"),
        ("-gray=maybe", "maybe"),
        ("-flagfile loop", "the flag file loop includes itself"),
    ],
)
def test_a_bad_flag_is_named(line, message):
    Path("loop").write_text("-flagfile=loop\n")

    with pytest.raises(SettingError, match=message):
        parse(line)


@pytest.mark.parametrize(
    ("line", "index"),
    [
        ("train -stage test", 0),
        ("-stage test train", 2),
        ("-stage=a test train", 1),
        ("-verbose train", 1),
        ("trian test", None),
        ("--help", None),
    ],
)
def test_the_command_may_follow_flags_whose_values_look_like_commands(line, index):
    assert find_command(line.split()) == index
