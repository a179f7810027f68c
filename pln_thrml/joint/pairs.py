"""The joint table of two propositions with base rates, where it has a closed form."""

from typing import NamedTuple

import numpy as np

from pln_thrml.arrays import Bools, Floats, normalised
from pln_thrml.graph.fitting import with_margins
from pln_thrml.joint.chances import Assumptions, distribution
from pln_thrml.joint.formulas import Literal
from pln_thrml.joint.program import Block, Tie
from pln_thrml.rules.chains import both_of_similarity

_ROUNDING = 1e-12


class Overlap(NamedTuple):
    """What a symmetric link says, given the base rates: how often its ends hold together."""

    ends: tuple[int, int]
    """Places among the members of the block."""
    first: Bools
    second: Bools
    is_mutual: bool
    both: float
    """Clipped to what the base rates allow."""
    condition: float
    """The probability that `both` is divided by to give the link's strength."""


def base_rates(block: Block) -> list[Floats]:
    return [
        np.array(distribution(size, rates, Assumptions(0.0)))
        for size, rates in zip(block.sizes, block.rates, strict=True)
    ]


def overlaps(block: Block, rates: list[Floats]) -> list[Overlap]:
    places = {member: place for place, member in enumerate(block.members)}
    return [
        _overlap(tie, (places[tie.first.variable], places[tie.second.variable]), rates)
        for tie in block.ties
    ]


def closed_form(rates: list[Floats], stated: list[Overlap]) -> Floats | None:
    """The table of a pair whose links agree, or `None` if it has to be fitted."""
    if len(rates) > 2:
        return None
    cells = [cells_of(overlap) for overlap in stated]
    if cells[0].size > 4:
        return _filled_in(rates, cells, [overlap.both for overlap in stated])
    # Each link fixes the one free number of a 2×2 table.
    x, y = rates[0][1], rates[1][1]
    apart, signs = np.array([[rates[0][0] - y, y], [x, 0]]), np.array([[1, -1], [-1, 1]])
    joint = apart + signs * ((stated[0].both - apart[cells[0]]) * signs[cells[0]]).item()
    for cell, overlap in zip(cells, stated, strict=True):
        if abs(joint[cell].item() - overlap.both) > 1e-6 * overlap.condition:
            return None
    cleaned: Floats = np.where(joint > _ROUNDING * min(x, y), joint, 0.0)
    return cleaned


def cells_of(overlap: Overlap) -> Bools:
    """Where both ends hold, with the earlier member of the block along the first axis."""
    cells = np.outer(overlap.first, overlap.second)
    return cells if overlap.ends[0] < overlap.ends[1] else cells.T


def information(pair: Block) -> float:
    """How much the most telling link of a pair says: the mutual information of its two ends."""
    rates, most = base_rates(pair), 0.0
    for (a, b), first, second, _, both, _ in overlaps(pair, rates):
        x, y = float(rates[a] @ first), float(rates[b] @ second)
        joint = np.array([both, x - both, y - both, 1 - x - y + both])
        apart = np.array([x * y, x * (1 - y), (1 - x) * y, (1 - x) * (1 - y)])
        held = (joint > 0) & (apart > 0)
        most = max(most, float(joint[held] @ np.log(joint[held] / apart[held])))
    return most


def _overlap(tie: Tie, ends: tuple[int, int], rates: list[Floats]) -> Overlap:
    first, second = _mask(tie.first, rates[ends[0]]), _mask(tie.second, rates[ends[1]])
    x, y = float(rates[ends[0]] @ first), float(rates[ends[1]] @ second)
    both = both_of_similarity(x, y, tie.strength) if tie.is_mutual else x * tie.strength
    both = min(max(both, x + y - 1), x, y)
    return Overlap(ends, first, second, tie.is_mutual, both, x + y - both if tie.is_mutual else x)


def _mask(literal: Literal, rate: Floats) -> Bools:
    mask: Bools = (np.arange(len(rate)) == literal.value) == literal.positive
    return mask


def _filled_in(rates: list[Floats], cells: list[Bools], totals: list[float]) -> Floats | None:
    """If each link states one cell of its own, and the others can take the rest."""
    stated, uses = np.zeros((2, *cells[0].shape))
    for cell, total in zip(cells, totals, strict=True):
        stated[cell] = total
        uses += cell
    if not uses.sum() == np.count_nonzero(uses) == len(cells):
        return None
    left = [np.maximum(rate - stated.sum(axis=1 - axis), 0) for axis, rate in enumerate(rates)]
    joint = stated + with_margins(1 - uses, *left)
    margins = [joint.sum(axis=1 - axis) for axis in range(2)]
    agrees = all(np.allclose(*pair, 1e-5, 1e-7) for pair in zip(margins, rates, strict=True))
    return normalised(joint) if agrees else None
