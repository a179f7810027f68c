"""Right answers by brute force, sharing no code with the product."""

import itertools
import math

import numpy as np


def distributions(graph, member=0):
    """P(node = value) as `(size, most values)`, by enumerating the states."""
    sizes = [2] * graph.size
    for group in graph.factors:
        for spins in group.nodes:
            for spin, count in zip(spins, group.values, strict=False):
                sizes[spin] = count
    states = np.array(list(itertools.product(*map(range, sizes))))
    for spin, value in graph.clamped.items():
        states = states[states[:, spin] == value]
    energy = np.zeros(len(states))
    for group in graph.factors:
        tables = group.log_tables[min(member, len(group.log_tables) - 1)]
        for spins, table in zip(group.nodes, tables, strict=True):
            energy += table.reshape([sizes[spin] for spin in spins])[tuple(states[:, spins].T)]
    weights = np.exp(energy - energy.max())
    return np.stack([weights @ (states == k) for k in range(max(sizes))], 1) / weights.sum()


def marginals(graph, member=0):
    """P(spin is true) for every spin."""
    return distributions(graph, member)[:, 1]


def pair(s_x, s_y, s_xy):
    """The joint table of X and Y. It has a negative cell if the premises contradict."""
    both = s_x * s_xy
    return np.array([[1 - s_x - s_y + both, s_y - both], [s_x - both, both]])


def across(first, second):
    """P(Z | X) on X–Y–Z from the joint tables of XY and YZ, enumerating Y."""
    total = sum(first[1, y] * second[y, 1] / second[y].sum() for y in (0, 1) if first[1, y] > 1e-15)
    return total / first[1].sum()


def assert_within_errors(estimate, stderr, truth):
    """Fail, by chance alone, about once in 100,000 runs, however many values are compared."""
    errors = np.abs(np.asarray(estimate) - truth)
    sigmas = math.sqrt(2 * math.log(errors.size * 1e5))
    assert (errors <= sigmas * np.asarray(stderr) + 1e-4 * np.any(stderr) + 1e-9).all(), (
        errors.max()
    )


def assert_close(values, result, truth):
    """On a chip, rounded weights add to the sampling error, and the promise is 0.02."""
    if result.chip_run:
        assert np.abs(values - np.asarray(truth)).max() <= 0.02
    else:
        assert_within_errors(values, result.stderr, truth)
