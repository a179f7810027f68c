"""One column of a table: which cells mean the same, and whether they are a few values at all."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence

import numpy as np

from pln_thrml.arrays import MISSING, Ints
from pln_thrml.errors import PLNError
from pln_thrml.knowledge.files import FilePath
from pln_thrml.knowledge.names import YES, Column, is_yes_no
from pln_thrml.knowledge.terms import quote

MAX_VALUES = 64
BLANKS = frozenset(
    ["", "na", "n/a", "nan", "null", "?", "-", "#n/a", "#div/0!", "#value!", "#ref!", "#num!"]
)
_FEW_NUMBERS = 10
_DECIMAL = re.compile(r"[-+]?[0-9]*[.,][0-9]+(e[-+]?[0-9]{1,2})?|[-+]?[0-9]e[-+][0-9]{1,2}")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")


def tidied(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())


def coded_column(
    position: int, name: str, cells: Sequence[str], path: FilePath
) -> tuple[Column, Ints] | None:
    """A column and the position of each cell's value in it, or `None` if it is left out."""
    tally = Counter(cells)
    keys = {cell: _key(cell) for cell in tally}
    spellings: dict[str, str] = {}
    for cell in sorted(tally, key=lambda cell: (-tally[cell], cell)):
        if keys[cell] not in BLANKS:
            is_number = _DECIMAL.fullmatch(cell.strip().lower()) and not _MAYBE_THOUSANDS.fullmatch(
                cell.strip()
            )
            spellings.setdefault(keys[cell], keys[cell] if is_number else tidied(cell))
    if not spellings:
        return None
    if is_yes_no(spellings):
        values, codes = ["no", "yes"], {key: int(key in YES) for key in spellings}
    else:
        filled = sum(count for cell, count in tally.items() if keys[cell] in spellings)
        if kind := _unsuitable(list(spellings), filled):
            called = quote(name) if name else position
            advice = f"the column {called} holds {kind}, and is left out; group them to keep it"
            warnings.warn(f"{path}: {advice}", stacklevel=1)
            return None
        values = sorted(spellings.values())
        codes = {key: values.index(spelling) for key, spelling in spellings.items()}
    if not name:
        raise PLNError(f"{path}: column {position} has values but no name; name it")
    code_of = {cell: codes.get(key, MISSING) for cell, key in keys.items()}
    coded = np.fromiter(map(code_of.__getitem__, cells), np.int8, len(cells))
    return Column.named(name, values), coded


def _key(cell: str) -> str:
    """The same for cells that differ only in how they were typed."""
    text = " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).removesuffix(".")
    if _DECIMAL.fullmatch(text):
        return repr(float(text.replace(",", ".")) + 0.0).removesuffix(".0")
    return text


def _unsuitable(keys: list[str], filled: int) -> str:
    count = len(keys)
    if count > _FEW_NUMBERS and sum(bool(_DECIMAL.fullmatch(key)) for key in keys) > count / 2:
        return f"{count:,} different numbers"
    if count > MAX_VALUES or (count > 4 and count > 0.9 * filled):
        return f"{count:,} different values, as identifiers do"
    return ""
