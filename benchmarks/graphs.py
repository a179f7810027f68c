"""The Ising models on which the samplers are compared."""

from dataclasses import dataclass

import numpy as np
import rustworkx as rx


@dataclass(frozen=True)
class Ising:
    biases: np.ndarray
    edges: np.ndarray
    couplings: np.ndarray


def _with_random_weights(graph: rx.PyGraph) -> Ising:
    rng = np.random.default_rng(0)
    edges = np.array(graph.edge_list(), np.int32)
    return Ising(rng.normal(0, 0.2, len(graph)), edges, rng.normal(0, 0.2, len(edges)))


def grid(side: int) -> Ising:
    return _with_random_weights(rx.generators.grid_graph(side, side))


def hubs(size: int) -> Ising:
    """Barabási–Albert, with two edges for each new spin."""
    return _with_random_weights(rx.barabasi_albert_graph(size, 2, seed=0))
