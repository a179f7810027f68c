"""What the links that act on one variable decide, in each state of their antecedents.

If they disagree, each value gets its share of the votes. That is a race: every link that acts
draws an exponential time at the rate w of its votes, and the first wins. With a the chance that a
link acts at all, and a(v) that it votes for v,

    P(v wins) = ∫ dt Σ_i a_i(v)·w_i·exp(−w_i·t) · Π_{j≠i} (1 − a_j + a_j·exp(−w_j·t)).

The trapezoid rule in log t converges exponentially, so a few dozen times give all the digits.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pln_thrml.arrays import Floats
from pln_thrml.joint.builder import truth_table
from pln_thrml.joint.chances import Act, abstention
from pln_thrml.joint.formulas import Literal, Variable, conjuncts, literals, variables_of
from pln_thrml.joint.reading import is_one_of

_FINE = 0.4  # the rule's relative error is then 1e-9
COARSE = 0.75  # and then 3e-5


class Decided(NamedTuple):
    """With an axis for each parent."""

    values: Floats
    """The chance that the links give each value, along one more axis."""
    idle: Floats
    """The chance that none acts."""


def parents_of(acts: Sequence[Act]) -> list[Variable]:
    formulas = [f for act in acts for f in (act.condition, *[other for other, _ in act.silencers])]
    return list(dict.fromkeys([v for formula in formulas for v in variables_of(formula)]))


def agree(acts: Sequence[Act]) -> bool:
    """Whether all vote for the same one value, so that votes need no counting."""
    return len({value for act in acts for value, chance in enumerate(act.chances) if chance}) <= 1


def is_full_table(acts: Sequence[Act]) -> bool:
    """Whether the conditions are different rows of one table, so that no two fire together."""
    rows, scope = set(), None
    for act in acts:
        row = {}
        for part in conjuncts(act.condition):
            if not isinstance(part, Literal) or part.variable in row or act.silencers:
                return False
            if not part.positive and is_one_of(part.variable):
                return False
            row[part.variable] = part.value if part.positive else 1 - part.value
        scope = scope or list(row)
        if list(row) != scope:
            return False
        rows.add(tuple(row.values()))
    return len(rows) == len(acts)


def by_rows(acts: Sequence[Act], parents: Sequence[Variable], shape: Sequence[int]) -> Decided:
    """As `decide`, but quicker, for the rows of a full table over these parents."""
    values, idle = np.zeros((*shape, len(acts[0].chances))), np.ones(shape)
    for act in acts:
        parts = literals(act.condition)
        row = tuple([value if positive else 1 - value for _, value, positive in parts])
        values[row], idle[row] = act.chances, abstention(act)
    return Decided(values, idle)


def decide(acts: Sequence[Act], parents: Sequence[Variable], shape: Sequence[int]) -> Decided:
    chances = np.array([act.chances for act in acts])
    abstains = np.array([abstention(act) for act in acts])
    live = liveness(acts, parents, shape)
    silent = 1 - live + live * abstains
    if agree(acts):
        # Summing each link's chance of being the first to act keeps small chances exact.
        before = np.cumprod(np.concatenate([np.ones_like(silent[:, :1]), silent[:, :-1]], 1), 1)
        values = (live * before) @ chances
    else:
        _, wins = race(acts, live, _FINE)
        values = wins.sum(axis=1)
    return Decided(values.reshape(*shape, -1), silent.prod(axis=1).reshape(shape))


def liveness(acts: Sequence[Act], parents: Sequence[Variable], shape: Sequence[int]) -> Floats:
    """For each state and act, the chance that it fires and is not silenced."""
    columns = []
    for act in acts:
        live = truth_table(act.condition, parents, shape).astype(float)
        for condition, chance in act.silencers:
            live = live * (1 - chance * truth_table(condition, parents, shape))
        columns.append(live.ravel())
    return np.stack(columns, axis=1)


def race_times(votes: Sequence[float], spacing: float) -> Floats:
    """Evenly spaced in log t, over all the times at which a race may end."""
    earliest = np.exp(-(np.pi**2) / spacing) / sum(votes)
    times: Floats = np.exp(np.arange(np.log(earliest), np.log(25 / min(votes)), spacing))
    return times


def race(
    acts: Sequence[Act], live: Floats, spacing: float, rivals: Sequence[float] = ()
) -> tuple[Floats, Floats]:
    """The times, and for each state, time and value, the chance that the value wins then.

    The times also serve a later race against links with the votes of `rivals`.
    """
    times = race_times([*[act.votes for act in acts], *rivals], spacing)
    waiting = np.ones((len(live), len(times)))
    wins = np.zeros((*waiting.shape, len(acts[0].chances)))
    for act, fires in zip(acts, live.T[:, :, None], strict=True):
        late = np.exp(-act.votes * times)
        not_yet = 1 - fires + fires * (abstention(act) + sum(act.chances) * late)
        arrives = fires * (spacing * act.votes * times * late)
        wins = wins * not_yet[..., None] + (waiting * arrives)[..., None] * np.array(act.chances)
        waiting *= not_yet
    return times, wins
