"""The one compiler for rules: each is a question about the last spin of a chain.

Two base rates and a link X→Y fix a 2×2 table, which a chain may cross in either direction:

    P(Y | X) = sXY             P(Y | ¬X) = (sY − sX·sXY)/(1 − sX)
    P(X | Y) = sX·sXY/sY       P(X | ¬Y) = sX·(1 − sXY)/(1 − sY)
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pln_thrml.arrays import Floats, Real, clip, ratio
from pln_thrml.graph import FactorGraph, Factors
from pln_thrml.graph.ising import softened, walsh_matrix


class Transition(NamedTuple):
    """P(spin | the spin before it). Contradictory premises put these outside [0, 1]."""

    spin: str
    if_true: Real
    if_false: Real

    def step(self, p_before: Real) -> Real:
        return p_before * clip(self.if_true) + (1.0 - p_before) * clip(self.if_false)

    def step_unclipped(self, p_before: Real) -> Real:
        return p_before * self.if_true + (1.0 - p_before) * self.if_false


def along(x: str, y: str, s_x: Real, s_y: Real, s_xy: Real) -> Transition:
    """From X to Y over the link X→Y."""
    return Transition(y, s_xy, ratio(s_y - s_x * s_xy, 1.0 - s_x, s_y))


def against(x: str, y: str, s_x: Real, s_y: Real, s_xy: Real) -> Transition:
    """From Y to X over the link X→Y."""
    both, only_x = s_x * s_xy, s_x * (1.0 - s_xy)
    return Transition(x, ratio(both, s_y, s_x), ratio(only_x, 1.0 - s_y, s_x))


def both_of_similarity(s_x: Real, s_y: Real, similarity: Real) -> Real:
    """P(X ∧ Y), from P(both | either)."""
    return similarity * (s_x + s_y) / (1.0 + similarity)


class Chain(NamedTuple):
    """A first spin, which may be given, and the transitions that follow it."""

    first: str
    prior: Real
    given: bool
    transitions: tuple[Transition, ...] = ()

    def strength(self) -> Real:
        """The exact probability of the last spin."""
        p = 1.0 if self.given else self.prior
        for transition in self.transitions:
            p = transition.step(p)
        return p


def compile_chains(
    chains: Sequence[Chain], shape: tuple[int, ...] = ()
) -> tuple[FactorGraph, list[int]]:
    """One graph that holds the chains side by side, and the last spin of each.

    Numbers that are arrays of `shape` make it a batch.
    """
    names: list[str] = []
    firsts, lasts = [], []
    links: list[list[int]] = []
    priors = np.empty((*shape, len(chains)))
    tables = np.empty((*shape, sum([len(chain.transitions) for chain in chains]), 2))
    for index, chain in enumerate(chains):
        priors[..., index] = chain.prior
        firsts.append([len(names)])
        names.append(chain.first)
        for transition in chain.transitions:
            tables[..., len(links), 0] = transition.if_false
            tables[..., len(links), 1] = transition.if_true
            links.append([len(names) - 1, len(names)])
            names.append(transition.spin)
        lasts.append(len(names) - 1)
    factors = [
        Factors.conditional(firsts, priors),
        Factors.conditional(links, clip(tables)),
    ]
    clamped = {spin: True for [spin], chain in zip(firsts, chains, strict=True) if chain.given}
    return FactorGraph(len(names), factors, clamped, names), lasts


def ising_weights(graph: FactorGraph) -> tuple[Floats, Floats]:
    """Of compiled chains: each spin's bias and its coupling to the next, as `(batch, spins)`.

    These are the weights of `spin_terms`, whose search for each term would double a rule's time.
    """
    priors, links = graph.factors
    parents = links.nodes[:, 0]
    of_links = softened(links.log_tables) @ walsh_matrix(2)
    biases, couplings = np.zeros((2, graph.batch, graph.size))
    biases[:, priors.nodes[:, 0]] = softened(priors.log_tables) @ walsh_matrix(1)[:, 1]
    biases[:, parents + 1] = of_links[..., 0b01]
    biases[:, parents] += of_links[..., 0b10]
    couplings[:, parents] = of_links[..., 0b11]
    return biases, couplings
