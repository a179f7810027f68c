"""Random Bayesian networks, as statements and for each peer."""

import itertools
from dataclasses import dataclass

import numpy as np

from benchmarks.knowledge_bases import fact, link, text
from pln_thrml.arrays import log
from pln_thrml.graph import Factors, Table


@dataclass(frozen=True)
class Network:
    parents: list[list[int]]
    tables: list[np.ndarray]
    """P(true) for each row, with the first parent as the highest bit."""

    def statements(self) -> str:
        lines = []
        for node, (parents, table) in enumerate(zip(self.parents, self.tables, strict=True)):
            for row, p in zip(itertools.product([0, 1], repeat=len(parents)), table, strict=True):
                parts = [
                    f"x{a}" if on else f"(Not x{a})" for a, on in zip(parents, row, strict=True)
                ]
                condition = f"(And {' '.join(parts)})"
                lines.append(
                    link(condition, f"x{node}", "Implication", p) if row else fact(f"x{node}", p)
                )
        return text(lines)

    def factors(self) -> list[Factors]:
        tables = []
        for node, (parents, true) in enumerate(zip(self.parents, self.tables, strict=True)):
            logs = log(np.stack([1 - true, true], axis=1))
            tables.append(Table([*parents, node], logs.reshape(1, *[2] * len(parents), 2)))
        return Factors.gather(tables, directed=True)

    def draw(self, samples: int, rng: np.random.Generator) -> np.ndarray:
        """Forward sampling in vectorised NumPy."""
        states = np.empty((len(self.tables), samples), np.uint8)
        for node, (parents, table) in enumerate(zip(self.parents, self.tables, strict=True)):
            row = np.zeros(samples, np.uint8)
            for parent in parents:
                row = row + row + states[parent]
            states[node] = rng.random(samples, np.float32) < table.astype(np.float32).take(row)
        return states

    def evidence(self, count: int, seed: int = 0) -> dict[int, int]:
        rng = np.random.default_rng(seed)
        state = self.draw(1, rng)[:, 0]
        return {
            int(node): int(state[node]) for node in rng.choice(len(state), count, replace=False)
        }


def givens(evidence: dict[int, int]) -> list[str]:
    return [f"x{node}" if value else f"(Not x{node})" for node, value in evidence.items()]


def random_network(
    size: int, most_parents: int = 3, certain: float = 0.0, seed: int = 0
) -> Network:
    """Parents come from anywhere earlier, so a large one is far too wide for exact inference."""
    rng = np.random.default_rng(seed)
    parents = [
        sorted(
            rng.choice(node, min(node, rng.integers(1, most_parents + 1)), replace=False).tolist()
        )
        for node in range(size)
    ]
    tables = [rng.uniform(0.05, 0.95, 2 ** len(before)).round(3) for before in parents]
    tables = [np.where(rng.random(len(table)) < certain, table.round(), table) for table in tables]
    return Network(parents, tables)
