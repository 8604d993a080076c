"""Results as Markdown."""

from collections.abc import Callable, Iterable
from math import floor, log10
from statistics import geometric_mean

from .race import Result

Races = dict[str, dict[str, Result]]  # by model, and then by runtime
US = "recaffe"


def figure(value: float) -> str:
    return f"{value:,.{max(2 - floor(log10(value)), 0)}f}" if value > 0 else "0"


def table(title: str, columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    header = [title, *columns]
    for row in header, ["---", *["---:"] * (len(header) - 1)], *rows:
        print("|", " | ".join(figure(cell) if isinstance(cell, float) else str(cell) for cell in row), "|")
    print(flush=True)


def milliseconds(result: Result) -> float:
    return 1000 * result.seconds


def comparison(title: str, races: Races, measure: Callable[[Result], float] = milliseconds) -> None:
    """Lower is better. The last column and the last row say how many times lower ours is."""
    values = {name: {runtime: measure(x) for runtime, x in race.items()} for name, race in races.items()}
    values = {name: row for name, row in values.items() if US in row and len(row) > 1}
    if not values:
        return
    peers = list(dict.fromkeys(runtime for row in values.values() for runtime in row if runtime != US))
    leads = {name: min(row[peer] for peer in peers if peer in row) / row[US] for name, row in values.items()}
    rows = [
        [f"`{name}`", *(row.get(runtime, "") for runtime in [US, *peers]), f"{leads[name]:.2f}"]
        for name, row in values.items()
    ]
    means = [geometric_mean(row[peer] / row[US] for row in values.values() if peer in row) for peer in peers]
    last = [
        "Peer / recaffe, geometric mean",
        "",
        *(f"{mean:.2f}" for mean in [*means, geometric_mean(leads.values())]),
    ]
    table(title, [US, *peers, "Best peer / recaffe"], [*rows, last])
