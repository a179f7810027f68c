"""The table of a conclusion: the links that fire are revised, after the overrides.

With few parents that is one table. With many, P(y) = Σ w_i·s_i·x_i / Σ w_i·x_i, where x_i says
that link i is active, would be exponential. But 1/W = ∫ exp(−t·W) dt, so it equals

    ∫ dt Π_j exp(−t·w_j·x_j) · Σ_i w_i·s_i·x_i,

which is a chain along the links, given t and y. A spin for each link says whether the term of the
sum has been picked yet. The trapezoid rule in log t makes t a node with a few dozen values.
"""

import math
from collections.abc import Sequence

import numpy as np

from pln_thrml.arrays import Bools, Floats, log
from pln_thrml.compile.joint.builder import Builder
from pln_thrml.compile.joint.formulas import (
    Formula,
    Gate,
    Link,
    Literal,
    Note,
    Variable,
    negated,
    variables_of,
)
from pln_thrml.compile.joint.overrides import Overrides
from pln_thrml.errors import LimitError
from pln_thrml.graph.factor_graph import MAX_ARITY
from pln_thrml.knowledge.terms import brief
from pln_thrml.truth import weight_of

_MOST_ROWS = 2**12
_SPACING = 0.75  # of log t; the rule's relative error is then 3e-5
_WEIGHTS = 1e-7, 1e7


class Conclusions:
    def __init__(self, builder: Builder, overrides: Overrides) -> None:
        self._builder, self._overrides = builder, overrides
        self.notes: list[Note] = []

    def add(
        self, variable: Variable, links: Sequence[Link], usual: Floats, otherwise: Variable = None
    ) -> None:
        """If no link fires, the variable has its `usual` distribution, or copies `otherwise`."""
        extra = [] if otherwise is None else [otherwise]
        parents = list(dict.fromkeys([v for link in links for v in variables_of(link.antecedent)]))
        # A stated table is no larger than the statements that spell it out.
        if not self._fits(parents + extra, max(_MOST_ROWS, 4 * len(links))):
            overriders = self._overriders(links)
            spins = [self._builder.spin(link.antecedent) for link in links]
            parents = list(dict.fromkeys([spin.variable for spin in spins]))
            if not self._fits(parents + extra, _MOST_ROWS):
                return self._add_chain(variable, links, spins, overriders, usual, otherwise)
            firing = self._builder.truth_tables(spins, parents + extra)
        else:
            firing = self._builder.truth_tables(
                [link.antecedent for link in links], parents + extra
            )
            values = np.array([link.value for link in links])
            is_shared = any(firing[values == value].sum(axis=0).max() > 1 for value in set(values))
            overriders = self._overriders(links) if is_shared else []
        active = firing.copy()
        for position, others in enumerate(overriders):
            active[position] &= ~firing[others].any(axis=0)
        active |= firing & ~active.any(axis=0)  # overrides that run in a circle cancel
        default = usual if otherwise is None else np.eye(len(usual))
        table = _revised(links, active, usual, default)
        return self._builder.conditional([*parents, *extra, variable], table)

    def _fits(self, parents: Sequence[Variable], rows: int) -> bool:
        return len(parents) < MAX_ARITY and math.prod(self._builder.shape(parents)) <= rows

    def _overriders(self, links: Sequence[Link]) -> list[list[int]]:
        found = self._overrides.among(links)
        for link, others in zip(links, found, strict=True):
            if others:
                winner = brief(links[others[0]].statements[0].term)
                reason = f"overridden by {winner} where both fire"
                self.notes.append(Note(link.statements, reason, in_part=True))
        return found

    def _add_chain(
        self,
        variable: Variable,
        links: Sequence[Link],
        spins: Sequence[Literal],
        overriders: list[list[int]],
        usual: Floats,
        otherwise: Variable,
    ) -> None:
        builder = self._builder
        if len(usual) > 2:
            raise LimitError(
                f"the links into {brief(variable)} need a table past the limit of {_MOST_ROWS:,}"
                " rows; let them conclude a few propositions, and those the OneOf"
            )
        weights = np.clip([weight_of(link.confidence) for link in links], *_WEIGHTS)
        times = np.exp(
            np.arange(np.log(1e-5 / weights.sum()), np.log(25 / weights.min()), _SPACING)
        )
        time, picked = builder.helper("time", len(times) + 1), builder.helper("picked")
        builder.conditional([picked], np.array([1.0, 0.0]))
        for link, weight, spin, others in zip(links, weights, spins, overriders, strict=True):
            beaten: list[Formula] = [negated(spins[other]) for other in others]
            active = builder.spin(Gate(False, (spin, *beaten))) if beaten else spin
            strength = link.strength if link.value else 1 - link.strength
            logs = np.full((len(times) + 1, 2, 2, 2, 2), -np.inf)  # t, y, x, picked before, after
            logs[:, :, 0, [0, 1], [0, 1]] = 0  # the last value of t means that nothing is active
            logs[:-1, :, 1, [0, 1], [0, 1]] = -weight * times[:, None, None]
            logs[:-1, :, 1, 0, 1] = (
                log(weight * np.array([1 - strength, strength])) - weight * times[:, None]
            )
            if bool(active.value) != active.positive:
                logs = logs[:, :, ::-1]
            before, picked = picked, builder.helper("picked")
            builder.factor([time, variable, active.variable, before, picked], logs)
        last = np.zeros((len(times) + 1, 2, 2, 2))  # t, picked, otherwise, y
        last[:-1, 1] = _SPACING * times[:, None, None]
        last[-1, 0] = np.eye(2)
        if otherwise is None:
            builder.conditional([otherwise := builder.helper("otherwise")], usual)
        builder.factor([time, picked, otherwise, variable], log(last))


def _revised(links: Sequence[Link], active: Bools, usual: Floats, default: Floats) -> Floats:
    """Values that no active link speaks of share what remains, in their usual proportions."""
    weights = np.zeros((len(links), len(usual)))
    for row, link in enumerate(links):
        weights[row, link.value] = weight_of(link.confidence)
    rows = active.reshape(len(links), -1).T.astype(float)
    totals = (rows @ weights).reshape(*active.shape[1:], -1)
    sums = rows @ (weights * np.array([link.strength for link in links])[:, None])
    stated = np.divide(sums.reshape(totals.shape), totals, np.zeros_like(totals), where=totals > 0)
    shares = (totals == 0) * (usual + 1e-100)
    shares /= np.maximum(shares.sum(axis=-1, keepdims=True), 1e-300)
    table = stated + shares * np.maximum(1 - stated.sum(axis=-1, keepdims=True), 0)
    total = table.sum(axis=-1, keepdims=True)
    fired = totals.any(axis=-1, keepdims=True) & (total > 0)
    return np.where(fired, table / np.maximum(total, 1e-300), default)
