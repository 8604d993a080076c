"""Prints findings: as lines for a person, or as one JSON list."""

import json
from collections.abc import Iterator

from ...core import log
from .findings import Finding, Findings
from .samples import Sample


class PredictionReport:
    """Lines are printed as the findings come, and JSON by `finish`."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._records: list[dict[str, object]] = []

    def add(
        self, sample: Sample, item: int | None, findings: Findings, drawing: str | None, raw: str | None
    ) -> None:
        """`drawing` and `raw` are the paths that were saved for it, if any."""
        places = {"frame": sample.frame, "item": item}
        place = {name: number for name, number in places.items() if number is not None}
        if self._as_json:
            saved = {"raw": raw} if raw else {}
            self._records.append({"image": sample.path, **place, **saved, **json_fields(findings)})
            return
        title = ", ".join([sample.path, *(f"{name} {number}" for name, number in place.items())])
        lines = text_lines(title, findings, ", ".join(filter(None, [drawing, raw])))
        print(*map(log.printable, lines), sep="\n", flush=True)

    def finish(self) -> None:
        if self._as_json:
            print(json.dumps(self._records))


def json_fields(findings: Findings) -> dict[str, object]:
    if findings.kind == "raw":
        return {}
    if findings.kind == "text":
        return {"text": findings.items[0].label, "score": json_item(findings.items[0])["score"]}
    if findings.planes is not None:
        return {"picture": {"width": findings.planes.shape[2], "height": findings.planes.shape[1]}}
    return {findings.kind: list(map(json_item, findings.items))}


def json_item(item: Finding) -> dict[str, object]:
    box = {"box": [round(x, 2) for x in item.box]} if item.box else {}
    return {"id": item.id, "label": item.label, "score": float(f"{item.score:.7g}"), **box}


def text_lines(title: str, findings: Findings, saved: str) -> Iterator[str]:
    yield f"{title} -> {saved}" if saved else title
    for item in findings.items:
        shows_id = item.label != str(item.id) and findings.kind != "text"
        name = f"{item.label} ({item.id})" if shows_id else item.label
        if item.box:
            yield "  {:.4f}  {}  from {:.0f},{:.0f} to {:.0f},{:.0f}".format(item.score, name, *item.box)
        elif findings.mask is not None:
            yield f"  {item.score:6.1%}  {name}"
        else:
            yield f"  {item.score:.4f}  {name}"
    if findings.planes is not None:
        _, height, width = findings.planes.shape
        yield f"  a picture of {width}x{height}" + ("" if saved else ", which -output DIR would save")
    elif not findings.items and findings.kind != "raw":
        yield "  nothing scores as high as the threshold"
