"""The stages put together: weights for the cells of a chip, and how to read the nodes back."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pln_thrml.arrays import Floats, Ints, log
from pln_thrml.chip.binary import Binary
from pln_thrml.chip.embedding import Cell, embed
from pln_thrml.chip.layout import WIRE, Layout
from pln_thrml.chip.pairwise import pairwise_form
from pln_thrml.chip.specification import Chip
from pln_thrml.graph.factor_graph import FactorGraph, Factors, Table
from pln_thrml.graph.ising import ising_graph


class Lowered(NamedTuple):
    layout: Layout
    """Not yet rounded. The cells of one colour come first, and the bonds are the last edges."""
    bonds: int
    readouts: list[Table]
    """Each node's value, as a function of a few cells."""

    def weights(self, bond_strength: float) -> Floats:
        """The biases and then the couplings."""
        weights = np.concatenate([self.layout.biases, self.layout.couplings])
        weights[len(weights) - self.bonds :] = bond_strength
        return weights

    def with_weights(self, weights: Floats) -> Layout:
        biases, couplings = np.split(weights, [len(self.layout.cells)])
        return replace(self.layout, biases=biases, couplings=couplings)


def lower(binary: Binary, chip: Chip) -> Lowered:
    form = pairwise_form(len(binary.holders), binary.tables, chip.max_weight)
    pairs = tuple((a, b) for a, b in form.edges.tolist())
    bodies, bonds, routes = embedding = embed(len(form.biases), pairs, chip)
    cells = sorted({cell for part in bodies + routes for cell in part}, key=_by_colour)
    index = {cell: number for number, cell in enumerate(cells)}

    biases, holders = np.zeros(len(cells)), np.full(len(cells), WIRE)
    ports = embedding.ports()
    for spin, body in enumerate(bodies):
        shares = np.array([ports[cell] + 1e-9 for cell in body])
        biases[[index[cell] for cell in body]] = form.biases[spin] * shares / shares.sum()
    for node, body in zip(binary.holders, bodies, strict=False):
        holders[[index[cell] for cell in body]] = node

    couplers = [pair for route in routes for pair in pairwise(route)] + bonds
    couplings = [
        weight
        for route, coupling in zip(routes, form.couplings, strict=True)
        for weight in _in_series(coupling, len(route) - 1)
    ]
    layout = Layout(
        chip,
        np.array(cells, int).reshape(-1, 2),
        biases,
        np.array([(index[a], index[b]) for a, b in couplers], int).reshape(-1, 2),
        np.append(couplings, np.zeros(len(bonds))),
        holders,
    )
    readouts = [
        Table([index[bodies[spin][0]] for spin in spins], values)
        for spins, values in binary.readouts
    ]
    return Lowered(layout, len(bonds), readouts)


def _by_colour(cell: Cell) -> tuple[int, Cell]:
    return sum(cell) % 2, cell


def _in_series(coupling: float, count: int) -> list[float]:
    """Couplings along a path act as one whose tanh is the product of theirs."""
    each = np.arctanh(np.tanh(min(abs(coupling), 15)) ** (1 / count))
    return [np.copysign(each, coupling), *[each] * (count - 1)]


def roundings(layout: Layout, means: Floats, chip: Chip, count: int) -> Floats:
    """Ways to round the weights up or down: first to the nearest step, then ever more at random.

    Each bias makes up for the rounding of its couplings, at the neighbours' mean spins.
    """
    rng, spreads = np.random.default_rng(0), np.linspace(0, 0.99, count)[:, None]

    def rounded(weights: Floats) -> Floats:
        nudges = spreads * rng.uniform(-0.5, 0.5, (count, weights.shape[-1]))
        found: Floats = np.round(weights / chip.step + nudges) * chip.step
        return found.clip(-chip.max_weight, chip.max_weight)

    couplings, biases = rounded(layout.couplings), np.tile(layout.biases, (count, 1))
    for own, other in layout.edges.T, layout.edges.T[::-1]:
        np.add.at(biases.T, own, ((layout.couplings - couplings) * means[other]).T)
    return np.hstack([rounded(biases), couplings])


def cell_factors(edges: Ints, weights: Floats, first: int) -> Sequence[Factors]:
    """The Ising model of a batch of biases and couplings, with its spins numbered from `first`."""
    biases, couplings = np.split(weights, [weights.shape[1] - len(edges)], axis=1)
    if not biases.size:
        return []
    factors = ising_graph(biases, *[(edges, couplings)][: len(edges)]).factors
    return [replace(group, nodes=group.nodes + first) for group in factors]


def read_back(readouts: list[Table], values: Ints, spins: int) -> FactorGraph:
    """The nodes, as certain functions of the `spins` that are numbered after them."""
    tables = []
    for node, (inputs, function) in enumerate(readouts):
        picks: Any = function
        scope = [len(values) + spin for spin in inputs]
        tables.append(Table([*scope, node], log(np.eye(values[node])[picks])))
    return FactorGraph(len(values) + spins, Factors.gather(tables, directed=True))
