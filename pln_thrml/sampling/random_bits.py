"""Counter-based random words from an integer hash, several times cheaper than threefry.

A key is two 32-bit words. Each enters the hash in a different round, so the streams of two keys
are not shifted copies of one sequence. The multipliers are the low-bias pair found by Chris
Wellons' hash-prospector project.
"""

import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.random import define_prng_impl
from numpy.typing import NDArray

_GOLDEN = np.uint32(0x9E3779B9)
_FIRST = np.uint32(0x21F0AAAD)
_SECOND = np.uint32(0x735A2D97)

Key = tuple[jax.Array, jax.Array]


def _hash(key: Key, counter: jax.Array) -> jax.Array:
    word = counter * _GOLDEN + key[0]
    word = (word ^ word >> 16) * _FIRST + key[1]
    return (word ^ word >> 15) * _SECOND


def new_keys(rng: np.random.Generator, count: int) -> NDArray[np.uint32]:
    """The two words of each key, to pass to a kernel."""
    return rng.integers(2**32, size=(count, 2), dtype=np.uint32)


def fold_in(key: Key, counter: jax.typing.ArrayLike) -> Key:
    """An unrelated key for each value of `counter`."""
    first = _hash(key, jnp.asarray(counter).astype(np.uint32))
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


def as_jax_key(key: Key) -> jax.Array:
    """A key for `jax.random`, and so for thrml, that splits and draws with this hash."""
    wrapped: jax.Array = jax.random.wrap_key_data(jnp.stack(key), impl=_GENERATOR)
    return wrapped


def _seed(seed: jax.Array) -> jax.Array:
    return jnp.stack(fold_in((jnp.uint32(0), jnp.uint32(0)), seed))


def _fold_in(key: jax.Array, counter: jax.typing.ArrayLike) -> jax.Array:
    return jnp.stack(fold_in((key[0], key[1]), counter), axis=-1)


def _split(key: jax.Array, shape: Sequence[int]) -> jax.Array:
    return _fold_in(key, lax.iota(np.uint32, math.prod(shape)).reshape(shape))


def _bits(key: jax.Array, width: int, shape: Sequence[int]) -> jax.Array:
    if width != 32:
        raise NotImplementedError(f"this generator gives 32-bit words, not {width}-bit ones")
    return random_words((key[0], key[1]), math.prod(shape)).reshape(shape)


_GENERATOR = define_prng_impl(
    key_shape=(2,), seed=_seed, split=_split, random_bits=_bits, fold_in=_fold_in, name="hash"
)
