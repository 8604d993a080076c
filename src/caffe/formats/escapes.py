"""What the backslashes in a quoted string mean."""

import codecs
import re

ESCAPE = re.compile(
    rb"""\\(?: (?P<octal>[0-7]{1,3})
             | x(?P<byte>[0-9a-fA-F]{1,2})
             | (?P<pair>u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})
             | (?P<point>u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})
             | (?P<control>[abfnrtv])
             | (?P<itself>[\\?'"])
             | (?P<meaningless>.))""",
    re.VERBOSE | re.DOTALL,
)


def unescaped(text: bytes, is_path: bool) -> bytes:
    """Resolves the escapes, unless the text seems to be a Windows path with single backslashes.

    An escape that means nothing shows that. In a field that holds a path, so does a control character's
    escape, since no file's name has one. The text then keeps every backslash that does not escape a quote.
    """
    signs = ("meaningless", "control") if is_path else ("meaningless",)
    if any(escape.lastgroup in signs for escape in ESCAPE.finditer(text)):
        return ESCAPE.sub(lambda escape: escape[0][1:] if escape[0][1:] in b"'\"" else escape[0], text)
    return ESCAPE.sub(meaning, text)


def meaning(escape: re.Match[bytes]) -> bytes:
    match escape.lastgroup:
        case "octal":
            return bytes([int(escape["octal"], 8) % 256])
        case "byte":
            return bytes([int(escape["byte"], 16)])
        case "itself":
            return escape["itself"]
    text = codecs.decode(escape[0], "unicode_escape")
    if escape["pair"]:
        text = text.encode("utf-16", "surrogatepass").decode("utf-16")
    return text.encode("utf-8", "surrogatepass")
