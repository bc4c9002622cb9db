"""The progress bar and the summary."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from qoed_core.cli.text import printable
from qoed_core.results.estimate import Estimate
from qoed_core.results.wording import payload_first, rounded, verdict

_MOST_ROWS = 12


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share done. Only a terminal shows it."""
    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task(label, total=1.0)
        yield lambda share: bar.update(task, completed=share)


def show_summary(estimate: Estimate, report: Path) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    console = Console(markup=False, emoji=False, highlight=False)

    def say(text: str, style: str | None = None) -> None:
        console.print(printable(text), style=style, soft_wrap=True)

    say(f"{estimate.robot}: {estimate.stop_reason} after {estimate.robot_seconds:.1f} s of robot time.", "bold")
    say(estimate.stop_detail)
    identified = [name for name in payload_first(estimate) if estimate.parameters[name].identified]
    shown = list(dict.fromkeys([*estimate.tolerances, *identified]))[:_MOST_ROWS]
    if shown:
        console.print(_table(estimate, shown))
    rest = " The report has them all." if set(identified) - set(shown) else ""
    say(f"Identified {len(identified)} of {len(estimate.parameters)} free parameters.{rest}")
    say(verdict(estimate))
    for warning in estimate.warnings:
        say(f"Warning: {warning}", "yellow")
    say(f"Report: {report}")


def _table(estimate: Estimate, names: list[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True)
    table.add_column("Parameter", overflow="fold")
    for title in ("Estimate", "95% interval", *(["Truth"] if estimate.truth else [])):
        table.add_column(title, justify="right", overflow="fold")
    table.add_column("Unit")
    for name in names:
        each = estimate.parameters[name]
        value, low, high = (rounded(number, each.std) for number in (each.value, *each.interval95))
        truth = [rounded(estimate.truth[name], each.std) if name in estimate.truth else ""] if estimate.truth else []
        table.add_row(printable(name), value, f"{low} to {high}", *truth, each.unit)
    return table
