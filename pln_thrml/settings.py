"""The settings that a result may depend on."""

from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any, Self, TypedDict

from pln_thrml.arrays import is_number
from pln_thrml.chip.specification import DEFAULT_CHIP, Chip
from pln_thrml.errors import PLNError
from pln_thrml.sampling import BACKENDS

RULE_TOLERANCE = 0.001
QUERY_TOLERANCE = 0.003
LEAST_TOLERANCE = 1e-5


class _Guess(float):
    """A default that stands in for knowledge, and so differs from the same number set by hand."""


DEFAULT_BACKGROUND = _Guess(0.02)


class Keywords(TypedDict, total=False):
    """The settings, as the keywords of a Python call."""

    seed: int
    tolerance: float
    background: float
    backend: str
    chip: Chip


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    tolerance: float | None = None
    """The largest standard error to accept. `None` leaves it to the kind of call."""
    background: float = DEFAULT_BACKGROUND
    """P(B | not A), where no base rate determines it."""
    backend: str = "auto"
    chip: Chip = DEFAULT_CHIP
    """What the `tsu` back end lowers graphs to."""

    def __post_init__(self) -> None:
        if not (is_number(self.seed, 0, 2**63) and isinstance(self.seed, Integral)):
            raise PLNError(f"seed is {self.seed}; give a whole number, 0 or more")
        if self.tolerance is not None and not is_number(self.tolerance, LEAST_TOLERANCE, 0.5):
            raise PLNError(f"tolerance is {self.tolerance}; give a number from 0.00001 to 0.5")
        if not is_number(self.background, 0, 1):
            raise PLNError(f"background is {self.background}; give a number from 0 to 1")
        if self.backend not in BACKENDS:
            raise PLNError(f"backend is {self.backend}; choose one of {', '.join(BACKENDS)}")
        if not isinstance(self.chip, Chip):
            raise PLNError(f"chip is {self.chip}; give a Chip")

    @property
    def is_background_set(self) -> bool:
        """Until it is, an answer that rests on the background is not confident."""
        return not isinstance(self.background, _Guess)

    def changed(self, changes: Any) -> Self:
        """A copy with the values of the mapping `changes`, which is user input."""
        for name in changes:
            if name not in NAMES:
                raise PLNError(f"there is no setting {name}; choose one of {', '.join(NAMES)}")
        return replace(self, **changes) if changes else self


NAMES = tuple(field.name for field in fields(Settings))
DEFAULTS = Settings()
