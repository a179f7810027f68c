"""Right answers for large cyclic programs, by simulation. No code is shared with the product."""

from dataclasses import dataclass

import numpy as np

from benchmarks.knowledge_bases import fact, link, text

_LANES = 64
"""Worlds are simulated side by side, one in each bit of an integer."""


@dataclass(frozen=True)
class Contagion:
    """Something starts at each node with its own chance, and crosses each edge with another."""

    starts: np.ndarray
    edges: np.ndarray
    spread: float

    def statements(self) -> str:
        """To be asked with `background=0`."""
        rules = [
            link("(start $x)", "(has $x)", "Implication", 1),
            link("(And (edge $x $y) (has $x))", "(has $y)", "Implication", self.spread),
        ]
        starts = [fact(f"(start n{n})", self.starts[n]) for n in np.flatnonzero(self.starts)]
        return text([*rules, *starts, *(fact(f"(edge n{a} n{b})", 1) for a, b in self.edges)])

    def program(self) -> str:
        """The same in ProbLog, with a query for each node."""
        lines = [f"{self.starts[n]}::has(n{n})." for n in np.flatnonzero(self.starts)]
        lines += [f"{self.spread}::edge(n{a}, n{b})." for a, b in self.edges]
        lines += ["has(Y) :- edge(X, Y), has(X).", "query(has(_))."]
        return text(lines)

    def worlds(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Which nodes have it, as `(count, nodes)`. `count` is a multiple of 64."""

        def coins(chances: np.ndarray) -> np.ndarray:
            heads = rng.random((len(chances), count), np.float32) < chances[:, None]
            return np.packbits(heads, axis=1).view(f"u{_LANES // 8}")

        has, is_open = coins(self.starts), coins(np.full(len(self.edges), self.spread))
        sources, targets = self.edges.T
        while (arriving := has[sources] & is_open & ~has[targets]).any():
            np.bitwise_or.at(has, targets, arriving)
        return np.unpackbits(has.view(np.uint8), axis=1).T.astype(bool)

    def marginals(self, observed: dict[int, bool], samples: int) -> np.ndarray:
        """By rejection sampling, until that many worlds agree with what is observed."""
        rng, totals, kept = np.random.default_rng(1), np.zeros(len(self.starts)), 0
        batch = _LANES * max(1, 200_000 // len(self.edges))
        while kept < samples:
            worlds = self.worlds(batch, rng)
            agreeing = worlds[(worlds[:, list(observed)] == list(observed.values())).all(axis=1)]
            totals += agreeing.sum(axis=0)
            kept += len(agreeing)
        return totals / kept

    def observations(self, count: int) -> dict[int, bool]:
        """Some nodes of one simulated world."""
        rng = np.random.default_rng(2)
        world = self.worlds(_LANES, rng)[0]
        return {int(n): bool(world[n]) for n in rng.choice(len(world), count, replace=False)}


def reachability(size: int) -> Contagion:
    """One source, and a ring with two more edges from each node, so that all is one cycle."""
    rng, nodes = np.random.default_rng(0), np.arange(size)
    steps = [np.ones(size, int), *rng.integers(2, size, (2, size))]
    edges = np.concatenate([np.stack([nodes, (nodes + step) % size], axis=1) for step in steps])
    return Contagion(1.0 * (nodes == 0), np.unique(edges, axis=0), 0.6)


def smokers(people: int) -> Contagion:
    """Stress makes a fifth of all people smoke, and each has about three friends to influence."""
    rng = np.random.default_rng(0)
    pairs = rng.integers(people, size=(3 * people // 2, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    edges = np.unique(np.concatenate([pairs, pairs[:, ::-1]]), axis=0)
    return Contagion(np.full(people, 0.2), edges, 0.3)
