"""Gibbs sampling of Ising paths by thrml, which is how rules and proofs get their strengths.

A path is a row of spins, each coupled to the next, and the question is how often the last is true.
The Markov chains start at random, and run until the standard error between them is within the
tolerance. One or two loosely coupled free spins are updated in turn. A stiffer pair would barely
move that way, and a longer path would need ever more sweeps, so those are updated as one block.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from numpy.typing import NDArray

from pln_thrml.arrays import Bools, Floats
from pln_thrml.errors import ConvergenceError
from pln_thrml.sampling.conditionals import PathConditional, SpinConditional
from pln_thrml.sampling.devices import spread
from pln_thrml.sampling.interface import BUDGET, UNSEEN_ERROR, Estimate, Request
from pln_thrml.sampling.kernels import (
    look_up,
    loop,
    loop_while,
    one_kernel,
    outside_any_trace,
    size_class,
    with_row,
)
from pln_thrml.sampling.program import Wiring, build_program, sweep
from pln_thrml.sampling.random_bits import Key, fold_in, random_words

STIFFEST = 2 / 3
"""A pair that is updated in turn keeps at most this share of its memory over a sweep."""
_BURN_IN = 32  # after which such a pair keeps two millionths of its start
_SAMPLES_A_ROUND = 4096  # the standard error is measured after each
_BUDGET = 16  # times the samples that would do if independent; the stiffest pair needs five
_PATHS_A_CALL = 32
_UPDATES_A_CALL = 2**24  # a few milliseconds, so that threads share the work and Ctrl-C is heard


class _Shape(NamedTuple):
    """What a compiled program depends on."""

    given: bool
    free: int
    """How many free spins it has room for."""
    is_block: bool

    @property
    def size(self) -> int:
        return self.given + self.free

    @property
    def chains(self) -> int:
        """More of them share the work of a block's conditional, if its state fits the cache."""
        return 1024 if self.is_block and self.free <= 1024 else 256

    @property
    def paths(self) -> int:
        """How many one call can sample."""
        return _PATHS_A_CALL if self.free <= 16 else 1

    def wiring(self) -> Wiring:
        spins = np.arange(self.size)
        scopes = [spins[:, None], np.stack([spins[:-1], spins[1:]], axis=1)]
        clamped, free = np.split(spins, [self.given])
        blocks = [free] if self.is_block else list(free[:, None])
        return Wiring(scopes, [[block] for block in blocks], [clamped] if self.given else [])


def estimate(biases: Floats, couplings: Floats, given: bool, request: Request) -> Estimate:
    """P(last spin) for a batch of paths of one length, as a column.

    `biases` is `(batch, spins)` and `couplings` is `(batch, spins − 1)`. If `given`, the first
    spin is clamped to true. Each result depends on that path and the request alone.
    """
    free = biases.shape[1] - given
    if free > 2:
        return _sample(_Shape(given, size_class(free, 16), True), biases, couplings, request)
    is_stiff = _is_stiff(biases, couplings, given)
    if len(is_stiff) == 1 or is_stiff.all() or not is_stiff.any():
        return _sample(_Shape(given, free, bool(is_stiff[0])), biases, couplings, request)
    parts = [estimate(biases[at], couplings[at], given, request) for at in (~is_stiff, is_stiff)]
    places = np.argsort(np.argsort(is_stiff, kind="stable"))
    return Estimate.concatenate(parts).members(places)


def _is_stiff(biases: Floats, couplings: Floats, given: bool) -> Bools:
    """What a sweep remembers is the product of how far each spin moves the other's probability."""
    if biases.shape[1] - given < 2:
        return np.zeros(len(biases), bool)
    fields = biases[:, -2:] + couplings[:, :1] * [given, 0]
    moves = np.tanh(fields + couplings[:, -1:]) - np.tanh(fields - couplings[:, -1:])
    is_stiff: Bools = moves[:, 0] * moves[:, 1] > 4 * STIFFEST
    return is_stiff


def _sample(shape: _Shape, biases: Floats, couplings: Floats, request: Request) -> Estimate:
    """A fine tolerance or a long path is split into several independent runs."""
    batch, length = biases.shape
    least = request.independent_samples(length, BUDGET)
    runs = max(min(least * length // _UPDATES_A_CALL, least // (4 * _SAMPLES_A_ROUND)), 1)
    least_rounds = math.ceil(least / runs / _SAMPLES_A_ROUND)
    most_variance = runs * request.tolerance**2 * (1 - 1e-6)  # the kernel rounds to 32 bits
    weights = np.zeros((batch, 2 * shape.size - 1), np.float32)
    weights[:, :length] = biases
    weights[:, shape.size : shape.size + length - 1] = couplings

    def run(share: tuple[int, int]) -> Floats:
        first, number = share
        paths = weights[first : first + shape.paths]
        # One array, because one transfer to the device is cheaper than several.
        packed = np.zeros((shape.paths + 1, 2 + weights.shape[1]), np.uint32)
        packed[: len(paths), :2] = _keys(paths, request.seed, number)
        packed[: len(paths), 2:] = paths.view(np.uint32)
        packed[-1, :3] = len(paths), length - shape.given, least_rounds
        packed.view(np.float32)[-1, 3] = most_variance
        with outside_any_trace():
            return np.asarray(_compile(shape)(packed))

    shares = [(first, number) for number in range(runs) for first in range(0, batch, shape.paths)]
    found = np.array(list(spread(run, shares, (weights, request.seed, least))), float)
    means, variances, samples = found.reshape(runs, -1, 3)[:, :batch].sum(axis=0).T
    stderr = np.maximum(np.sqrt(variances) / runs, UNSEEN_ERROR / samples)
    if stderr.max() > request.tolerance:
        raise ConvergenceError(f"the standard error did not reach {request.tolerance:g}")
    return Estimate(means[:, None] / runs, stderr[:, None], int(samples.min()), method="gibbs")


def _keys(weights: Floats, seed: int, run: int) -> NDArray[np.uint32]:
    """Two words for each path, from the seed and its own weights.

    With the seed alone, all calls would share their random numbers, and so their errors.
    """
    factors = _hash_factors(seed, weights.shape[1] + 2)
    keys = weights.view(np.uint32) @ factors[2:] + (factors[:1] * run + factors[1:2])
    words: NDArray[np.uint32] = keys.view(np.uint32).reshape(-1, 2)
    return words


@lru_cache(maxsize=4)
def _hash_factors(seed: int, count: int) -> NDArray[np.uint64]:
    return np.random.default_rng(seed).integers(2**64, size=count, dtype=np.uint64)


@cache
def _compile(shape: _Shape) -> Callable[..., jax.Array]:
    """The program is built while tracing, so that new weights compile nothing."""

    @one_kernel
    def sample_paths(packed: jax.Array) -> Any:
        numbers = lax.bitcast_convert_type(packed, np.float32)
        paths, free, least_rounds = packed[-1, :3].astype(np.int32)

        def sample_path(path: jax.Array, found: jax.Array) -> jax.Array:
            first, second = look_up(packed, path)[:2]
            weights = look_up(numbers, path)[2:]
            row = _run_chains(shape, (first, second), weights, free, least_rounds, numbers[-1, 3])
            return with_row(found, path, row)

        return loop(0, paths, sample_path, jnp.zeros((shape.paths, 3), np.float32))

    return sample_paths


class _Progress(NamedTuple):
    rounds: jax.Array
    """Those that were counted. It is negative during the burn-in."""
    blocks: list[jax.Array]
    counts: jax.Array
    variance: jax.Array
    """Of the mean over all chains."""


def _run_chains(
    shape: _Shape,
    key: Key,
    weights: jax.Array,
    free: jax.Array,
    least_rounds: jax.Array,
    most_variance: jax.Array,
) -> jax.Array:
    """The mean of the last spin, the variance of that mean, and the number of samples."""
    wiring, chains, sweeps = shape.wiring(), shape.chains, _SAMPLES_A_ROUND // shape.chains
    conditional = PathConditional(shape.given) if shape.is_block else SpinConditional()
    program = build_program(wiring, jnp.split(weights, [shape.size]), conditional, chains)
    clamped = [jnp.ones((1, chains), bool) for _ in wiring.clamped]
    notes = [free if shape.is_block else None for _ in wiring.free]

    def run_round(progress: _Progress) -> _Progress:
        def run_sweep(number: jax.Array, carry: Any) -> Any:
            blocks, counts = carry
            sweep_key = fold_in(key, progress.rounds * sweeps + number)
            blocks, _ = sweep(program, sweep_key, blocks, clamped, notes)
            return blocks, counts + look_up(blocks[-1], free - 1 if shape.is_block else 0)

        kept = progress.counts * (progress.rounds > 0)
        blocks, counts = loop(0, sweeps, run_sweep, (progress.blocks, kept))
        rounds = progress.rounds + 1
        return _Progress(rounds, blocks, counts, (counts / (rounds * sweeps)).var(ddof=1) / chains)

    def is_unfinished(progress: _Progress) -> jax.Array:
        is_noisy = (progress.variance > most_variance) & (progress.rounds < _BUDGET * least_rounds)
        return (progress.rounds < least_rounds) | is_noisy

    starts = [
        random_words(fold_in(key, 2**30 + spins[0]), len(spins) * chains).reshape(-1, chains) >> 31
        for spins in wiring.free
    ]
    burn_in = 0 if shape.is_block else _BURN_IN // sweeps  # a block forgets its start at once
    blocks, counts = [start.astype(bool) for start in starts], jnp.zeros(chains, np.int32)
    first = _Progress(jnp.int32(-burn_in), blocks, counts, jnp.float32(0))
    rounds, _, counts, variance = loop_while(is_unfinished, run_round, first)
    samples = (rounds * _SAMPLES_A_ROUND).astype(np.float32)
    return jnp.stack([counts.sum() / samples, variance, samples])
