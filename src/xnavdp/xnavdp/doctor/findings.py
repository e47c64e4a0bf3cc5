"""One line of the doctor's report."""

from collections.abc import Iterable
from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "warning", "FAULT"]
    subject: str
    text: str
    remedy: str = ""


def ok(subject: str, text: str) -> Finding:
    return Finding("ok", subject, text)


def warning(subject: str, text: str, remedy: str) -> Finding:
    return Finding("warning", subject, text, remedy)


def fault(subject: str, text: str, remedy: str = "") -> Finding:
    return Finding("FAULT", subject, text, remedy)


def as_text(findings: Iterable[Finding]) -> str:
    lines = []
    for level, subject, text, remedy in findings:
        lines.append(f"{level:9}{subject:13}{text}")
        if remedy:
            lines.append(f"{'':22}-> {remedy}")
    return "\n".join(lines)
