"""Counter-based random words from an integer hash, several times cheaper than threefry.

A key is two 32-bit words. Each enters the hash in a different round, so the streams of two keys
are not shifted copies of one sequence. The multipliers are the low-bias pair found by Chris
Wellons' hash-prospector project.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

_GOLDEN = np.uint32(0x9E3779B9)
_FIRST = np.uint32(0x21F0AAAD)
_SECOND = np.uint32(0x735A2D97)

Key = tuple[jax.Array, jax.Array]


def _hash(key: Key, counter: jax.Array) -> jax.Array:
    word = counter * _GOLDEN + key[0]
    word = (word ^ word >> 16) * _FIRST + key[1]
    return (word ^ word >> 15) * _SECOND


def fold_in(key: Key, counter: jax.Array) -> Key:
    """An unrelated key for each value of `counter`."""
    first = _hash(key, counter.astype(np.uint32))
    second = _hash((key[1], key[0]), first ^ first >> 15)
    return first ^ second >> 16, second ^ second >> 15


def random_words(key: Key, count: int) -> jax.Array:
    """Uniform 32-bit words. Use their high bits: the lowest are not fully mixed."""
    return _hash(key, lax.iota(np.uint32, count))


def uniform(words: jax.Array) -> jax.Array:
    """Numbers strictly between 0 and 1, from 23 high bits."""
    return ((words >> 9).astype(np.int32).astype(np.float32) + 0.5) * 2.0**-23


def is_true(words: jax.Array, log_odds: jax.Array) -> jax.Array:
    """A spin with those log-odds, drawn with no division."""
    return uniform(words) * (1 + jnp.exp(-log_odds)) < 1
