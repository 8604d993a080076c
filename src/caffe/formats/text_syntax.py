"""Protobuf's text syntax, as a tree that knows no schema.

`google.protobuf.text_format` cannot serve: it has no way to keep a block that the schema lacks, takes
quadratic time on some strings, and quotes whole lines in its errors.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from ..core import limits
from ..core.errors import LimitError, ParseError
from .escapes import unescaped
from .path_fields import PATH_FIELDS

TOKEN = re.compile(
    r"""(?:[ \t\n\f\v]++|\#[^\n]*+)*+
    (?: (?P<word>[\w.+-]++)
      | (?P<string>"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')
      | (?P<mark>[{}<>\[\]:,;])
      | (?P<end>\Z)
      | (?P<stray>.))""",
    re.VERBOSE | re.ASCII,
)
CLOSERS = {"{": "}", "<": ">"}


class Entry(NamedTuple):
    """A field's name and one value: a bare word, a string's bytes or a block."""

    name: str
    value: "str | bytes | list[Entry]"
    start: int  # of the name, in the text


class Text:
    """Parses the text into `entries`. `name` is the file's name, for errors."""

    def __init__(self, text: str, name: str) -> None:
        self.text, self.name = text, name
        self._counted = 0, 1  # an offset, and its line
        self._tokens = TOKEN.finditer(text)
        self._kind, self._token, self._start = "", "", 0
        self._advance()
        self.entries = self._block("", 0)

    def line(self, offset: int) -> int:
        """The line of an offset. It counts on from the last call, so many calls in order take linear time."""
        start, line = self._counted if offset >= self._counted[0] else (0, 1)
        self._counted = offset, line + self.text.count("\n", start, offset)
        return self._counted[1]

    def place(self, offset: int) -> str:
        column = offset - self.text.rfind("\n", 0, offset)
        return f"{self.name}, line {self.line(offset)}, column {column}"

    def _advance(self) -> str:
        """Move on, and return the token that was current."""
        token, match = self._token, next(self._tokens)
        self._kind = match.lastgroup or ""
        self._token, self._start = match[self._kind], match.start(self._kind)
        return token

    def _block(self, closer: str, depth: int) -> list[Entry]:
        if depth > limits.NESTING_DEPTH:
            raise LimitError(
                f"blocks are nested deeper than the limit of {limits.NESTING_DEPTH}",
                place=self.place(self._start),
            )
        entries: list[Entry] = []
        while self._token != closer:
            if self._kind != "word":
                self._fail(f'a field\'s name or "{closer}"' if closer else "a field's name")
            start, name = self._start, self._advance()
            entries += (Entry(name, value, start) for value in self._values(name, depth))
            if self._token in (",", ";"):
                self._advance()
        return entries

    def _values(self, name: str, depth: int) -> Iterator["str | bytes | list[Entry]"]:
        if self._token == ":":
            self._advance()
        elif self._token not in ("{", "<", "["):
            self._fail(f'":" or "{{" after "{shortened(name)}"')
        if self._token != "[":
            yield self._value(name, depth)
            return
        self._advance()
        while self._token != "]":
            yield self._value(name, depth)
            if self._token == ",":
                self._advance()
            elif self._token != "]":
                self._fail('"," or "]"')
        self._advance()

    def _value(self, name: str, depth: int) -> "str | bytes | list[Entry]":
        if self._kind == "word":
            word = self._advance()
            return word + self._advance() if word == "-" and self._kind == "word" else word
        if self._token in CLOSERS:
            entries = self._block(CLOSERS[self._advance()], depth + 1)
            self._advance()
            return entries
        if self._kind != "string":
            self._fail("a value")
        parts = []
        while self._kind == "string":
            quoted = self._advance()[1:-1].encode("utf-8", "surrogateescape")
            parts.append(unescaped(quoted, name in PATH_FIELDS))
        return b"".join(parts)

    def _fail(self, expected: str) -> NoReturn:
        token, hint = self._token, ""
        found = f'"{shortened(token)}"' if token else "the end of the file"
        if token in ('"', "'"):
            found = "a string that is not closed on its line"
            if "\\" + token in self.text[self._start :].partition("\n")[0]:
                hint = "A backslash before a quote escapes it. End a folder with / instead."
        elif token == "\0" or "\udc80" <= token <= "\udcff":
            found, hint = "a byte that is not UTF-8 text", "If the file is in UTF-16, save it as UTF-8."
        elif self._kind == "stray":
            found = f"the character {token!r} (U+{ord(token):04X})"
            hint = "Use straight quotes." if token in "\u2018\u2019\u201c\u201d" else ""
        raise ParseError(f"expected {expected}, but found {found}", hint=hint, place=self.place(self._start))


def shortened(text: str) -> str:
    return text if len(text) <= 60 else text[:57] + "..."


def spelled(entries: list[Entry]) -> str:
    """Text that parses to these entries."""

    def value(x: "str | bytes | list[Entry]") -> str:
        if isinstance(x, list):
            return f"{{ {spelled(x)} }}"
        if isinstance(x, bytes):
            return '"' + x.decode("latin-1").encode("unicode_escape").decode().replace('"', '\\"') + '"'
        return x

    return " ".join(f"{entry.name}: {value(entry.value)}" for entry in entries)
