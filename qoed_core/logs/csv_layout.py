"""Finding the table in a CSV file: its header, separator and decimal mark."""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from qoed_core.errors import QoedError

TIME = "time"
MOST_TITLE_ROWS = 100
MOST_COLUMNS = 5000
_SEPARATORS = ",;\t| "
_SAMPLED_ROWS = 200
_MOST_NAMED = 8


@dataclass(frozen=True)
class Layout:
    """
    Attributes:
        header_row: counted from 1, as an editor does.
        header: the file's own column names.
        columns: where each signal is, `TIME` first.
    """

    header_row: int
    header: tuple[str, ...]
    separator: str
    decimal: str
    columns: Mapping[str, int]


def find_layout(
    lines: Sequence[str], needed: Sequence[str], optional: Sequence[str], renames: Mapping[str, str], source: str
) -> Layout:
    """The header is the first of the opening lines that, under any separator, names the most wanted columns."""
    wanted = {signal: renames.get(signal, signal) for signal in (TIME, *needed, *optional)}
    keys = {_key(name) for name in wanted.values()}
    tries = [
        (row, separator, _cells(line, separator))
        for row, line in enumerate(lines[: MOST_TITLE_ROWS + 1], 1)
        for separator in _SEPARATORS
    ]
    row, separator, header = max(tries, key=lambda each: len(keys.intersection(map(_key, each[2]))))
    if len(header) > MOST_COLUMNS:
        raise QoedError(f"{source} has {len(header)} columns, and the limit is {MOST_COLUMNS}.")
    found = [_key(name) for name in header]
    if keys.isdisjoint(found):
        raise QoedError(
            f"{source} has no header in its first {MOST_TITLE_ROWS} rows. "
            f"Give a UTF-8 CSV file with the columns {_some([wanted[signal] for signal in (TIME, *needed)])}."
        )
    if missing := [wanted[signal] for signal in (TIME, *needed) if _key(wanted[signal]) not in found]:
        others = [repr(name[:60]) for name in header if name and _key(name) not in keys]
        raise QoedError(
            f"{source} has no column {_some(missing)}."
            + (f" Its other columns are {_some(others)}. A profile's `signals` can map such names." if others else "")
        )
    for name in wanted.values():
        if len(places := [str(place) for place, key in enumerate(found, 1) if key == _key(name)]) > 1:
            raise QoedError(f"{source}: column {name} appears more than once, as columns {_some(places)}. Keep one.")
    columns = {signal: found.index(_key(name)) for signal, name in wanted.items() if _key(name) in found}
    rows = [_cells(line, separator) for line in lines[row : row + _SAMPLED_ROWS]]
    sample = "".join(cells[place] for cells in rows for place in columns.values() if place < len(cells))
    return Layout(row, tuple(header), separator, "," if sample.count(",") > sample.count(".") else ".", columns)


def _cells(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:
        return []


def _key(name: str) -> str:
    """What is left of a name without its case, its spacing and a leading comment mark or slash."""
    return re.sub(r"[\s_-]+", "", name).lstrip("#%/").casefold()


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
