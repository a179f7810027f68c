"""Cells for each spin, and a route of cells for each coupling, found by minorminer.

A route can carry a coupling exactly. A spin spread over several cells is only approximate and
mixes slowly, so each spin is pinned to one cell wherever that leaves room for its routes.
"""

import math
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import product
from typing import NamedTuple, TypeAlias

import rustworkx as rx
from minorminer import find_embedding

from pln_thrml.chip.specification import Chip
from pln_thrml.errors import LimitError

Cell: TypeAlias = tuple[int, int]
Edge: TypeAlias = tuple[int, int]
_Chains: TypeAlias = dict[int, list[Cell]]

MAX_SECONDS = 20
_QUICK = 200
_SPARE_PORTS = 2


class Embedding(NamedTuple):
    bodies: list[list[Cell]]
    """The cells of each spin."""
    bonds: list[tuple[Cell, Cell]]
    """The couplers that hold a spin's cells together."""
    routes: list[list[Cell]]
    """For each edge, a path from a cell of its first spin to a cell of its second."""

    def ports(self) -> Counter[Cell]:
        """How many routes end at each cell."""
        return Counter(cell for route in self.routes for cell in (route[0], route[-1]))


@lru_cache(maxsize=64)
def embed(size: int, edges: tuple[Edge, ...], chip: Chip) -> Embedding:
    """In a small corner of the chip, so that many copies fit.

    Raises:
        LimitError: It does not fit. The message names the size that it needs.
    """
    if size > chip.rows * chip.columns:
        raise _too_small(chip, f"at least {size:,} cells, so {_square(size)} or more")
    side = math.isqrt(4 * (size + len(edges))) + max(map(max, chip.directions()))
    largest = max(chip.rows, chip.columns)
    for window in sorted({min(side, largest), min(2 * side, largest)}):
        lattice = _Lattice(min(window, chip.rows), min(window, chip.columns), chip)
        if found := lattice.embed(size, edges):
            return found
    side = max(side, 3 * largest // 2)
    if (
        size + len(edges) <= _QUICK
        and side <= _QUICK
        and _Lattice(side, side, chip).embed(size, edges)
    ):
        raise _too_small(chip, f"a larger one, and fits on {side}×{side}")
    raise _too_small(
        chip,
        f"an estimated {side}×{side} or more offsets, as no placement was found for its"
        f" {size:,} spins and {len(edges):,} couplings",
    )


def _square(cells: int) -> str:
    side = math.isqrt(cells - 1) + 1
    return f"{side}×{side}"


def _too_small(chip: Chip, need: str) -> LimitError:
    return LimitError(f"this does not fit a chip of {chip.rows}×{chip.columns}: it needs {need}")


class _Lattice:
    def __init__(self, rows: int, columns: int, chip: Chip) -> None:
        self._directions = chip.directions()
        self._cells = list(product(range(rows), range(columns)))
        self._couplers = [
            (cell, other)
            for cell in self._cells
            for other in self._around(cell)
            if cell < other and other[0] < rows and 0 <= other[1] < columns
        ]

    def embed(self, size: int, edges: tuple[Edge, ...]) -> Embedding | None:
        if (chains := self._chains(edges)) is None:
            return None
        found = self._trimmed(chains, edges)
        if found.bonds:
            found = self._pinned(found, edges) or found
        taken = {cell for part in found.bodies + found.routes for cell in part}
        spare = [cell for cell in self._cells if cell not in taken][::-1]
        bodies = found.bodies + [[]] * (size - len(found.bodies))
        if bodies.count([]) > len(spare):
            return None
        return found._replace(bodies=[body or [spare.pop()] for body in bodies])

    def _around(self, cell: Cell) -> list[Cell]:
        return [(cell[0] + down, cell[1] + right) for down, right in self._directions]

    def _chains(self, edges: tuple[Edge, ...], fixed: _Chains | None = None) -> _Chains | None:
        if not edges or not self._couplers:
            return None if edges else {}
        chains: _Chains = find_embedding(
            edges,
            self._couplers,
            fixed_chains=fixed or {},
            random_seed=0,
            tries=2,
            chainlength_patience=2,
            timeout=MAX_SECONDS,
        )
        return chains or None

    def _pinned(self, first: Embedding, edges: tuple[Edge, ...]) -> Embedding | None:
        """Embed again, with each spin at its busiest cell and a free node along each edge."""
        ports = first.ports()
        degrees = Counter(spin for edge in edges for spin in edge)
        fixed = {
            spin: [max(body, key=ports.__getitem__)]
            for spin, body in enumerate(first.bodies)
            if 0 < degrees[spin] <= len(self._directions) - _SPARE_PORTS
        }
        legs: list[list[Edge]] = []
        for middle, (a, b) in enumerate(edges, len(first.bodies)):
            is_direct = a not in fixed or b not in fixed or fixed[b][0] in self._around(fixed[a][0])
            legs.append([(a, b)] if is_direct else [(a, middle), (middle, b)])
        divided = tuple(leg for parts in legs for leg in parts)
        if (chains := self._chains(divided, fixed)) is None:
            return None
        bodies, bonds, pieces = self._trimmed(chains, divided)
        piece = iter(pieces)
        routes = [next(piece) + (next(piece)[1:] if parts[1:] else []) for parts in legs]
        return Embedding(bodies[: len(first.bodies)], bonds, routes)

    def _trimmed(self, chains: _Chains, edges: tuple[Edge, ...]) -> Embedding:
        """Cells of a chain that serve one edge alone become part of that edge's route."""
        routes = [
            next([x, y] for x in chains[a] for y in self._around(x) if y in chains[b])
            for a, b in edges
        ]
        ports: dict[Cell, list[list[Cell]]] = defaultdict(list)
        for route in routes:
            ports[route[0]].append(route)
            ports[route[-1]].append(route)
        bodies: list[list[Cell]] = [[] for _ in range(max(chains, default=-1) + 1)]
        bonds = []
        for spin, chain in chains.items():
            tree = self._spanning_tree(chain)
            while leaf := [n for n in tree.node_indices() if _is_spare(tree, n, ports)][:1]:
                cell, inner = tree[leaf[0]], tree[tree.neighbors(leaf[0])[0]]
                for route in ports.pop(cell):
                    route.insert(0 if route[0] == cell else len(route), inner)
                    ports[inner].append(route)
                tree.remove_node(leaf[0])
            bodies[spin] = tree.nodes()
            bonds += [(tree[a], tree[b]) for a, b in tree.edge_list()]
        return Embedding(bodies, bonds, routes)

    def _spanning_tree(self, chain: list[Cell]) -> "rx.PyGraph[Cell, None]":
        graph: rx.PyGraph[Cell, None] = rx.PyGraph(multigraph=False)
        index = dict(zip(chain, graph.add_nodes_from(chain), strict=True))
        graph.add_edges_from_no_data(
            [(index[a], index[b]) for a in chain for b in self._around(a) if b in index]
        )
        return rx.minimum_spanning_tree(graph)


def _is_spare(
    tree: "rx.PyGraph[Cell, None]", node: int, ports: dict[Cell, list[list[Cell]]]
) -> bool:
    return tree.degree(node) == 1 and len(ports[tree[node]]) <= 1
