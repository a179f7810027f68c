"""The constraints of a chip."""

from dataclasses import dataclass
from numbers import Integral

from pln_thrml.arrays import is_number
from pln_thrml.errors import PLNError

MAX_SIDE = 1000
MAX_OFFSET = 100


@dataclass(frozen=True)
class Chip:
    """A grid of binary cells, with P(s) ∝ exp(Σ bias_i·s_i + Σ coupling_ij·s_i·s_j) for s = ±1.

    The grid, the offsets and the energy follow public reports of arXiv:2510.23972. The range and
    the precision of the weights are assumed.

    Attributes:
        offsets: A cell is coupled to those at these offsets and at their quarter turns.
        max_weight: No bias or coupling is larger.
        bits: A weight is a signed whole number of this many bits, times `step`.
        update_energy: In joules, for one update of one cell.
    """

    rows: int = 70
    columns: int = 70
    offsets: tuple[tuple[int, int], ...] = ((0, 1), (4, 1), (9, 10))
    max_weight: float = 4.0
    bits: int = 8
    update_energy: float = 2e-15

    def __post_init__(self) -> None:
        for name, least, most in ("rows", 1, MAX_SIDE), ("columns", 1, MAX_SIDE), ("bits", 2, 24):
            value = getattr(self, name)
            if not (is_number(value, least, most) and isinstance(value, Integral)):
                raise PLNError(
                    f"the chip's {name} is {value}; give a whole number, {least} to {most}"
                )
        for name, most in ("max_weight", 100), ("update_energy", 1):
            if not is_number(value := getattr(self, name), 1e-30, most):
                raise PLNError(f"the chip's {name} is {value}; give a number above 0, up to {most}")
        match self.offsets:
            case [*offsets] if offsets and all(map(_joins_colours, offsets)):
                object.__setattr__(self, "offsets", tuple(map(tuple, offsets)))
            case _:
                raise PLNError(
                    f"the chip's offsets are {self.offsets}; give pairs of whole numbers up to"
                    f" {MAX_OFFSET}, each with an odd sum so that two colours suffice"
                )

    @property
    def step(self) -> float:
        return self.max_weight / ((1 << self.bits - 1) - 1)

    def directions(self) -> list[tuple[int, int]]:
        """The offsets with their quarter turns."""
        return sorted({d for a, b in self.offsets for d in [(a, b), (-b, a), (-a, -b), (b, -a)]})


def _joins_colours(offset: object) -> bool:
    match offset:
        case [Integral() as a, Integral() as b]:
            return int(a) % 2 != int(b) % 2 and max(abs(int(a)), abs(int(b))) <= MAX_OFFSET
    return False


DEFAULT_CHIP = Chip()
