"""How a sweep ends: the nodes outside the Markov chain are drawn from it, and all are counted."""

from typing import Any, NamedTuple, Self

import jax
import numpy as np

from pln_thrml.graph.network import Network
from pln_thrml.sampling.convergence import outcomes_of
from pln_thrml.sampling.kernels import count_outcomes, padded
from pln_thrml.sampling.random_bits import Key
from pln_thrml.sampling.steps import Steps, lay_out


class Readout(NamedTuple):
    steps: Steps
    thresholds: jax.Array
    outcomes: jax.Array
    tallied: jax.Array

    @classmethod
    def of(cls, network: Network) -> Self:
        values = np.array(network.plan.values)
        outcomes = outcomes_of(values)
        steps = lay_out(network.plan, max(len(values) + 2, len(outcomes)), general=True)
        thresholds, rows = steps.thresholds(network.tail_probabilities)[0], len(steps.headers)
        arrays = thresholds, padded(outcomes, rows), np.int32(len(outcomes))
        return cls(steps, *jax.device_put(arrays))

    @property
    def rows(self) -> int:
        """Of the state and of the tally."""
        return len(self.steps.headers)

    def read(self, key: Key, state: jax.Array, tally: jax.Array) -> tuple[Any, Any]:
        """The new state and tally."""
        state = self.steps.draw(key, state, self.thresholds)
        return state, count_outcomes(tally, state, self.outcomes, self.tallied)
