"""A directed model as a circuit of coins, which runs 64 worlds in each machine word.

All chance is in independent coins: one for each row of a table, and one for each cause of a
fixpoint. Every value of every node is a wire, whose bits say in which worlds the node has it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pln_thrml.arrays import Bools, Floats, Ints, log
from pln_thrml.errors import LimitError
from pln_thrml.graph import FactorGraph, Factors, Table
from pln_thrml.graph.cycles import strong_components
from pln_thrml.graph.elimination import eliminate
from pln_thrml.graph.marginals import renumbered, sizes_of
from pln_thrml.graph.mechanisms import Fixpoint, Following, Mechanism
from pln_thrml.graph.ordering import Width, elimination_order

Bits: TypeAlias = NDArray[np.uint64]
"""`(rows, words)`."""
Gate: TypeAlias = Callable[[Bits, Bits], None]
"""Sets some wires, from the wires and the coins."""

ALL = np.uint64(2**64 - 1)
NEGLIGIBLE = 1e-7
"""A coin this close to certain is taken as certain. No run would be long enough to see it fall."""
_ALWAYS = 0
"""The wire that is true in every world."""
_DIGITS = 16
_WIDTH = Width(neighbours=10, entries=2**15)


class Part(NamedTuple):
    """Gates in the order in which they run, and the coins that they read."""

    gates: list[Gate]
    coins: Ints


@dataclass(frozen=True, eq=False)
class Circuit:
    firsts: Ints
    """The wire of each node's value 0. Those of its other values follow."""
    wires: int
    chances: Floats
    """Of each coin. The first never falls true, and the second always does."""
    evidence: list[Factors]
    """What weighs the worlds: undirected factors, and the tables of clamped nodes."""
    causes: Part
    """What the evidence depends on."""
    rest: Part


class _Coins:
    def __init__(self) -> None:
        self.chances: list[Floats] = [np.array([0.0, 1.0])]
        self.count = 2

    def add(self, chances: Floats) -> Ints:
        coins = (chances > 0.5).astype(np.intp)
        is_open = np.minimum(chances, 1 - chances) > NEGLIGIBLE
        coins[is_open] = self.count + np.arange(is_open.sum())
        self.chances.append(chances[is_open])
        self.count += int(is_open.sum())
        return coins


def as_circuit(graph: FactorGraph, mechanisms: Sequence[Mechanism]) -> Circuit:
    """A node with neither a table nor a mechanism is drawn evenly, and left to the evidence."""
    firsts = 1 + np.cumsum(graph.values) - graph.values
    drawn = {node: number for number, found in enumerate(mechanisms) for node in found.members}
    tables, evidence = _tables_and_evidence(graph, drawn)
    # A mechanism is one more vertex, between its inputs and its members.
    steps = [(graph.size + number, node) for node, number in drawn.items()]
    steps += [(n, graph.size + k) for k, found in enumerate(mechanisms) for n in _inputs(found)]
    for group in tables:
        steps += [(node, scope[-1]) for scope in group.nodes.tolist() for node in scope[:-1]]
    depths, bears = _layers(graph.size + len(mechanisms), steps, evidence)
    coins, parts = _Coins(), []
    for side in True, False:
        start, gates = coins.count, []
        for group in tables:
            children = group.nodes[:, -1]
            for depth in np.unique(depths[children][bears[children] == side]):
                rows = np.flatnonzero((depths[children] == depth) & (bears[children] == side))
                gates.append((depth, _table_gate(group, rows, firsts, coins)))
        for vertex, mechanism in enumerate(mechanisms, graph.size):
            if bears[vertex] == side and isinstance(mechanism, Fixpoint):
                gates.append((depths[vertex], _fixpoint_gate(mechanism, firsts, coins)))
            elif bears[vertex] == side and isinstance(mechanism, Following):
                gates.append((depths[vertex], _following_gate(mechanism, firsts, coins)))
        gates.sort(key=lambda entry: entry[0])
        parts.append(Part([gate for _, gate in gates], np.arange(start, coins.count)))
    wires = 1 + int(graph.values.sum())
    return Circuit(firsts, wires, np.concatenate(coins.chances), evidence, *parts)


def unpacked(bits: Bits) -> NDArray[np.uint8]:
    """A byte for each world."""
    return np.unpackbits(np.ascontiguousarray(bits).view(np.uint8), axis=-1)


def packed(flags: Bools) -> Bits:
    return np.packbits(flags, axis=-1).view(np.uint64)


def values_of(wires: Bits, firsts: Ints, size: int) -> Ints:
    """The value of each of some nodes of one size, in each world."""
    found: Ints = sum(value * unpacked(wires[firsts + value]) for value in range(1, size))  # type: ignore[assignment]
    return found


def _inputs(mechanism: Mechanism) -> set[int]:
    if isinstance(mechanism, Fixpoint):
        return {cause.gate[0] for cause in mechanism.causes if cause.gate}
    settled = sizes_of(mechanism.tables).keys() - mechanism.members
    return settled | set(mechanism.settings.values())


def _tables_and_evidence(
    graph: FactorGraph, drawn: dict[int, int]
) -> tuple[list[Factors], list[Factors]]:
    """A clamped node is simply given its value, unless a mechanism draws it."""
    tables: list[Factors] = []
    evidence = [group for group in graph.factors if not group.directed]
    has_table = np.zeros(graph.size, bool)
    for group in [group for group in graph.factors if group.directed]:
        is_clamped = np.isin(group.nodes[:, -1], list(graph.clamped))
        has_table[group.nodes[~is_clamped, -1]] = True
        for found, rows in (tables, ~is_clamped), (evidence, is_clamped):
            if rows.any():
                found.append(
                    Factors(group.nodes[rows], group.log_tables[:, rows], True, group.shape)
                )
    starts, demands = [], []
    for node in np.flatnonzero(~has_table).tolist():
        size = int(graph.values[node])
        chances = (
            np.eye(size)[graph.clamped[node]] if node in graph.clamped else np.full(size, 1 / size)
        )
        if node not in drawn:
            starts.append(Table([node], log(chances)[None]))
        elif node in graph.clamped:
            demands.append(Table([node], log(chances)[None]))
    return tables + Factors.gather(starts, directed=True), evidence + Factors.gather(demands)


def _layers(size: int, steps: list[tuple[int, int]], evidence: list[Factors]) -> tuple[Ints, Bools]:
    """For each vertex, how many steps lie before it, and whether any evidence lies after it."""
    parents: list[list[int]] = [[] for _ in range(size)]
    for start, end in steps:
        parents[end].append(start)
    order = [vertex for (vertex,) in strong_components(steps)]
    depths, bears = [0] * size, np.zeros(size, bool)
    for vertex in order:
        depths[vertex] = max([depths[parent] + 1 for parent in parents[vertex]], default=0)
    for group in evidence:
        bears[group.nodes] = True
    for vertex in reversed(order):
        if bears[vertex]:
            bears[parents[vertex]] = True
    return np.array(depths), bears


def _table_gate(group: Factors, rows: Ints, firsts: Ints, coins: _Coins) -> Gate:
    """Each value but 0, from the last down, is taken if its coin says so and no later one was."""
    shape, starts = group.shape, firsts[group.nodes[rows]]
    chances = np.exp(group.log_tables[0, rows]).reshape(len(rows), -1, shape[-1])
    tossed = coins.add((chances / np.maximum(chances.cumsum(axis=2), 1e-300))[..., 1:])

    def root(wires: Bits, fallen: Bits) -> None:
        wires[starts[:, 0] + 1] = true = fallen.take(tossed[:, 0, 0], axis=0)
        wires[starts[:, 0]] = ~true

    def gate(wires: Bits, fallen: Bits) -> None:
        row = np.full((len(rows), 1, wires.shape[1]), ALL)
        for parent, size in enumerate(shape[:-1]):
            values = wires[starts[:, parent, None] + np.arange(size)]
            row = (row[:, :, None] & values[:, None]).reshape(len(rows), -1, wires.shape[1])
        left: Bits | np.uint64 = ALL
        for value in range(shape[-1] - 1, 0, -1):
            taken = left & np.bitwise_or.reduce(row & fallen[tossed[..., value - 1]], axis=1)
            wires[starts[:, -1] + value], left = taken, left & ~taken
        wires[starts[:, -1]] = left

    return root if shape == (2,) else gate


def _fixpoint_gate(fixpoint: Fixpoint, firsts: Ints, coins: _Coins) -> Gate:
    """Each round tries only the causes whose body changed in the last."""
    places = {member: place for place, member in enumerate(fixpoint.members)}
    causes, count = sorted(fixpoint.causes, key=lambda cause: places[cause.head]), len(places)
    longest = max([len(cause.body) for cause in causes], default=0)
    bodies = np.full((max(longest, 1), len(causes)), count)  # which is always true
    for column, cause in enumerate(causes):
        bodies[: len(cause.body), column] = [places[member] for member in cause.body]
    heads = np.array([places[cause.head] for cause in causes], np.intp)
    opened = np.array(
        [firsts[c.gate[0]] + c.gate[1] if c.gate else _ALWAYS for c in causes], np.intp
    )
    tossed = coins.add(np.array([cause.chance for cause in causes]))
    seeds, own = np.flatnonzero(bodies[0] == count), firsts[list(fixpoint.members)]

    def gate(wires: Bits, fallen: Bits) -> None:
        acts = fallen.take(tossed, axis=0) & wires.take(opened, axis=0)
        true = np.zeros((count + 1, wires.shape[1]), np.uint64)
        true[count], active = ALL, seeds
        while len(active):
            fired = acts.take(active, axis=0)
            for body in bodies:
                fired &= true.take(body[active], axis=0)
            own_heads = heads[active]
            starts = np.flatnonzero(np.append(True, own_heads[1:] != own_heads[:-1]))
            targets = own_heads[starts]
            gained = np.bitwise_or.reduceat(fired, starts) & ~true[targets]
            true[targets] |= gained
            changed = np.zeros(count + 1, bool)
            changed[targets] = gained.any(axis=1)
            active = np.flatnonzero(changed[bodies].any(axis=0))
        wires[own], wires[own + 1] = ~true[:count], true[:count]

    return gate


def _following_gate(following: Following, firsts: Ints, coins: _Coins) -> Gate:
    """Sums the members out in each world, given what is set there, and draws them in reverse."""
    tables, numbers = renumbered(following.tables)
    sizes, members = sizes_of(tables), set(following.members)
    values = [sizes[number] for number in range(len(sizes))]
    width = Width(_WIDTH.neighbours, _WIDTH.entries + 16 * len(values))
    order = elimination_order(range(len(values)), [t.nodes for t in tables], values, width)
    if len(order) < len(values):
        raise LimitError(f"{following.description} is too dense to draw; state fewer such links")
    separators = {number: sorted(around) for number, around in order.items()}
    tossed = coins.add(np.full((len(values), _DIGITS), 0.5))
    nodes, worth = list(numbers), 0.5 ** np.arange(1, _DIGITS + 1)

    def gate(wires: Bits, fallen: Bits) -> None:
        known = []
        for node, number in numbers.items():
            if (
                source := following.settings.get(node, None if node in members else node)
            ) is not None:
                size = values[number]
                allowed = log(np.vstack([np.eye(size), np.ones(size)]))
                known.append(
                    Table(
                        [number], allowed[values_of(wires, firsts[source], size + (source != node))]
                    )
                )
        conditionals, _ = eliminate([*tables, *known], separators)
        worlds, states = np.arange(64 * wires.shape[1]), dict[int, Ints]()
        for number, table in zip(reversed(separators), reversed(conditionals), strict=True):
            given = [states[other] for other in separators[number]]
            totals = np.moveaxis(table, 1, -1)[worlds % len(table), *given].cumsum(axis=1)
            uniform = worth @ unpacked(fallen[tossed[number]]) + worth[-1] / 2
            states[number] = (totals[:, :-1] < uniform[:, None]).sum(axis=1)
            first = firsts[nodes[number]]
            wires[first : first + values[number]] = packed(
                np.arange(values[number])[:, None] == states[number]
            )

    return gate
