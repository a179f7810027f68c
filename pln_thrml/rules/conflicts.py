"""Links that cannot hold with their base rates, and what that does to a rule's confidence.

X→Y cannot put more of X inside Y than all of Y, nor more of X outside Y than all that is outside:

    1 − (1 − sY)/sX  ≤  sXY  ≤  sY/sX
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pln_thrml.arrays import Real, clip, ratio

WORTHLESS_MISFIT = 0.1
"""A link that is this far outside its bounds leaves no confidence."""
_ROUNDING = 1e-9


class Link(NamedTuple):
    """The strength of X→Y with the base rates of its ends, and the premises that state them."""

    premises: tuple[str, ...]
    s_x: Real
    s_y: Real
    s_xy: Real

    def misfit(self) -> Real:
        """How far the strength lies outside its bounds."""
        above = self.s_xy - ratio(self.s_y, self.s_x, 1.0)
        below = 1.0 - ratio(1.0 - self.s_y, self.s_x, 1.0) - self.s_xy
        return above * (above > _ROUNDING) + below * (below > _ROUNDING)


class Coherence(NamedTuple):
    share: Real
    """Of the confidence that is kept."""
    conflict: tuple[str, ...]
    """The premises behind the links that do not fit, in any member of a batch."""


def coherence(links: Sequence[Link]) -> Coherence:
    """Each link's confidence falls in proportion to its misfit."""
    share, premises = 1.0, set[str]()
    for link in links:
        misfit = link.misfit()
        if np.count_nonzero(misfit):
            share = share * clip(1.0 - misfit / WORTHLESS_MISFIT)
            premises.update(link.premises)
    return Coherence(share, tuple(sorted(premises, key=lambda name: (len(name), name))))
