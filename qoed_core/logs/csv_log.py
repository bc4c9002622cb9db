"""Reading a log from a CSV file, as people and their tools save it."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from qoed_core.arrays import Array, Indices
from qoed_core.errors import QoedError
from qoed_core.logs.csv_layout import Layout, find_layout
from qoed_core.logs.log import Log

LARGEST_FILE = 2_000_000_000  # bytes
MOST_ROWS = 10_000_000
LARGEST_VALUE = 1e12
LONGEST_STEP = 10.0  # s, between most rows
_OPENING_CHARACTERS = 2_000_000
_CELLS_A_CHUNK = 2_000_000
_EPOCH_SECONDS = (1e9, 4.2e9)  # the years 2001 to 2103


def read_csv(
    path: Path, signals: Sequence[str], renames: Mapping[str, str] | None = None, optional: Sequence[str] = ()
) -> Log:
    """The log's time counts seconds from its first row. Of rows with one stamp, each signal's first sample is kept.

    Args:
        signals: must all be there. Columns that are not asked for are ignored, whatever they hold.
        renames: the file's own column names, by the signal (or `time`) that each holds.
        optional: are read where the file has samples of them.
    """
    source = str(path)
    try:
        if (size := path.stat().st_size) > LARGEST_FILE:
            raise QoedError(f"{source} is {size / 1e9:.1f} GB, and the limit is {LARGEST_FILE / 1e9:g} GB. Split it.")
        if not path.is_file():
            raise QoedError(f"{source} is not a file. Give a CSV file.")
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            layout = find_layout(file.read(_OPENING_CHARACTERS).split("\n"), signals, optional, renames or {}, source)
            file.seek(0)
            rows, stamps, values = _Table(layout, source).read(file)
    except OSError as error:
        raise QoedError(f"Cannot read {source}: {error.strerror}.") from error
    time = _seconds(stamps, rows, source)
    if (repeated := np.diff(time, prepend=-1) == 0).any():
        time, values = time[~repeated], pd.DataFrame(values, copy=False).groupby(time).first().to_numpy()
    names = list(layout.columns)[1:]
    kept = np.isin(names, signals) | np.isfinite(values).any(axis=0)
    present = tuple(name for name, keep in zip(names, kept, strict=True) if keep)
    return Log(time, present, values if kept.all() else values[:, kept], source)


@dataclass
class _Table:
    """The rows under a header. A frame's index is the row's number in the file."""

    layout: Layout
    source: str
    _dated: bool | None = None

    def read(self, file: TextIO) -> tuple[Indices, Array, Array]:
        """The numbers, stamps and samples of the rows that are not empty."""
        layout, width = self.layout, len(self.layout.header)
        for _ in range(layout.header_row):
            file.readline()
        try:
            # One column more than the header has shows a row that spills over, of which pandas would only warn.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", pd.errors.ParserWarning)
                chunks = pd.read_csv(
                    file,
                    sep=layout.separator,
                    decimal=layout.decimal,
                    names=range(width + 1),
                    index_col=False,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    low_memory=False,
                    chunksize=_CELLS_A_CHUNK // width,
                )
                parts = [self._samples(chunk.set_axis(chunk.index + layout.header_row + 1)) for chunk in chunks]
        except pd.errors.ParserError as error:
            if long_row := re.search(r"fields in line (\d+)", str(error)):
                raise self._too_long(layout.header_row + int(long_row[1])) from error
            raise QoedError(f"{self.source} is not a whole CSV table. Is a quote left open? ({error})") from error
        if not any(len(rows) for rows, _, _ in parts):
            raise QoedError(f"{self.source} has no rows of data under its header.")
        rows, stamps, values = (np.concatenate(each) for each in zip(*parts, strict=True))
        return rows, stamps, values

    def _samples(self, chunk: pd.DataFrame) -> tuple[Indices, Array, Array]:
        if len(chunk) and chunk.index[-1] - self.layout.header_row > MOST_ROWS:
            raise QoedError(f"{self.source} has over {MOST_ROWS:,} rows, which is the limit. Split it.")
        if len(spilled := chunk.iloc[:, -1].dropna()):
            raise self._too_long(spilled.index[0])
        first, *others = (chunk[place] for place in self.layout.columns.values())
        stamps = self._stamps(first)
        values = np.column_stack([self._numbers(column, LARGEST_VALUE) for column in others])
        timed = ~np.isnan(stamps)
        if (untimed := ~timed & ~np.isnan(values).all(axis=1)).any():
            raise QoedError(f"{self._place(first, int(untimed.argmax()))}: the row has samples but no time.")
        return chunk.index.to_numpy()[timed], stamps[timed], values[timed]

    def _stamps(self, column: pd.Series) -> Array:
        """Numbers, or ISO dates as epoch seconds. The first stamp says which."""
        if self._dated is None and column.notna().any():
            self._dated = bool(re.match(r"\d{4}-\d\d-\d\d", str(column.dropna().iloc[0])))
        if not self._dated:
            return self._numbers(column, np.finfo(float).max, "a number of seconds or an ISO 8601 date")
        text = _text(column).str.replace(",", ".")
        dates = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        self._refuse(column, (dates.isna() & (text != "")).to_numpy(), "an ISO 8601 date like those above it")
        return np.asarray((dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds(), dtype=np.float64)

    def _numbers(self, column: pd.Series, largest: float, expected: str = "a number") -> Array:
        if column.dtype.kind in "fiu":
            numbers = column.to_numpy(dtype=float)
        else:
            other_mark = "." if self.layout.decimal == "," else ","
            grouped = _text(column).str.fullmatch(rf"-?[1-9]\d{{0,2}}[{other_mark}]\d{{3}}").to_numpy(dtype=bool)
            self._refuse(column, grouped, f"clear: its {other_mark!r} may group thousands. Use one decimal mark")
            text = _text(column).str.replace(",", ".")
            numbers = pd.to_numeric(text, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
            self._refuse(column, np.isnan(numbers) & ~text.str.lower().isin(["", "nan"]).to_numpy(), expected)
        self._refuse(column, np.abs(numbers) > largest, "a reading. Leave the cell blank where there is no sample")
        return numbers

    def _refuse(self, column: pd.Series, wrong: np.ndarray, expected: str) -> None:
        if wrong.any():
            index = int(wrong.argmax())
            raise QoedError(f"{self._place(column, index)}: {str(column.iloc[index])[:40]!r} is not {expected}.")

    def _place(self, column: pd.Series, index: int) -> str:
        return f"{self.source}, row {column.index[index]}, column {self.layout.header[int(str(column.name))]}"

    def _too_long(self, row: int) -> QoedError:
        return QoedError(
            f"{self.source}, row {row} has more cells than the {len(self.layout.header)} of the header. "
            "Does a cell hold the separator, such as a decimal comma?"
        )


def _text(column: pd.Series) -> pd.Series:
    return column.astype("string").fillna("").str.strip().str.replace("−", "-")


def _seconds(stamps: Array, rows: Indices, source: str) -> Array:
    """From the first stamp. Epoch milli-, micro- and nanoseconds are known by their size."""
    steps = np.diff(stamps)
    if (steps < 0).any():
        index = int((steps < 0).argmax())
        raise QoedError(
            f"{source}, row {rows[index + 1]}: time runs backwards, from {stamps[index]:.15g} to "
            f"{stamps[index + 1]:.15g}. Sort the rows by time, or give each recording a file of its own."
        )
    low, high = _EPOCH_SECONDS
    ticks = next((each for each in (1e3, 1e6, 1e9) if low <= stamps[0] / each <= high), 1.0)
    if steps.any() and (usual := np.median(steps[steps > 0]) / ticks) > LONGEST_STEP:
        raise QoedError(f"{source}: column time steps by {usual:g}. Give seconds, epoch time or ISO 8601 dates.")
    return (stamps - stamps[0]) / ticks
