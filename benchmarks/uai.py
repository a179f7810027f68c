"""Models of the UAI 2014 inference competition, with their evidence and exact marginals."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pln_thrml.arrays import log
from pln_thrml.graph import FactorGraph, Factors, Table
from pln_thrml.sampling import Request


@dataclass(frozen=True)
class Model:
    graph: FactorGraph
    request: Request
    """For every value of every node."""
    truth: np.ndarray


def read_model(path: Path) -> Model:
    """From a `.uai` file, and the `.uai.evid` and `.uai.MAR` files beside it."""
    (sizes,), rest = _counted_lists(path.read_text().split()[1:], 1)
    sizes = sizes.astype(int)
    lists, _ = _counted_lists(rest[1:], 2 * int(rest[0]))
    scopes, potentials = lists[: len(lists) // 2], lists[len(lists) // 2 :]
    tables = []
    for scope, potential in zip(scopes, potentials, strict=True):
        nodes = [node for node in scope.astype(int).tolist() if sizes[node] > 1]
        if nodes:
            tables.append(Table(nodes, log(potential).reshape(1, *sizes[nodes])))

    observed = list(map(int, Path(f"{path}.evid").read_text().split()))
    pairs = observed[1:] if len(observed) % 2 else observed[2:]  # some start with a count of cases
    clamped = dict(zip(pairs[::2], pairs[1::2], strict=True))
    clamped |= dict.fromkeys(np.flatnonzero(sizes == 1).tolist(), 0)
    marginals, _ = _counted_lists(Path(f"{path}.MAR").read_text().split()[2:], len(sizes))
    nodes, values = np.nonzero(np.arange(sizes.max()) < sizes[:, None])
    graph = FactorGraph(len(sizes), Factors.gather(tables), clamped)
    return Model(graph, Request(nodes, values=values), np.concatenate(marginals))


def _counted_lists(words: list[str], count: int) -> tuple[list[np.ndarray], list[str]]:
    """Lists that each start with their length, and the words after them."""
    left = iter(words)
    lists = [np.array([*itertools.islice(left, int(next(left)))], float) for _ in range(count)]
    return lists, list(left)
