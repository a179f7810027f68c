"""The factors of a conclusion: one table if it has few parents, and a chain if it has many."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from pln_thrml.arrays import Floats, log
from pln_thrml.graph.factor_graph import MAX_ARITY
from pln_thrml.joint.builder import Builder
from pln_thrml.joint.chances import Act, Chances, abstention
from pln_thrml.joint.formulas import Formula, Gate, Literal, Variable, negated, variables_of
from pln_thrml.joint.votes import (
    COARSE,
    Decided,
    agree,
    by_rows,
    decide,
    is_full_table,
    parents_of,
    race_times,
)

_PLAIN_ROWS = 2**5
"""A table this small is never split, and a chain is made of such tables."""
_MOST_CONTESTED = 2**13
"""The entries of a table of links that disagree. Past this, their race becomes a chain."""
_MOST_IN_A_CONDITION = 4


def add_conclusion(
    builder: Builder, variable: Variable, acts: Sequence[Act], start: Chances
) -> None:
    """The variable takes the value that the acts decide, or else one drawn from `start`."""
    if not acts:
        return builder.root(variable, start)
    first = acts[0].condition
    is_lone = len(acts) == 1 and not acts[0].silencers
    if (
        is_lone
        and isinstance(first, Literal)
        and builder.shape([first.variable, variable]) == (2, 2)
    ):
        (no, yes), idle = acts[0].chances, abstention(acts[0])
        fired = no + idle * start[0], yes + idle * start[1]
        rows = (*start, *fired) if first.value == first.positive else (*fired, *start)
        return builder.step(first.variable, variable, *rows)
    if is_full_table(acts):  # one that is mostly stated is no larger than its statements
        parents = variables_of(first)
        if len(parents) < MAX_ARITY and math.prod(shape := builder.shape(parents)) <= 4 * len(acts):
            table = _with_start(by_rows(acts, parents, shape), start)
            return builder.conditional([*parents, variable], table)
    is_agreed = agree(acts)
    most = _PLAIN_ROWS if is_agreed else max(_MOST_CONTESTED // len(start), _PLAIN_ROWS)
    if _fits(builder, acts, most):
        return _add_table(builder, variable, acts, start)
    acts = [simplified(builder, act) for act in acts]
    if is_agreed:
        return _add_chain(builder, variable, acts, start)
    acts = [act._replace(condition=builder.spin(act.condition)) for act in acts]
    if _fits(builder, acts, most):
        return _add_table(builder, variable, acts, start)
    return _add_race(builder, variable, acts, start)


def simplified(builder: Builder, act: Act) -> Act:
    """The same act with no silencers, and with a condition on few variables."""
    condition = act.condition
    if len(variables_of(condition)) > _MOST_IN_A_CONDITION:
        condition = builder.spin(condition)
    return unsilenced(builder, act._replace(condition=condition))


def unsilenced(builder: Builder, act: Act) -> Act:
    """The same act, whose condition includes a new spin for not being silenced."""
    if not act.silencers:
        return act
    causes = [Act(condition, (0.0, chance), 1.0, (), ()) for condition, chance in act.silencers]
    add_conclusion(builder, silenced := builder.helper("silenced"), causes, (1.0, 0.0))
    condition = Gate(False, (act.condition, negated(Literal(silenced))))
    return act._replace(condition=condition, silencers=())


def _fits(builder: Builder, acts: Sequence[Act], rows: int) -> bool:
    parents = parents_of(acts)
    return len(parents) < MAX_ARITY and math.prod(builder.shape(parents)) <= rows


def _add_table(
    builder: Builder,
    variable: Variable,
    acts: Sequence[Act],
    start: Chances | None,
    earlier: Variable | None = None,
) -> None:
    """With no `start`, the variable copies an `earlier` one where no link acts."""
    parents = parents_of(acts)
    places = {parent: place for place, parent in enumerate(parents)}

    def local(formula: Formula) -> Formula:
        if isinstance(formula, Literal):
            name = places[formula.variable]
            is_many = builder.sizes[builder.nodes[formula.variable]] > 2
            return Literal(("OneOf", name) if is_many else name, *formula[1:])
        return Gate(formula.is_or, tuple(map(local, formula.parts)))

    nameless = [
        Act(
            local(a.condition),
            a.chances,
            a.votes,
            tuple([(local(f), p) for f, p in a.silencers]),
            (),
        )
        for a in acts
    ]
    table = _table(tuple(nameless), builder.shape(parents), start)
    builder.conditional([*parents, *([] if earlier is None else [earlier]), variable], table)


@lru_cache(maxsize=1024)
def _table(acts: tuple[Act, ...], shape: tuple[int, ...], start: Chances | None) -> Floats:
    """The instances of a rule differ only in their names, so they share their tables."""
    parents = [("OneOf", place) if size > 2 else place for place, size in enumerate(shape)]
    return _with_start(decide(acts, parents, shape), start)


def _with_start(decided: Decided, start: Chances | None) -> Floats:
    values, idle = decided
    if start:
        table: Floats = values + idle[..., None] * start
    else:
        table = values[..., None, :] + idle[..., None, None] * np.eye(values.shape[-1])
    table /= table.sum(axis=-1, keepdims=True)
    return table


def _add_chain(builder: Builder, variable: Variable, acts: Sequence[Act], start: Chances) -> None:
    """Links that agree can act a few at a time, each few on what those before them left."""
    *first, last = _batches(builder, acts)
    earlier = None
    for batch in first:
        so_far = builder.helper("so-far", len(start))
        _add_table(builder, so_far, batch, None if earlier else start, earlier)
        earlier = so_far
    _add_table(builder, variable, last, None if earlier else start, earlier)


def _batches(builder: Builder, acts: Sequence[Act]) -> Iterator[list[Act]]:
    batch: list[Act] = []
    parents: set[Variable] = set()
    for act in acts:
        own = variables_of(act.condition)
        if math.prod(builder.shape(own)) > _PLAIN_ROWS:
            act = act._replace(condition=builder.spin(act.condition))
            own = variables_of(act.condition)
        if batch and 2 * math.prod(builder.shape([*parents.union(own)])) > _PLAIN_ROWS:
            yield batch
            batch, parents = [], set()
        batch.append(act)
        parents.update(own)
    yield batch


def _add_race(builder: Builder, variable: Variable, acts: Sequence[Act], start: Chances) -> None:
    """Given the winning time and value, the race of `votes.py` is a chain along the links.

    A spin for each link says whether the winner has been picked yet. The last value of the time
    means that no link acts.
    """
    times, size = race_times([act.votes for act in acts], COARSE), len(start)
    time, picked = builder.helper("time", len(times) + 1), builder.helper("picked")
    builder.root(picked, (1.0, 0.0))
    laps: dict[object, Floats] = {}
    for act in acts:
        fires = builder.spin(act.condition)
        if (key := (act.chances, act.votes)) not in laps:
            laps[key] = _lap(act, times)
        logs = laps[key] if fires.value == fires.positive else laps[key][:, :, ::-1]
        before, picked = picked, builder.helper("picked")
        builder.factor([time, variable, fires.variable, before, picked], logs)
    finish = np.zeros((len(times) + 1, 2, size))
    finish[:-1, 1], finish[-1, 0] = COARSE * times[:, None], start
    builder.factor([time, picked, variable], log(finish))


def _lap(act: Act, times: Floats) -> Floats:
    """One link's factor, on the time, the value, its firing, and the spins before and after."""
    late = np.append(np.exp(-act.votes * times), 0.0)
    table = np.zeros((len(late), len(act.chances), 2, 2, 2))
    table[:, :, 0] = np.eye(2)
    table[:, :, 1] = (abstention(act) + sum(act.chances) * late)[:, None, None, None] * np.eye(2)
    table[:, :, 1, 0, 1] = act.votes * np.outer(late, act.chances)
    logs: Floats = log(table)
    return logs
