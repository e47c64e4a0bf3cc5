"""Start-goal files: the authors' `.npy` layout, or the same columns as CSV."""

import csv
import re
from pathlib import Path

import numpy as np

from xnavdp.errors import Refusal
from xnavdp.geometry import Array

COLUMNS = ("start_x", "start_y", "goal_x", "goal_y", "start_yaw")
MAX_ROWS, MAX_BYTES = 100_000, 16 * 2**20

_HEADER = re.compile(r"start[ _]x.*goal[ _]x|goal[ _]x.*start[ _]x", re.IGNORECASE)
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?])")  # but not a spreadsheet's #N/A or #REF!
_TYPESET = str.maketrans(",\N{MINUS SIGN}", ".-")


def read_pairs(path: Path) -> Array:
    """Rows of `COLUMNS`, in metres and radians in the map's frame."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Refusal(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB")
        if path.suffix.lower() == ".npy":
            # Mapped, so that a header which claims a huge array allocates nothing.
            rows = np.array(np.load(path, mmap_mode="r", allow_pickle=False), float, ndmin=2)
        else:
            rows = _read_csv(path.read_text("utf-8-sig"))
    except OSError as error:
        raise Refusal(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise Refusal(f"{path}: is not UTF-8 text; save it as CSV UTF-8") from error
    except (EOFError, TypeError, ValueError, csv.Error) as error:
        raise Refusal(f"{path}: {error}") from error
    if rows.shape[1:] != (len(COLUMNS),) or not 0 < len(rows) <= MAX_ROWS:
        raise Refusal(f"{path}: expected 1 to {MAX_ROWS} rows of {', '.join(COLUMNS)}")
    for index in np.flatnonzero(~np.isfinite(rows).all(axis=1)):
        raise Refusal(f"{path}: pair {index + 1} is not finite")
    return rows


def _read_csv(text: str) -> Array:
    """A header may give the columns in any order, among others."""
    lines = [(n, line) for n, line in enumerate(text.splitlines(), 1) if _has_content(line)]
    # Titles may stand above a header.
    lines = lines[next((at for at, (_, line) in enumerate(lines) if _HEADER.search(line)), 0) :]
    if not lines:
        return np.zeros(0)
    delimiter = next((mark for mark in "\t;," if mark in lines[0][1]), " ")

    def cells(line: str) -> list[str]:
        return next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True))

    names = [name.strip().lower().replace(" ", "_") for name in cells(lines[0][1])]
    order = list(range(len(COLUMNS)))
    if set(names) & set(COLUMNS):
        if missing := [name for name in COLUMNS if names.count(name) != 1]:
            raise ValueError(f"its header must name {', '.join(missing)} once")
        order, lines = [names.index(name) for name in COLUMNS], lines[1:]
    elif len(list(filter(None, names))) != len(COLUMNS):
        raise ValueError(f"line {lines[0][0]}: expected {', '.join(COLUMNS)}")
    rows = []
    for number, line in lines:
        try:
            row = cells(line)
            if any(cell.strip() for cell in row[len(names) :]):
                raise ValueError
            # Where semicolons part the columns, commas mark the decimals.
            rows.append([float(row[column].translate(_TYPESET)) for column in order])
        except (IndexError, ValueError):
            raise ValueError(f"line {number}: expected numbers for {', '.join(COLUMNS)}") from None
    return np.array(rows)


def _has_content(line: str) -> bool:
    return bool(line.strip(" \t,;")) and not _COMMENT.match(line)
