"""A thrml program whose wiring is data.

thrml's own constructor loops in Python over every edge and fixes the wiring for good. Here the
block is one spin in many chains, and its neighbours are traced indices. A loop can so move the
block over any graph with one compiled program, and a hub pads nobody's neighbour list.
"""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import jax
from thrml import (
    AbstractConditionalSampler,
    Block,
    BlockGibbsSpec,
    BlockSamplingProgram,
    SpinNode,
    sample_single_block,
)

from pln_thrml.sampling.random_bits import Key, random_words


class ChainConditional(AbstractConditionalSampler):
    """Updates one spin, whose state is a vector of chains: the axis that vectorises."""

    @abstractmethod
    def draw(self, words: jax.Array, parameters: Any, neighbours: list[jax.Array]) -> jax.Array:
        """The spin's value in each chain, from one random word for each."""

    def sample(
        self,
        key: Any,
        interactions: list[Any],
        active_flags: list[jax.Array],
        states: list[list[Any]],
        sampler_state: Any,
        output_sd: Any,
    ) -> tuple[jax.Array, Any]:
        words = random_words(key, output_sd.shape[1])
        drawn = self.draw(words, interactions[0], [state[0, 0] for state in states[0]])
        return drawn.astype(output_sd.dtype)[None], sampler_state

    def update(
        self, key: Key, state: jax.Array, parameters: Any, neighbours: Sequence[jax.Array]
    ) -> jax.Array:
        """Have thrml draw a spin, given the `(spins, chains)` state and its neighbours' rows."""
        program = _OneSpinProgram(self, state, parameters, neighbours)
        opaque_key: Any = key  # thrml only hands it on to `sample`
        block: jax.Array = sample_single_block(opaque_key, [], [], program, 0, None, [state])[0]
        return block[0]


class _OneSpinProgram(BlockSamplingProgram):
    def __init__(
        self,
        sampler: ChainConditional,
        state: jax.Array,
        parameters: Any,
        neighbours: Sequence[jax.Array],
    ) -> None:
        chains = jax.ShapeDtypeStruct(state.shape[1:], state.dtype)
        self.gibbs_spec = BlockGibbsSpec([Block([SpinNode()])], [], {SpinNode: chains})
        self.samplers = [sampler]
        self.per_block_interactions = [[parameters]]
        self.per_block_interaction_active = [[]]
        self.per_block_interaction_global_inds = [[[0] * len(neighbours)]]
        self.per_block_interaction_global_slices = [[[row.reshape(1, 1) for row in neighbours]]]
