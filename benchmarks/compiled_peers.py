"""Textbook inference on a Bayesian network of spins, compiled by numba and run on every core."""

from typing import NamedTuple

import numba
import numpy as np

from benchmarks.networks import Network


class Arrays(NamedTuple):
    """Node i has the entries from `starts[i]` to `starts[i + 1]` of each flat list."""

    table_starts: np.ndarray
    tables: np.ndarray
    """P(value | row) at 2·row + value."""
    child_starts: np.ndarray
    children: np.ndarray
    bits: np.ndarray
    """What the parent's being true adds to the index into that child's table."""
    observed: np.ndarray
    """The value, or −1."""


def as_arrays(network: Network, evidence: dict[int, int]) -> Arrays:
    size = len(network.tables)
    edges = sorted(
        (parent, child, 2 << position)
        for child, parents in enumerate(network.parents)
        for position, parent in enumerate(parents[::-1])
    )
    parents, children, bits = np.array(edges).T.copy()
    return Arrays(
        np.cumsum([0] + [2 * len(table) for table in network.tables]),
        np.concatenate([np.stack([1 - table, table], axis=1).ravel() for table in network.tables]),
        np.searchsorted(parents, np.arange(size + 1)),
        children,
        bits,
        np.array([evidence.get(node, -1) for node in range(size)]),
    )


@numba.njit(parallel=True, fastmath=True)
def gibbs(arrays: Arrays, chains: int, burn_in: int, sweeps: int) -> np.ndarray:
    """Each chain's marginals. Each node's index into its table is kept up to date."""
    table_starts, tables, child_starts, children, bits, observed = arrays
    size = len(observed)
    counts = np.zeros((chains, size))
    for chain in numba.prange(chains):
        entries, word = table_starts[:-1].copy(), np.uint64(2 * chain + 1)
        for sweep in range(-burn_in, sweeps):
            for node in range(size):
                old = entries[node] & 1
                if_false, if_true = tables[entries[node] - old], tables[entries[node] - old + 1]
                for edge in range(child_starts[node], child_starts[node + 1]):
                    entry = entries[children[edge]] - old * bits[edge]
                    if_false *= tables[entry]
                    if_true *= tables[entry + bits[edge]]
                # Knuth's congruential generator, which is several times quicker than numba's.
                word = word * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                chance = np.int64(word >> np.uint64(32)) * 2.0**-32
                new = int(chance * (if_false + if_true) < if_true)
                if observed[node] >= 0:
                    new = observed[node]
                entries[node] += new - old
                for edge in range(child_starts[node], child_starts[node + 1]):
                    entries[children[edge]] += (new - old) * bits[edge]
                counts[chain, node] += new * (sweep >= 0)
    return counts / sweeps


@numba.njit(fastmath=True)
def belief_propagation(arrays: Arrays, tolerance: float = 1e-4) -> np.ndarray:
    """Loopy belief propagation in log-odds, with each table in turn, until little changes."""
    table_starts, tables, child_starts, children, bits, observed = arrays
    size = len(observed)
    members = np.full((size, 4), -1)  # of each table: the node at each bit of the index
    for node in range(size):
        members[node, 0] = node
        for edge in range(child_starts[node], child_starts[node + 1]):
            members[children[edge], int(np.log2(bits[edge]))] = node
    beliefs = np.where(observed < 0, 0.0, 60.0 * observed - 30.0)
    messages, incoming, sums = np.zeros((size, 4)), np.zeros(4), np.zeros((4, 2))
    for _ in range(200):
        change = 0.0
        for table in range(size):
            arity = np.count_nonzero(members[table] >= 0)
            for bit in range(arity):
                incoming[bit] = np.exp(beliefs[members[table, bit]] - messages[table, bit])
            sums[:] = 0
            for entry in range(1 << arity):
                weight = tables[table_starts[table] + entry]
                for bit in range(arity):
                    weight *= incoming[bit] if entry >> bit & 1 else 1.0
                for bit in range(arity):
                    sums[bit, entry >> bit & 1] += weight
            for bit in range(arity):
                step = np.log(sums[bit, 1] / sums[bit, 0] / incoming[bit]) - messages[table, bit]
                messages[table, bit] += step
                beliefs[members[table, bit]] += step
                change = max(change, abs(step))
        if change < tolerance:
            break
    return 1 / (1 + np.exp(-beliefs))
