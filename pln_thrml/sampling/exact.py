"""The `exact` back end: variable elimination, then one pass back for every marginal."""

import numpy as np

from pln_thrml.arrays import Floats
from pln_thrml.errors import LimitError
from pln_thrml.graph import FactorGraph
from pln_thrml.graph.network import Network, direct, plan_network
from pln_thrml.graph.ordering import Width
from pln_thrml.sampling.interface import Estimate, Request

WIDTH = Width(neighbours=24, entries=2**26)


def estimate(graph: FactorGraph, request: Request) -> Estimate:
    plan = plan_network(graph.structure, WIDTH, keep_direction=False)
    if plan.core:
        raise LimitError(
            f"the graph is too wide for the exact back end, whose limits are {WIDTH.neighbours}"
            f" neighbours a spin and {WIDTH.entries:,} table entries; use the gibbs back end"
        )
    probability = _marginals(direct(graph, plan))[:, request.spins]
    return Estimate(probability, np.zeros_like(probability), samples=0)


def _marginals(network: Network) -> Floats:
    """P(x, S) = P(x | S)·P(S), where S lies within the family of its first-eliminated spin."""
    batch = len(network.p_true)
    marginals = np.empty((batch, network.plan.size))
    for spin, value in network.clamped.items():
        marginals[:, spin] = value
    families: dict[int, tuple[tuple[int, ...], Floats]] = {}
    for step in network.plan.steps:
        p_parents = np.ones((batch, 1))
        if step.parents:
            family, joint = families[step.parents[0]]
            others = tuple(i + 1 for i, spin in enumerate(family) if spin not in step.parents)
            p_parents = joint.sum(others).reshape(batch, -1)
        true = p_parents * network.p_true[:, step.offset : step.offset + p_parents.shape[1]]
        marginals[:, step.spin] = true.sum(axis=1)
        family = (step.spin, *step.parents)
        joint = np.concatenate([p_parents - true, true], axis=1)
        families[step.spin] = family, joint.reshape(batch, *[2] * len(family))
    return np.minimum(marginals, 1.0)
