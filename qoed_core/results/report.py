"""report.html: one file that works offline."""

from __future__ import annotations

from pathlib import Path

import jinja2

from qoed_core.dynamics.interface import Comparison
from qoed_core.results import wording
from qoed_core.results.estimate import Estimate
from qoed_core.runs.outcome import Outcome


def render_report(estimate: Estimate, outcome: Outcome, held_out: tuple[Comparison, Comparison] | None) -> str:
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True)
    return templates.get_template("report.html.j2").render(estimate=estimate, verdict=wording.verdict(estimate))
