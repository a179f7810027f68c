"""The `exact` back end: variable elimination, then one pass back for every marginal."""

import numpy as np

from pln_thrml.arrays import Floats
from pln_thrml.errors import LimitError
from pln_thrml.graph import FactorGraph
from pln_thrml.graph.network import Network, eliminate_to_network, plan_network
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
    spins, values = request.outcomes()
    probability = _marginals(eliminate_to_network(graph, plan))[:, spins, values]
    return Estimate(probability, np.zeros_like(probability), samples=0)


def _marginals(network: Network) -> Floats:
    """P(x, S) = P(x | S)·P(S), where S lies within the family of its first-eliminated spin."""
    batch, values = len(network.tail_probabilities), network.plan.values
    marginals = np.zeros((batch, len(values), max(values, default=2)))
    for spin, value in network.clamped.items():
        marginals[:, spin, int(value)] = 1
    families: dict[int, tuple[tuple[int, ...], Floats]] = {}
    for step in network.plan.steps:
        p_parents: Floats = np.ones((batch, 1, 1))
        if step.parents:
            family, joint = families[step.parents[0]]
            others = tuple([i + 1 for i, spin in enumerate(family) if spin not in step.parents])
            p_parents = joint.sum(others).reshape(batch, 1, -1)
        exceeding = p_parents * network.table(step)
        joint = np.concatenate([p_parents, exceeding], axis=1)
        joint[:, :-1] -= exceeding
        marginals[:, step.node, : values[step.node]] = joint.sum(axis=2)
        family = (step.node, *step.parents)
        families[step.node] = family, joint.reshape(batch, *[values[spin] for spin in family])
    scales = 10.0 ** (13 - np.ceil(np.log10(np.maximum(marginals, 1e-200))))  # hides the rounding
    rounded: Floats = np.clip(np.round(marginals * scales) / scales, 0.0, 1.0)
    return rounded
