"""A bag's report as text, JSON, CSV and a web page."""

import csv
import io
import json
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from xnavdp.bags.report import Report
from xnavdp.bags.trips import Trip
from xnavdp.geometry import Array

PLOT_SIZE = 200
_SUMMARY = ("success_rate", "clean_success_rate", "contact_rate", "spl")


def as_json(report: Report) -> str:
    return f"{json.dumps(report.figures, indent=2)}\n"


def as_text(report: Report) -> str:
    figures, lines = report.figures, []
    for row in figures["goals"]:
        line = f"goal {row['goal']}: {row['outcome']} ({row['reason']})"
        if "seconds" in row:
            line += f", {row['seconds']:.1f} s, {row['path_length']:.2f} m, by {row['judged_by']}"
        lines.append(line)
    known = (f"{name} {figures[name]:.3f}" for name in _SUMMARY if figures[name] is not None)
    lines.append(", ".join([f"{figures['episodes']} scored", *known]))
    lines += [f"warning: {text}" for text in figures["warnings"]]
    return "\n".join("".join(filter(str.isprintable, line)) for line in lines)


def as_csv(report: Report) -> str:
    rows = report.figures["goals"]
    writer = csv.DictWriter(text := io.StringIO(), list(max(rows, key=len)))
    writer.writeheader()
    writer.writerows({name: _inert(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that looks like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value


def as_html(report: Report) -> str:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True
    )
    plots = {row: _plots(trip) for row, trip in report.trips.items()}
    return pages.get_template("report.html").render(report.figures, plots=plots, size=PLOT_SIZE)


def _plots(trip: Trip) -> dict[str, Any]:
    trace = np.array(trip.trace)
    places = np.vstack([trace[:, 1:3], trip.goal])
    across = max(np.ptp(places, axis=0).max(), 1.0) * 1.2
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    pixels = ((places - middle) / across * (1, -1) + 0.5) * PLOT_SIZE
    seconds, speed = max(trace[-1, 0], 1.0), max(np.abs(trace[:, 3]).max(), 0.1)
    speeds = np.column_stack([2 * trace[:, 0] / seconds, 0.5 - 0.42 * trace[:, 3] / speed])
    return {
        "path": _points(pixels[:-1]),
        "start": pixels[0].round(1),
        "goal": pixels[-1].round(1),
        "across": across,
        "speeds": _points(speeds * PLOT_SIZE),
        "seconds": seconds,
        "speed": speed,
    }


def _points(pixels: Array) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in pixels)
