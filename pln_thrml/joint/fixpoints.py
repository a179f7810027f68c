"""The factors of a cycle, whose true members are those that a chain of causes makes true.

A small cycle becomes directed tables, by following its derivation round by round. A large one is
left as a list of causes, which are simple to simulate.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from pln_thrml.arrays import Floats, Ints
from pln_thrml.errors import LimitError
from pln_thrml.graph.factor_graph import MAX_ARITY
from pln_thrml.graph.mechanisms import Cause, Fixpoint
from pln_thrml.joint.builder import Builder
from pln_thrml.joint.chances import Act, Chances, abstention
from pln_thrml.joint.conclusions import add_conclusion, simplified, unsilenced
from pln_thrml.joint.formulas import Formula, Gate, Literal, Variable, conjuncts, gate, variables_of
from pln_thrml.joint.votes import COARSE, decide, liveness, parents_of, race
from pln_thrml.knowledge.terms import brief

MAX_TABULATED = 2**22
"""The work of tabulating a cycle: 4 to the number of members, times the states of its inputs."""
MAX_OPPOSED = 2**12
"""In a larger cycle, the states of the outside links into a member that one can make false."""

Member = tuple[Sequence[Act], Chances]
"""The acts on a member, and its chances when none acts."""


def add_cycle(builder: Builder, members: Mapping[Variable, Member]) -> None:
    if not _is_small(builder, members):
        members = {v: _summed_up(builder, member, members) for v, member in members.items()}
    if _is_small(builder, members):
        _add_tables(builder, members)
    else:
        builder.mechanisms.append(_as_causes(builder, members))


def _inputs(members: Mapping[Variable, Member]) -> list[Variable]:
    acts = [act for found, _ in members.values() for act in found]
    return [parent for parent in parents_of(acts) if parent not in members]


def _is_small(builder: Builder, members: Mapping[Variable, Member]) -> bool:
    if len(members) > MAX_ARITY or len(members) + len(inputs := _inputs(members)) > MAX_ARITY:
        return False
    return bool(4 ** len(members) * math.prod(builder.shape(inputs)) <= MAX_TABULATED)


def _split(acts: Sequence[Act], members: Mapping[Variable, Member]) -> tuple[list[Act], list[Act]]:
    """The acts from outside the cycle, and those from inside."""
    sides: tuple[list[Act], list[Act]] = [], []
    for act in acts:
        sides[any(parent in members for parent in variables_of(act.condition))].append(act)
    return sides


def _summed_up(builder: Builder, member: Member, members: Mapping[Variable, Member]) -> Member:
    """Many causes from outside become one spin, unless any of them can vote against."""
    acts, start = member
    outside, inside = _split(acts, members)
    if len(parents_of(outside)) < 2 or any(act.chances[0] for act in outside):
        return member
    add_conclusion(builder, started := builder.helper("started"), outside, start)
    return [Act(Literal(started), (0.0, 1.0), 1.0, (), ()), *inside], (1.0, 0.0)


def _add_tables(builder: Builder, members: Mapping[Variable, Member]) -> None:
    """Each member given the inputs and the members before it."""
    names, inputs = list(members), _inputs(members)
    scope = [*names, *inputs]
    shape = builder.shape(scope)
    rules = []
    for acts, start in members.values():
        parents = [variable for variable in scope if variable in set(parents_of(acts))]
        values, idle = decide(acts, parents, builder.shape(parents)) if acts else (0.0, np.ones(()))
        table = values + idle[..., None] * np.array(start)
        spread = [size if v in parents else 1 for v, size in zip(scope, shape, strict=True)]
        rules.append(np.broadcast_to(table.reshape(*spread, 2), (*shape, 2)))
    joint = least_fixpoint(np.array(rules).reshape(len(names), 2 ** len(names), -1, 2))
    joint = joint.T.reshape(*shape[len(names) :], *shape[: len(names)])
    for count in range(len(names), 0, -1):
        earlier = joint.sum(axis=-1, keepdims=True)
        table = np.where(earlier > 0, joint / np.maximum(earlier, 1e-300), (1.0, 0.0))
        builder.conditional([*inputs, *names[:count]], table)
        joint = earlier[..., 0]


def least_fixpoint(rules: Floats) -> Floats:
    """P(exactly this set is true | inputs), by the set and then by the state of the inputs.

    `rules[x, set, inputs]` holds the chances that x is false and true while that set is true.
    Member x has a uniform threshold, and turns true in the first round in which its chance
    exceeds that. So it joins after the round from set A to set B with the weight f(B) − f(A).
    All terms are positive, and so an impossible set gets exactly 0.
    """
    count, sets, states, _ = rules.shape
    bits = 1 << np.arange(count)[::-1]
    never = np.broadcast_to((1.0, 0.0), (count, 1, states, 2))
    rules = np.concatenate([rules, never], axis=1)  # the set before the first round comes last
    arrivals: list[list[tuple[int, Floats]]] = [[] for _ in range(sets)]
    arrivals[0].append((sets, np.ones(states)))
    joint = np.zeros((sets, states))
    for current, found in enumerate(arrivals):
        if not found:
            continue
        before, weights = [s for s, _ in found], np.array([weight for _, weight in found])
        false = np.flatnonzero(current & bits == 0)
        joint[current] = weights.sum(axis=0) * rules[false, current, :, 0].prod(axis=0)
        grown: Ints = np.array([current])
        weights = weights[None]
        for member in false:
            now, then = rules[member, current], rules[member, before]
            gain = np.where(now[:, 1] < 0.5, now[:, 1] - then[..., 1], then[..., 0] - now[:, 0])
            if (gain := np.where(gain > 1e-14 * now.min(axis=1), gain, 0.0)).any():
                grown = np.concatenate([grown, grown | bits[member]])
                weights = np.concatenate([weights, weights * gain])
        for later, weight in zip(grown[1:].tolist(), weights[1:].sum(axis=1), strict=True):
            arrivals[later].append((current, weight))
        found.clear()
    return joint


def _as_causes(builder: Builder, members: Mapping[Variable, Member]) -> Fixpoint:
    nodes = [builder.nodes[member] for member in members]
    causes: list[Cause] = []

    def add(head: int, condition: Formula, chance: float) -> None:
        body, outside = [], []
        for part in _opened(condition):
            if not any(variable in members for variable in variables_of(part)):
                outside.append(part)
            elif isinstance(part, Literal):
                body.append(builder.nodes[part.variable])
            else:
                nodes.append(either := builder.nodes[builder.helper("either")])
                body.append(either)
                for option in part.parts:
                    add(either, option, 1.0)
        opened = builder.outcome(gate(False, outside)) if outside else None
        causes.append(Cause(head, tuple(body), opened, chance))

    for variable, (acts, start) in members.items():
        head = builder.nodes[variable]
        outside, inside = _split(acts, members)
        inside = [unsilenced(builder, act) for act in inside]
        if not any(act.chances[0] for act in outside):
            causes.append(Cause(head, (), None, start[1]))
            for act in *[unsilenced(builder, act) for act in outside], *inside:
                add(head, act.condition, act.chances[1])
            continue
        verdict, times = _outside_race(builder, variable, outside, inside, start)
        add(head, Literal(verdict, 0), 1.0)
        for act in inside:
            overtakes = [1.0, *(-np.expm1(-act.votes * times)).tolist()]
            for value, share in enumerate(overtakes, 1):
                add(
                    head,
                    Gate(False, (act.condition, Literal(verdict, value))),
                    act.chances[1] * share,
                )
    name = f"the cycle of {len(members):,} propositions through {brief(next(iter(members)))}"
    return Fixpoint(tuple(nodes), tuple([cause for cause in causes if cause.chance]), name)


def _opened(formula: Formula) -> Iterator[Formula]:
    """The conjuncts, also of conjunctions that `gate` has not flattened."""
    for part in conjuncts(formula):
        if isinstance(part, Gate) and not part.is_or:
            yield from _opened(part)
        else:
            yield part


def _outside_race(
    builder: Builder, member: Variable, outside: list[Act], inside: list[Act], start: Chances
) -> tuple[Variable, Floats]:
    """A node for what the links from outside decide: true, nothing, or false at each time.

    A cause inside the cycle then has to be quicker than that time.
    """
    if math.prod(builder.shape(parents_of(outside))) > MAX_OPPOSED:
        outside = [simplified(builder, act) for act in outside]
        outside = [act._replace(condition=builder.spin(act.condition)) for act in outside]
    parents = parents_of(outside)
    if math.prod(shape := builder.shape(parents)) > MAX_OPPOSED:
        raise LimitError(
            f"{brief(member)} lies on a large cycle, and the links for and against it from outside"
            f" pass the limit of {MAX_OPPOSED:,} states; let them conclude something outside it"
        )
    live = liveness(outside, parents, shape)
    times, wins = race(outside, live, COARSE, [act.votes for act in inside])
    idle = (1 - live + live * np.array([abstention(act) for act in outside])).prod(axis=1)
    table = np.column_stack(
        [wins[..., 1].sum(axis=1) + idle * start[1], idle * start[0], wins[..., 0]]
    )
    verdict = builder.helper("verdict", table.shape[1])
    builder.conditional(
        [*parents, verdict], (table / table.sum(axis=1)[:, None]).reshape(*shape, -1)
    )
    return verdict, times
