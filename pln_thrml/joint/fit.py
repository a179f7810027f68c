"""The fourth stage: a bias for each observed fact, so that it reads back.

Facts are fitted in causal order, a level at a time. A level needs only its own causes, and what
no later level needs is summed out as soon as it is passed. So a long narrow graph is fitted in
time linear in its size, however many levels it has.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pln_thrml.arrays import Floats
from pln_thrml.errors import ConvergenceError, ImpossibleError
from pln_thrml.graph import FactorGraph, Factors, Table
from pln_thrml.graph.fitting import ROUGHEST, Event, Fit, Measure, Moments, Targets, fit
from pln_thrml.graph.marginals import needed_tables, renumbered, sizes_of, sum_out
from pln_thrml.graph.ordering import Width
from pln_thrml.joint.methods import FIT_SHARE, estimator, on_the_cpu, tolerance_of
from pln_thrml.joint.orient import Observation
from pln_thrml.joint.reading import SLACK
from pln_thrml.joint.tabulate import Tabulated
from pln_thrml.sampling.moments import by_enumeration, by_marginals
from pln_thrml.settings import Settings

_CHEAP = Width(neighbours=8, entries=2**26)
_MOST_ENUMERATED = 2**18


class Held(NamedTuple):
    """The probability of an observation before its own level was fitted, and after."""

    observation: Observation
    before: float
    after: float


@dataclass(frozen=True)
class Fitted:
    graph: FactorGraph
    """The whole model, with its subjects clamped."""
    held: Sequence[Held]
    error: float
    """The standard error that sampled moments leave."""


def fit_facts(
    tabulated: Tabulated, levels: Sequence[Sequence[Observation]], settings: Settings
) -> Fitted:
    graph = tabulated.graph
    if not levels:
        return Fitted(graph, (), 0.0)
    events = [[_event(tabulated, observation) for observation in level] for level in levels]
    estimate = estimator(on_the_cpu(settings), tabulated.mechanisms)
    biases: list[Table] = []
    held: list[Held] = []
    error = 0.0
    frontiers = None if tabulated.mechanisms else _frontiers(graph, events, biases)
    for level, all_events in zip(levels, events, strict=True):
        free = [
            place for place, event in enumerate(all_events) if event.nodes[0] not in graph.clamped
        ]
        own = [all_events[place] for place in free]
        if frontiers:
            measure = _measure(next(frontiers), own, settings)
        else:
            measure = by_marginals(_biased(graph, biases), own, estimate)
        if own:
            observations, before = (
                [level[place] for place in free],
                measure(np.zeros(len(own)), ROUGHEST),
            )
            if tabulated.mechanisms:
                _refuse_the_unseen(measure, observations, before, settings)
            found = _fit_level(measure, observations, before, settings)
            weights = zip(own, found.weights.tolist(), strict=True)
            biases += [event.table(weight) for event, weight in weights if weight]
            held += map(Held, observations, before.inside.tolist(), found.reached.tolist())
            error = max(error, found.error)
    return Fitted(_biased(graph, biases), held, error)


def _biased(graph: FactorGraph, biases: Sequence[Table]) -> FactorGraph:
    return replace(graph, factors=[*graph.factors, *Factors.gather(biases)])


def _event(tabulated: Tabulated, observation: Observation) -> Event:
    node, value = tabulated.outcome(observation.formula)
    return Event((node,), np.arange(tabulated.graph.values[node]) == value)


def _fit_level(
    measure: Measure, level: Sequence[Observation], before: Moments, settings: Settings
) -> Fit:
    strengths = np.array([observation.claim.strength for observation in level])
    pulls = np.array([observation.pull for observation in level])
    # A fact of strength 1 ends with a weight of at least its pull, and seldom needs more.
    start = pulls * ((strengths == 1) * 1.0 - (strengths == 0))
    if not before.stderr:  # no weight moves what is impossible
        is_fixed = (before.inside == 0) | (before.outside == 0)
        is_certain = np.array([observation.claim.confidence == 1 for observation in level])
        if (is_fixed & is_certain & (np.abs(strengths - before.inside) > SLACK)).any():
            raise ImpossibleError("a fact of confidence 1 is impossible")
        strengths[is_fixed], start[is_fixed] = before.inside[is_fixed], 0.0
    targets = Targets(strengths, pulls, np.ones(len(level)))

    def measure_anew(weights: Floats, tolerance: float) -> Moments:
        is_known = not weights.any() and before.stderr <= tolerance
        return before if is_known else measure(weights, tolerance)

    return fit(measure_anew, targets, start, FIT_SHARE * tolerance_of(settings))


def _refuse_the_unseen(
    measure: Measure, level: Sequence[Observation], before: Moments, settings: Settings
) -> None:
    """A simulation cannot be tilted toward worlds that it never draws."""
    if not (before.inside * before.outside).all():
        before = measure(np.zeros(len(level)), FIT_SHARE * tolerance_of(settings))
    for (_, claim, _), held in zip(level, before.inside.tolist(), strict=True):
        if held in (0, 1) and abs(claim.strength - held) > SLACK:
            raise ConvergenceError(
                f"{claim.source[0]} is too unlikely to fit, in a model that has to be simulated;"
                " state a cause or a base rate that allows it"
            )


def _measure(tables: list[Table], events: Sequence[Event], settings: Settings) -> Measure:
    tables = sum_out(tables, {event.nodes[0] for event in events}, _CHEAP) if tables else []
    tables, numbers = renumbered([*tables, *[event.table(0.0) for event in events]])
    events = [Event((numbers[event.nodes[0]],), event.holds) for event in events]
    if events and math.prod(sizes_of(tables).values()) * len(events) <= _MOST_ENUMERATED:
        return by_enumeration(tables, events)
    graph = FactorGraph(len(numbers), Factors.gather(tables))
    return by_marginals(graph, events, estimator(on_the_cpu(settings)))


def _frontiers(
    graph: FactorGraph, events: Sequence[Sequence[Event]], biases: list[Table]
) -> Iterator[list[Table]]:
    """For each level, tables that give its nodes their distribution under the `biases` so far."""
    needed = list(needed_tables(graph, [[event.nodes[0] for event in level] for level in events]))
    last_use: dict[int, int] = {}
    for number, (tables, level) in enumerate(zip(needed, events, strict=True)):
        for scope in *[table.nodes for table in tables], *[event.nodes for event in level]:
            last_use |= dict.fromkeys(scope, number)
    frontier: list[Table] = []
    included = 0
    for number, (tables, level) in enumerate(zip(needed, events, strict=True)):
        frontier += [*tables, *biases[included:]]
        included = len(biases)
        kept = {node for node in sizes_of(frontier) if last_use[node] > number}
        if kept:
            frontier = sum_out(frontier, kept | {event.nodes[0] for event in level}, _CHEAP)
        yield frontier
