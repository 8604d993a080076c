"""Pascal VOC's XML: a file for each picture."""

from collections.abc import Iterator
from xml.etree import ElementTree

from ...core import limits
from ...core.errors import ParseError
from ...formats.files import read_bytes
from .scenes import CORNERS, LabelledBox, Scene, box_around, number, rotated, yes_or_no


def read_voc(path: str) -> Scene:
    try:
        root = ElementTree.fromstring(read_bytes(path, limits.TEXT_BYTES).lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise ParseError(f"this is not XML that can be read: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()  # without its namespace
    if root.tag != "annotation":
        raise ParseError(f"a VOC annotation starts with <annotation>, but this starts with <{root.tag}>")
    objects = list(root.iter("object"))
    if set(root.iter("bndbox")) - {box for element in objects for box in element.iter("bndbox")}:
        raise ParseError("it has a <bndbox> that is in no <object>")
    height, width = (
        number(root.findtext(f"size/{name}", "").strip() or 0, f"<{name}>") for name in ("height", "width")
    )
    return Scene((height, width), [item for element in objects for item in boxes_of(element)])


def boxes_of(element: ElementTree.Element) -> Iterator[LabelledBox]:
    """The boxes of one <object>. Those of its parts, such as hands, are left out."""
    name = element.findtext("name", "").strip()
    extras = {x.findtext("name"): x.findtext("value") for x in element.findall("attributes/attribute")}
    difficult = yes_or_no(element.findtext("difficult", extras.get("difficult")), "<difficult>")
    if not (boxes := element.findall("bndbox")):
        raise ParseError(f'the object "{name}" has no <bndbox>')
    for box in boxes:
        corners = box_around([number(box.findtext(tag), f"an object's <{tag}>") for tag in CORNERS])
        yield LabelledBox(
            [name], rotated(corners, number(extras.get("rotation") or 0, "a rotation")), difficult
        )
