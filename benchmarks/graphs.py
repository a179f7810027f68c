"""The models on which the samplers are compared."""

from dataclasses import dataclass

import numpy as np
import rustworkx as rx

from pln_thrml.graph import FactorGraph, Factors, Table, ising_graph


@dataclass(frozen=True)
class Ising:
    biases: np.ndarray
    edges: np.ndarray
    couplings: np.ndarray

    def graph(self) -> FactorGraph:
        return ising_graph(self.biases, (self.edges, self.couplings))


def _with_random_weights(graph: rx.PyGraph, spread: float = 0.2) -> Ising:
    rng = np.random.default_rng(0)
    edges = np.array(graph.edge_list(), np.int32)
    return Ising(rng.normal(0, 0.2, len(graph)), edges, rng.normal(0, spread, len(edges)))


def grid(side: int, spread: float = 0.2) -> Ising:
    return _with_random_weights(rx.generators.grid_graph(side, side), spread)


def hubs(size: int) -> Ising:
    """Barabási–Albert, with two edges for each new spin."""
    return _with_random_weights(rx.barabasi_albert_graph(size, 2, seed=0))


def spin_glass(side: int, seed: int) -> Ising:
    """A grid with couplings up to ±6, and biases up to ±1."""
    rng, edges = np.random.default_rng(seed), grid(side).edges
    return Ising(rng.uniform(-1, 1, side**2), edges, rng.uniform(-6, 6, len(edges)))


def mixed_grid(side: int) -> FactorGraph:
    """Half of the nodes, at random, have three values."""
    rng = np.random.default_rng(0)
    values = rng.choice([2, 3], side * side)
    scopes = [[node] for node in range(side * side)]
    scopes += [sorted(edge, key=values.__getitem__) for edge in grid(side).edges.tolist()]
    tables = [Table(scope, rng.normal(0, 0.4, (1, *values[scope]))) for scope in scopes]
    return FactorGraph(side * side, Factors.gather(tables))
