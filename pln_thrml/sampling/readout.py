"""How a sweep ends: the nodes outside the Markov chain are drawn from it, and then counted."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import jax
import numpy as np

from pln_thrml.graph.network import Network
from pln_thrml.sampling.convergence import outcomes_of
from pln_thrml.sampling.kernels import look_up, loop, padded, with_row
from pln_thrml.sampling.random_bits import Key
from pln_thrml.sampling.steps import Steps, lay_out


class Readout(NamedTuple):
    """A tally has a row for each of the graph's outcomes, and then zeros."""

    steps: Steps
    thresholds: jax.Array
    outcomes: jax.Array
    """A row of the tally, its node and its value."""
    length: jax.Array

    @classmethod
    def of(cls, network: Network, uncounted: Sequence[int] = ()) -> Self:
        """The nodes in `uncounted` are left for the caller to count."""
        outcomes = outcomes_of(np.array(network.plan.values))
        steps = lay_out(network.plan, len(outcomes))
        rows = np.flatnonzero(~np.isin(outcomes[:, 0], uncounted))
        counted = padded(np.column_stack([rows, outcomes[rows]]), steps.rows)
        thresholds = steps.thresholds(network.tail_probabilities[0])
        return cls(steps, *jax.device_put((thresholds, counted, np.int32(len(rows)))))

    def read(self, key: Key, state: jax.Array, tally: jax.Array) -> tuple[Any, Any]:
        """The new state and tally."""
        state = self.steps.draw(key, state, self.thresholds)

        def count(index: jax.Array, tally: jax.Array) -> jax.Array:
            row, node, value = look_up(self.outcomes, index)
            return with_row(tally, row, look_up(tally, row) + (look_up(state, node) == value))

        return state, loop(0, self.length, count, tally)
