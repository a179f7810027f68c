"""How thrml updates a block of spins whose states are vectors of chains.

For each arity of term, thrml hands a conditional the weights of the terms that touch each spin of
the block, as `(spins, slots)`, which slots are in use, and the states of each term's other spins,
as `(spins, slots, chains)`. With s = ±1, a spin is true with probability σ(2γ), where its field is

    γ = Σ_t weight_t · Π_{j ∈ t, j ≠ i} s_j.
"""

from functools import reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from thrml import AbstractConditionalSampler

from pln_thrml.sampling.kernels import look_up, loop, with_row
from pln_thrml.sampling.random_bits import is_true

_MOST_UNROLLED = 16
_MOST_TABULATED = 2


class SpinConditional(AbstractConditionalSampler):
    """Draws each spin of a block from its field. No two of them may share a term."""

    def sample(
        self,
        key: jax.Array,
        interactions: list[Any],
        active_flags: list[jax.Array],
        states: list[list[Any]],
        sampler_state: Any,
        output_sd: Any,
    ) -> tuple[jax.Array, Any]:
        bias = jnp.zeros((output_sd.shape[0], 1), np.float32)
        terms: list[_Terms] = []
        for interaction, active, others in zip(interactions, active_flags, states, strict=True):
            weights = (interaction.weights * active)[..., None]
            if others:
                terms.append(_Terms(weights, reduce(jnp.equal, others)))
            else:
                bias += weights.sum(axis=1)
        words = jax.random.bits(key, output_sd.shape, np.uint32)
        if sum(term.weights.shape[1] for term in terms) <= _MOST_TABULATED:
            slots = [slot for term in terms for slot in term.slots()]
            return words >> 1 < _tabulated(bias, slots), sampler_state
        field = sum([term.total() for term in terms], bias)
        return is_true(words, 2 * field), sampler_state


class _Terms(NamedTuple):
    weights: jax.Array
    is_positive: jax.Array
    """Whether the product of the other spins is +1."""

    def slots(self) -> list["_Terms"]:
        count = self.weights.shape[1]
        return [_Terms(self.weights[:, slot], self.is_positive[:, slot]) for slot in range(count)]

    def signed(self) -> jax.Array:
        return jnp.where(self.is_positive, self.weights, -self.weights)

    def total(self) -> jax.Array:
        """Plain additions fuse with the draw into one pass over the chains. A sum does not."""
        if self.weights.shape[1] > _MOST_UNROLLED:
            return self.signed().sum(axis=1)
        return reduce(jnp.add, [slot.signed() for slot in self.slots()])


def _tabulated(field: jax.Array, slots: list[_Terms]) -> jax.Array:
    """Each chain's threshold, with σ taken once for each possible field and not for each chain."""
    if not slots:
        return _threshold(field)
    (weights, is_positive), *rest = slots
    return jnp.where(
        is_positive, _tabulated(field + weights, rest), _tabulated(field - weights, rest)
    )


def _threshold(field: jax.Array) -> jax.Array:
    """σ(2γ), as a multiple of 2**−31."""
    return (jax.nn.sigmoid(2 * field) * 2.0**31).astype(np.uint32)


class PathConditional(AbstractConditionalSampler):
    """Draws a block jointly: spins in a row, each coupled to the next, however stiffly.

    From the far end, summing out a spin with the field γ adds to the field of the one before it

        m = (log cosh(γ + J) − log cosh(γ − J))/2,

    where J couples the two. Then each spin is drawn given the one before it. The sampler state is
    the number of spins in use, so that paths of many lengths share one program.
    """

    follows_clamp: bool
    """Whether the first spin is coupled to one outside the block."""

    def sample(
        self,
        key: jax.Array,
        interactions: list[Any],
        active_flags: list[jax.Array],
        states: list[list[Any]],
        sampler_state: Any,
        output_sd: Any,
    ) -> tuple[jax.Array, Any]:
        size, chains = output_sd.shape
        biases, couplings = interactions[0].weights[:, 0], interactions[1].weights
        # thrml lists a spin's coupling to the next one first, and then that to the one before.
        to_first = couplings[0, -1] * self.follows_clamp
        to_previous = jnp.append(to_first, couplings[:-1, 0])

        def sum_out(step: jax.Array, carry: Any) -> Any:
            message, thresholds = carry
            spin = sampler_state - 1 - step
            coupling = look_up(to_previous, spin)
            fields = look_up(biases, spin) + message + jnp.stack([-coupling, coupling])
            after_false, after_true = jnp.logaddexp(fields, -fields)
            return (after_true - after_false) / 2, with_row(thresholds, spin, _threshold(fields))

        def draw(spin: jax.Array, carry: Any) -> Any:
            previous, block = carry
            after_false, after_true = look_up(thresholds, spin)
            words = jax.random.bits(jax.random.fold_in(key, spin), (chains,), np.uint32)
            drawn = words >> 1 < jnp.where(previous, after_true, after_false)
            return drawn, with_row(block, spin, drawn)

        empty = np.float32(0), jnp.zeros((size, 2), np.uint32)
        _, thresholds = loop(0, sampler_state, sum_out, empty)
        start = states[1][0][0, -1], jnp.zeros(output_sd.shape, bool)
        return loop(0, sampler_state, draw, start)[1], sampler_state
