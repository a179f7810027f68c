"""Tables as people save them, read into columns of small codes."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from pln_thrml.arrays import Ints
from pln_thrml.errors import PLNError, SourceError
from pln_thrml.knowledge.cells import BLANKS, coded_column, tidied
from pln_thrml.knowledge.files import FilePath, read_text
from pln_thrml.knowledge.names import NO, YES, Column, is_yes_no
from pln_thrml.knowledge.terms import quote

_ROWS_TO_JUDGE = 10
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_TOTAL = re.compile(r"(grand )?(totals?|sum)\b", re.IGNORECASE)


class Data(NamedTuple):
    columns: list[Column]
    rows: Ints
    """The position of each cell's value in its column, or `MISSING`."""


def read_table(path: FilePath) -> Data:
    """Columns of identifiers or of continuous numbers are left out, with a warning."""
    text = read_text(path)
    try:
        separator, width = _layout(text, path)
        records = list(_records(text, separator))
    except csv.Error as error:
        raise PLNError(f"{path}: a quoted cell is malformed: {error}") from None
    if records and text.count('"') % 2 and "\n" in (swallowed := records[-1][1][-1]).strip():
        line = records[-1][0] - swallowed.strip().count("\n")
        raise SourceError(path, line, "a quote opens a cell and never closes; close it")
    start = next((n for n, (_, row) in enumerate(records) if _is_header(row, width)), len(records))
    if len(records) < start + 2:
        raise PLNError(f"{path}: this holds no table; give a row of names, and rows of values")
    (line, header), body = records[start], records[start + 1 :]
    for number, row in body:
        if any(map(str.strip, row[len(header) :])):
            cause = (
                f"this row has {len(row)} cells, and the header on line {line} has {len(header)}"
            )
            raise SourceError(path, number, cause)
    if len(header) > 1 and _is_footer(body):
        warnings.warn(f"{path}:{body.pop()[0]}: this total or note is left out", stacklevel=1)
    names = list(map(tidied, header))
    cells = list(zip_longest(*[row for _, row in body], fillvalue=""))
    _check_header(names, cells, path, line)
    found = [
        coded_column(n, *entry, path) for n, entry in enumerate(zip(names, cells, strict=False), 1)
    ]
    if not (kept := [entry for entry in found if entry]):
        raise PLNError(f"{path}: no column holds a few values that repeat")
    return Data([column for column, _ in kept], np.array([codes for _, codes in kept]).T)


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for row in reader:
        if any(map(str.strip, row)):
            yield reader.line_num, row


def _layout(text: str, path: FilePath) -> tuple[str, int]:
    """The separator that gives the most of the first rows one number of cells, and that number."""
    fits = []
    for separator in _SEPARATORS:
        widths = Counter(len(row) for _, row in islice(_records(text, separator), 100))
        fits += [(rows, separator, width) for width, rows in widths.items() if width > 1]
    fits.sort(key=lambda fit: (-fit[0], -fit[2]))
    if not fits or fits[0][0] < 2:
        return ",", 1
    if rivals := [fit for fit in fits if fit[0] == fits[0][0] and fit[1] != fits[0][1]]:
        both = f"{_SEPARATORS[fits[0][1]]} or {_SEPARATORS[rivals[0][1]]}"
        raise PLNError(f"{path}: either {both} could separate the cells; put the cells in quotes")
    return fits[0][1:]


def _is_header(row: list[str], width: int) -> bool:
    """A title has fewer cells than the table, or fills only one of them."""
    return len(row) >= width and sum(map(bool, map(str.strip, row))) >= min(width, 2)


def _is_footer(body: list[tuple[int, list[str]]]) -> bool:
    """The last row is a total or a lone cell, and starts as no other row does."""
    *others, (_, last) = body
    looks_so = len(last) == 1 or _TOTAL.match(last[0])
    return bool(others and looks_so) and all(row[0] != last[0] for _, row in others)


def _check_header(
    names: list[str], cells: list[tuple[str, ...]], path: FilePath, line: int
) -> None:
    if all(name.casefold() in YES | NO for name in names) and len(set(names) - {*"xytfn"}):
        raise SourceError(path, line, "this row holds values; put a row of names above it")
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise SourceError(path, line, f"{count} columns are named {quote(name)}; rename them")
    if any(column[0] in column[1:] for column in cells):
        return
    for column in cells:
        rest = {cell.strip().casefold() for cell in set(column[1:])} - BLANKS
        first = column[0].strip().casefold()
        if len(column) > _ROWS_TO_JUDGE and is_yes_no(rest) and first not in YES | NO | BLANKS:
            cause = f"either this row or the next, with {quote(column[0])}, could be the header"
            raise SourceError(path, line, f"{cause}; remove the other")
