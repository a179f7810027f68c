"""Checking the premises of a call. MeTTa and Python share these messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pln_thrml.arrays import Real, is_number
from pln_thrml.errors import GIVE_A_PROBABILITY, PLNError
from pln_thrml.truth import TruthValue

Premise: TypeAlias = TruthValue | tuple[ArrayLike, ArrayLike] | ArrayLike
"""A `(strength, confidence)` tuple of numbers or arrays, or a list or array of such rows."""


@dataclass(frozen=True)
class Malformed:
    """Stands for an argument from another language, to be named in its own words."""

    description: str

    def __str__(self) -> str:
        return self.description


def check_count(count: int, *forms: Sequence[str]) -> Sequence[str]:
    """The one of `forms`, each a list of argument names, that takes `count` arguments."""
    for form in forms:
        if len(form) == count:
            return form
    wanted = " or ".join(f"{len(form)} ({' '.join(form) or 'none'})" for form in forms)
    raise PLNError(f"this call has {count} argument{'s' * (count != 1)}; give {wanted}")


def check_premises(premises: Sequence[Any], *forms: Sequence[str]) -> list[TruthValue]:
    """Truth values of floats, or else of arrays that all have one shape."""
    names = check_count(len(premises), *forms)
    values = [_truth_value(name, premise) for name, premise in zip(names, premises, strict=True)]
    numbers = [number for value in values for number in (value.strength, value.confidence)]
    if all(type(number) is float for number in numbers):
        return values
    try:
        arrays = np.broadcast_arrays(*numbers)
    except ValueError:
        shapes = ", ".join(map(str, sorted({np.shape(number) for number in numbers} - {()})))
        raise PLNError(f"the premises have the shapes {shapes}; give arrays of one shape") from None
    return [TruthValue(*pair) for pair in zip(arrays[::2], arrays[1::2], strict=True)]


def _truth_value(name: str, premise: Any) -> TruthValue:
    pair = premise
    if isinstance(premise, list | np.ndarray):
        rows = np.asarray(premise, object if isinstance(premise, list) else None)
        pair = (rows[..., 0], rows[..., 1]) if rows.shape[-1:] == (2,) else None
    if not (isinstance(pair, TruthValue) or (isinstance(pair, tuple) and len(pair) == 2)):
        raise PLNError(f"{name} is {premise}; give a truth value, (stv strength confidence)")
    strength, confidence = pair
    return TruthValue(
        check_probability(strength, "the strength of", name),
        check_probability(confidence, "the confidence of", name),
    )


def check_probability(value: Any, role: str, name: str) -> Real:
    """`value` as a float, or an array of them, from 0 to 1."""
    if type(value) is float and 0.0 <= value <= 1.0:
        return value
    given = np.asarray(value, None if isinstance(value, np.ndarray) else object)
    if given.dtype.kind in "fiu":
        valid = (given >= 0) & (given <= 1)
    else:
        valid = np.reshape([is_number(item, 0, 1) for item in given.flat], given.shape)
    if not valid.all():
        index = np.unravel_index(np.argmin(valid), valid.shape)
        wrong = f'"{given[index]}"' if isinstance(given[index], str) else given[index]
        raise PLNError(f"{role} {name}{at(index)} is {wrong}; {GIVE_A_PROBABILITY}")
    return given.astype(float) if given.ndim else float(given)


def at(index: Sequence[Any]) -> str:
    """Where in a batch, as `[3]`; nothing for a single call."""
    return f"[{', '.join(map(str, index))}]" if index else ""
