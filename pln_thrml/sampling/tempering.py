"""Parallel tempering, which weighs against each other the modes that trap ordinary chains.

Each stuck chain becomes a ladder of states, from the graph itself at the top to a reference that
can be drawn directly. Fresh states climb the ladder as far as their mode's weight carries them.
The ladders are independent, so their top rungs are judged as any chains are.
"""

import math

import jax.numpy as jnp
import numpy as np

from pln_thrml.arrays import Floats
from pln_thrml.errors import ConvergenceError
from pln_thrml.graph import FactorGraph, Factors, Table
from pln_thrml.graph.elimination import merge
from pln_thrml.graph.network import NO_ELIMINATION, Network, eliminate_to_network, plan_network
from pln_thrml.progress import progress
from pln_thrml.sampling.convergence import Chains
from pln_thrml.sampling.kernels import padded
from pln_thrml.sampling.ladder import MARK, MAX_RUNGS, Ladder, run_rounds
from pln_thrml.sampling.readout import Readout
from pln_thrml.sampling.reference import fitted_tree
from pln_thrml.sampling.shards import ShardedChains
from pln_thrml.sampling.steps import lay_out
from pln_thrml.sampling.tree_gibbs import UPDATES_A_READ, Trees, finite_core
from pln_thrml.sampling.tree_layout import lay_out_trees

_MOST_BYTES = 2**30
_FIRST_RUNGS = 8
_TUNINGS = 4
_TUNING_ROUNDS = 12
_LEAST_ROUNDS = 256
_MOST_ROUNDS = 2**17
_CHECKS = 512
_REJECTED = 0.5  # the share of swaps at which a ladder carries the most states for its work


def tempered_chains(
    network: Network, stuck: Chains, budget: int, rng: np.random.Generator
) -> tuple[ShardedChains, int]:
    """Ladders that carry on from the `stuck` chains, and the updates that a round is worth.

    Raises:
        ConvergenceError: They do not forget their starts within `budget` updates of each.
    """
    ladders = _Ladders(network, stuck, rng)
    if ladders.memory > _MOST_BYTES or _LEAST_ROUNDS * ladders.cost(_FIRST_RUNGS) > budget:
        raise ConvergenceError("the chains did not converge, and tempering is past the budget")
    betas: Floats = np.linspace(1, 0, _FIRST_RUNGS)
    for _ in range(_TUNINGS):
        betas = _respaced(betas, ladders.rejection_rates(betas))

    # A state that cannot get down the ladder belongs to a mode that no fresh one can climb to.
    # Its weight would then be wrong, even if the top rungs seemed to agree.
    chains, cost = ladders.start(betas), ladders.cost(len(betas))
    affordable = min(budget // cost, _MOST_ROUNDS)
    rounds = max(affordable // _CHECKS, 2)
    for _ in progress(range(affordable // rounds), doing="tempering"):
        chains.advance(rounds)
        if not chains.read(ladders.marks[: len(betas)]).any():
            return chains, cost
    raise ConvergenceError(
        "the chains did not converge: the graph has modes that tempering could not weigh within"
        " the budget, or its clamps are impossible"
    )


class _Ladders:
    """All that does not depend on where the rungs stand."""

    def __init__(self, network: Network, stuck: Chains, rng: np.random.Generator) -> None:
        self._network, self._rng, self._readout = network, rng, Readout.of(network)
        values, rows, core = network.plan.values, self._readout.steps.rows, finite_core(network)
        reference = fitted_tree(core, values, stuck)
        graph = FactorGraph(len(values), Factors.gather(reference, directed=True))
        self._reference = eliminate_to_network(graph, plan_network(graph.structure, NO_ELIMINATION))
        self._tables = _side_by_side(core, reference)
        self._laid_out = lay_out_trees(self._tables, values, rows, rng)
        self._starts = padded(stuck.states(), rows, np.uint8)
        self._starts[MARK] = 1
        self.marks = rows * np.arange(1, MAX_RUNGS + 1) + MARK
        """The row of each rung that says whether its state is still one of the first."""
        self.memory = MAX_RUNGS * (4 * self._laid_out.planes[0].size + self._starts.size)

    def cost(self, rungs: int) -> int:
        plan, reads = self._network.plan, self._laid_out.reads_a_sweep + len(self._tables)
        return len(plan.values) + rungs * (len(plan.core) + UPDATES_A_READ * reads)

    def start(self, betas: Floats, tallied: int = 0) -> ShardedChains:
        """With every rung of a ladder in the state of one stuck chain."""
        layout, (top, bottom), _ = self._laid_out
        rows, readout = len(self._starts), self._readout
        planes = np.vstack([top - bottom, bottom + betas[:, None] * (top - bottom)], dtype="f4")
        steps = lay_out(self._reference.plan, rows)
        ladder = Ladder(
            trees=Trees.of(layout, planes, rows),
            planes_a_rung=jnp.int32(top.size),
            tables=jnp.int32(len(self._tables)),
            rungs=jnp.int32(len(betas)),
            gaps=jnp.asarray(padded(-np.diff(betas), MAX_RUNGS, np.float32)),
            reference=steps,
            thresholds=jnp.asarray(steps.thresholds(self._reference.tail_probabilities[0])),
            readout=readout,
        )
        state, size = np.tile(self._starts, (MAX_RUNGS, 1)), len(self._network.plan.values)
        return ShardedChains(
            run_rounds, ladder, state, size, tallied or int(readout.length), self._rng
        )

    def rejection_rates(self, betas: Floats) -> Floats:
        """Of the swaps between each rung and the next."""
        rows = len(self._starts)
        chains = self.start(betas, tallied=rows + len(betas) - 1)
        chains.advance(_TUNING_ROUNDS)
        rates: Floats = chains.advance(_TUNING_ROUNDS)[rows:].mean(axis=1) / (_TUNING_ROUNDS / 2)
        return rates


def _side_by_side(target: list[Table], reference: list[Table]) -> list[Table]:
    """Tables with a batch of two: the target, and the reference."""
    first = [Table(nodes, np.concatenate([logs, 0 * logs])) for nodes, logs in target]
    second = [Table(nodes, np.concatenate([0 * logs, logs])) for nodes, logs in reference]
    return merge(first + second)


def _respaced(betas: Floats, rejected: Floats) -> Floats:
    """Rungs between which swaps are rejected equally often."""
    barrier = np.append(0, np.cumsum(rejected + 1e-6))
    count = min(math.ceil(barrier[-1] / _REJECTED) + 2, MAX_RUNGS)
    respaced: Floats = np.interp(np.linspace(0, barrier[-1], count), barrier, betas)
    return respaced
