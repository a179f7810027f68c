"""A chip as a term: `(Chip (rows 100) (max-weight 6) (offsets (0 1) (4 1)))`."""

from dataclasses import fields
from typing import Any

from pln_thrml.chip.specification import Chip
from pln_thrml.errors import PLNError
from pln_thrml.knowledge.terms import Term, brief

_FIELDS = {field.name.replace("_", "-"): field.name for field in fields(Chip)}


def read_chip(term: Term) -> Chip:
    """Fields that are left out have their defaults."""
    if type(term) is not tuple or term[:1] != ("Chip",):
        raise PLNError(f"chip is {brief(term)}; write (Chip (rows 100) (bits 10) …)")
    values: dict[str, Any] = {}
    for entry in term[1:]:
        match entry:
            case ("offsets", *offsets):
                values["offsets"] = offsets
            case (name, value) if name in _FIELDS:
                values[_FIELDS[name]] = value
            case _:
                raise PLNError(f"a chip has no {brief(entry)}; give any of {', '.join(_FIELDS)}")
    return Chip(**values)
