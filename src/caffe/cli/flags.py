"""Flags in every spelling that gflags accepts, on top of argparse."""

import argparse
from collections.abc import Iterator
from typing import Any, NoReturn

from ..core.errors import SettingError, suggestion
from ..data.lists import as_path
from ..formats.files import read_lines

TRUTH = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(
    ["false", "f", "no", "n", "0"], False
)
HELP = ("h", "help", "helpshort", "helpfull")
MAX_FLAG_FILES = 100


def boolean(text: str) -> bool:
    if text.lower() not in TRUTH:
        raise ValueError(text)
    return TRUTH[text.lower()]


def comma_list(text: str) -> list[str]:
    return [item for item in text.split(",") if item]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


class Help(argparse.RawDescriptionHelpFormatter):
    def _format_args(self, action: argparse.Action, default_metavar: str) -> str:
        return "" if action.type is boolean else super()._format_args(action, default_metavar)


class Parser(argparse.ArgumentParser):
    """`-name value`, `--name=value` and the mixed forms are one flag. A dash may replace an underscore."""

    def __init__(self, command: str, description: str) -> None:
        super().__init__(f"caffe {command}", description=description, formatter_class=Help, add_help=False)
        self._is_switch: dict[str, bool] = {}
        self.passes_on = False  # whether all from the first plain argument on belongs to another program

    def flag(self, name: str, help: str | None, **settings: Any) -> None:
        """A flag with a value. Without help it is accepted but not listed."""
        self._is_switch[name] = settings.get("type") is boolean
        self.add_argument(f"-{name}", help=help or argparse.SUPPRESS, **settings)

    def switch(self, name: str, help: str | None, default: bool = False) -> None:
        """`-name`, `-name=false` or `-noname`."""
        self.flag(name, help, type=boolean, default=default)

    def has_flag(self, name: str) -> bool:
        return name in self._is_switch

    def error(self, message: str) -> NoReturn:
        raise SettingError(message, place=self.prog, hint=f"For its usage, run: {self.prog} --help")

    def parse(self, words: list[str]) -> argparse.Namespace:
        flags: list[str] = []
        plain: list[str] = []
        for name, value in self._split(words):
            if name in HELP:
                self.print_help()
                self.exit(0)
            (flags if name else plain).append(f"-{name}={value}" if name else value)
        args, extra = self.parse_known_args([*flags, "--", *plain] if plain else flags)
        if extra := [word for word in extra if word != "--"]:
            self.error(f"unrecognized arguments: {' '.join(extra)}")
        if self.passes_on:
            args.arguments = plain[1:]  # argparse drops a "--" from them
        return args

    def _split(self, words: list[str]) -> Iterator[tuple[str, str]]:
        """Each flag's name and value. A plain argument has no name."""
        waiting, files = words[::-1], 0
        while waiting:
            word = waiting.pop()
            if word in ("-", "--") or not word.startswith("-"):
                if word != "--":
                    yield "", word
                if word == "--" or self.passes_on:
                    yield from (("", rest) for rest in reversed(waiting))
                    return
                continue
            name, equals, value = word.lstrip("-").partition("=")
            name = name.replace("-", "_")
            if name in HELP or (self._is_switch.get(name) and not equals):
                value = "true"
            elif not equals and self._is_switch.get(name.removeprefix("no")):
                name, value = name.removeprefix("no"), "false"
            elif name not in self._is_switch and name != "flagfile":
                raise SettingError(
                    f'there is no flag "{word}"', place=self.prog, hint=suggestion(name, self._is_switch)
                )
            elif not equals:
                value = waiting.pop() if waiting else self.error(f"-{name} needs a value")
            if name != "flagfile":
                yield name, value
            elif (files := files + 1) > MAX_FLAG_FILES:
                self.error(f"the flag file {value} includes itself")
            else:
                waiting += reversed(
                    [as_path(line) for _, line in read_lines(value) if not line.startswith("#")]
                )
