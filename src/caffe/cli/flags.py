"""A parser for flags in every spelling that Caffe's flag library, gflags, accepts.

argparse alone knows neither `-noname` nor `-flagfile`, so each flag is first rewritten as `-name=value`.
"""

import argparse
from collections import deque
from collections.abc import Iterator
from typing import Any, NoReturn

from ..core.errors import SettingError, suggestion
from ..data.lists import as_path
from ..formats.files import read_lines

TRUE, FALSE = ("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0")
HELP = ("h", "help", "helpshort", "helpfull")
MAX_FLAG_FILES = 100


def boolean(text: str) -> bool:
    if text.lower() not in TRUE + FALSE:
        raise ValueError(text)
    return text.lower() in TRUE


def comma_list(text: str) -> list[str]:
    return [item for item in text.split(",") if item]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


class Help(argparse.RawDescriptionHelpFormatter):
    """Lists a switch without a placeholder for its value."""

    def _format_args(self, action: argparse.Action, default_metavar: str) -> str:
        return "" if action.type is boolean else super()._format_args(action, default_metavar)


class Parser(argparse.ArgumentParser):
    """`-name value`, `--name=value` and the mixed forms are one flag. A dash may replace an underscore."""

    def __init__(self, command: str, description: str) -> None:
        super().__init__(f"caffe {command}", description=description, formatter_class=Help, add_help=False)
        self._is_switch: dict[str, bool] = {}
        self.passes_on = False  # whether the words after the first plain one belong to another program

    def flag(self, name: str, help: str | None, **settings: Any) -> None:
        """Add a flag that takes a value. Without `help` it is accepted but not listed."""
        self._is_switch[name] = settings.get("type") is boolean
        self.add_argument(f"-{name}", help=help or argparse.SUPPRESS, **settings)

    def switch(self, name: str, help: str | None, default: bool = False) -> None:
        """Add a flag that is true or false: `-name`, `-name=false` or `-noname`."""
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
            if name:
                flags.append(f"-{name}={value}")
            else:
                plain.append(value)
        args, extra = self.parse_known_args([*flags, "--", *plain] if plain else flags)
        if extra := [word for word in extra if word != "--"]:
            self.error(f"unrecognized arguments: {' '.join(extra)}")
        if self.passes_on:
            args.arguments = plain[1:]  # argparse drops a "--" from them
        return args

    def _split(self, words: list[str]) -> Iterator[tuple[str, str]]:
        """Yield each flag's name and value, reading flag files on the way. A plain word has the name ""."""
        waiting, files_read = deque(words), 0
        while waiting:
            word = waiting.popleft()
            if word == "--":
                break
            if word == "-" or not word.startswith("-"):
                yield "", word
                if self.passes_on:
                    break
                continue
            name, value = self._name_and_value(word, waiting)
            if name != "flagfile":
                yield name, value
                continue
            if (files_read := files_read + 1) > MAX_FLAG_FILES:
                self.error(f"the flag file {value} includes itself")
            lines = [as_path(line) for _, line in read_lines(value) if not line.startswith("#")]
            waiting.extendleft(reversed(lines))
        for word in waiting:
            yield "", word

    def _name_and_value(self, word: str, waiting: deque[str]) -> tuple[str, str]:
        """Read one flag. If its value is the next word, that is taken from `waiting`."""
        name, equals, value = word.lstrip("-").partition("=")
        name = name.replace("-", "_")
        if name in HELP or (self._is_switch.get(name) and not equals):
            return name, "true"
        if not equals and self._is_switch.get(name.removeprefix("no")):
            return name.removeprefix("no"), "false"
        if name not in self._is_switch and name != "flagfile":
            hint = suggestion(name, self._is_switch)
            raise SettingError(f'there is no flag "{word}"', place=self.prog, hint=hint)
        if not equals and not waiting:
            self.error(f"-{name} needs a value")
        return name, value if equals else waiting.popleft()
