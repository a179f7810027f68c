"""Fitting a block of symmetric links: the distribution of most entropy that honours them.

A block is fitted once, whatever is asked, and the fit lasts as long as the block does.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pln_thrml.arrays import Floats, log, normalised
from pln_thrml.errors import LimitError
from pln_thrml.graph import FactorGraph, Factors, Table
from pln_thrml.graph.elimination import combine
from pln_thrml.graph.fitting import Event, Measure, Targets, fit
from pln_thrml.graph.ordering import Width, elimination_order
from pln_thrml.joint.chances import weight
from pln_thrml.joint.methods import FIT_SHARE, exactly, sampling_of, tolerance_of
from pln_thrml.joint.pairs import Overlap, base_rates, closed_form, overlaps
from pln_thrml.joint.program import Block
from pln_thrml.joint.symmetry import MAX_BLOCK
from pln_thrml.knowledge.terms import brief
from pln_thrml.sampling.moments import by_enumeration, by_marginals, by_pairwise_chains
from pln_thrml.settings import Settings

LINK_PULL = 1e6
"""Times its weight: so strong that a link only gives way to links that contradict it."""
_MOST_PULL = 1e8
"""Weights grow as large as pulls do, and larger ones would lose their digits."""
_RATE_PULL = 1e12
_FEW_STATES = 2**13
_MOST_ENUMERATED = 2**24
_NARROW = Width(neighbours=12, entries=2**16)


class Coupling(NamedTuple):
    """The distribution of a block's members, which are numbered by their places in it."""

    rates: list[Floats]
    tables: list[Table]
    """Logarithms, whose sum is that of the distribution."""
    forbidden: list[Table]
    """The states that links of strength 0 or 1 rule out, and `tables` only make very rare."""
    strengths: list[float]
    """What each link reads back as."""
    error: float = 0.0
    """The standard error of a sampled fit."""


_fitted: WeakKeyDictionary[Block, tuple[object, Coupling]] = WeakKeyDictionary()


def couple(block: Block, settings: Settings) -> Coupling:
    """Raises `LimitError` if the block is too wide for the back end, or too large to sample."""
    sampling = sampling_of(settings)
    used, coupling = _fitted.get(block, (None, None))
    if coupling is None or (coupling.error and used != sampling):
        coupling = _couple(block, settings)
        _fitted[block] = sampling, coupling
    return coupling


def _couple(block: Block, settings: Settings) -> Coupling:
    rates = base_rates(block)
    stated = overlaps(block, rates)
    if (joint := closed_form(rates, stated)) is not None:
        strengths = [
            overlap.both / overlap.condition if overlap.condition else tie.strength
            for overlap, tie in zip(stated, block.ties, strict=True)
        ]
        return Coupling(rates, [Table([0, 1], log(joint)[None])], [], strengths)
    weights = np.array([weight(tie.confidence) for tie in block.ties])
    pulls = weights * min(LINK_PULL, _MOST_PULL / weights.max())
    rows = [*map(_link_row, stated, pulls.tolist()), *_rate_rows(rates)]
    events = [row.event for row in rows]
    *targets, start = np.array([row[1:] for row in rows]).T
    measure = _measure(block, events, settings)
    found = fit(measure, Targets(*targets), start, FIT_SHARE * tolerance_of(settings))
    strengths, forbidden = [], []
    for row, overlap, tie, reached in zip(rows, stated, block.ties, found.reached, strict=False):
        # The event is that both ends hold, or else that the first holds without the second.
        surplus = (reached - row.strength * row.scale) * (-1 if _is_likely(overlap) else 1)
        both = overlap.both + (surplus if abs(surplus) > 4 * found.error else 0.0)
        strengths.append(float(both / overlap.condition) if overlap.condition else tie.strength)
        if not row.strength and reached < 1e-12:
            forbidden.append(row.event.table(-math.inf))
    tables = _by_scope([e.table(w) for e, w in zip(events, found.weights, strict=True)])
    if len(rates) == 2:
        logs = combine([*tables, *forbidden], [0, 1])
        tables, forbidden = [Table([0, 1], log(normalised(np.exp(logs - logs.max()))))], []
    return Coupling(rates, tables, forbidden, strengths, found.error)


class _Row(NamedTuple):
    event: Event
    strength: float
    pull: float
    scale: float
    start: float


def _is_likely(overlap: Overlap) -> bool:
    return not overlap.is_mutual and overlap.both > overlap.condition / 2


def _link_row(overlap: Overlap, pull: float) -> _Row:
    """The rarer half of the antecedent is the event, as a probability near 0 keeps its digits."""
    first, second, share = overlap.first, overlap.second, overlap.both
    if _is_likely(overlap):
        second, share = ~second, overlap.condition - overlap.both
    scale = max(overlap.condition, 1e-300)
    strength = min(share / scale, 1.0) if share > 1e-12 * scale else 0.0
    return _Row(
        Event(overlap.ends, np.outer(first, second)), strength, pull, scale, -pull * (not strength)
    )


def _rate_rows(rates: Sequence[Floats]) -> list[_Row]:
    """Each value but the commonest, starting as if the members were independent."""
    return [
        _Row(
            Event((place,), np.arange(len(rate)) == value),
            share,
            _RATE_PULL,
            1.0,
            math.log(share / rate.max()) if share else -_RATE_PULL,
        )
        for place, rate in enumerate(rates)
        for value, share in enumerate(rate.tolist())
        if value != rate.argmax()
    ]


def _measure(block: Block, events: Sequence[Event], settings: Settings) -> Measure:
    sizes = block.sizes
    flat = [Table([place], np.zeros((1, size))) for place, size in enumerate(sizes)]
    states = math.prod(sizes)
    if states > _FEW_STATES:
        order = elimination_order(range(len(sizes)), [e.nodes for e in events], sizes, _NARROW)
        if len(order) == len(sizes) > 2:
            graph = FactorGraph(len(sizes), Factors.gather(flat))
            return by_marginals(graph, events, exactly, with_covariance=len(events) <= MAX_BLOCK)
    if states * len(events) <= _MOST_ENUMERATED:
        return by_enumeration(flat, events)
    name = f"the symmetric links around {brief(block.members[0])}"
    if settings.backend == "exact":
        raise LimitError(f"{name} are too dense to fit exactly; use the auto back end")
    if len(events) > 2 * MAX_BLOCK:
        raise LimitError(
            f"{name} state {len(events):,} numbers, too equal in merit to be thinned, and the"
            f" limit is {2 * MAX_BLOCK:,}; remove some links or base rates"
        )
    return by_pairwise_chains(sizes, events, settings.seed)


def _by_scope(tables: Sequence[Table]) -> list[Table]:
    groups: dict[tuple[int, ...], list[Table]] = {}
    for table in tables:
        groups.setdefault(tuple(sorted(table.nodes)), []).append(table)
    return [Table(list(scope), combine(group, scope)) for scope, group in groups.items()]
