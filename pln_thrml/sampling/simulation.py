"""Estimates for a model that holds mechanisms, by running it as a circuit of coins.

Each run draws independent worlds, which are weighed by the evidence. If that leaves too few, each
world becomes a Markov chain that tosses a few coins again, runs the circuit, and keeps the result
by the Metropolis rule. As a run goes all the way to its fixpoint, certain links do not slow it.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from pln_thrml.arrays import Floats, Ints
from pln_thrml.errors import ConvergenceError
from pln_thrml.graph import FactorGraph
from pln_thrml.graph.factor_graph import table_rows
from pln_thrml.graph.mechanisms import Mechanism
from pln_thrml.progress import progress
from pln_thrml.sampling.circuit import (
    ALL,
    Bits,
    Circuit,
    Part,
    as_circuit,
    packed,
    unpacked,
    values_of,
)
from pln_thrml.sampling.interface import BUDGET, UNSEEN_ERROR, Estimate, Request

_DIGITS = 8
_FEW_WORDS = 1024
_MOST_WORDS = 2**20
"""In all the coins and wires of one forward run, so that it stays near the cache."""
_CHAIN_WORDS = 16
_FORBIDDEN = -1e9
_LEAST_WEIGHT = 0.03
_SEEN = 10
"""A world as probable as the tolerance is drawn this often before a small error is believed."""
_ACCEPTED = 0.3
_READINGS = 32
_MOST_MOVES = 2**18
_SETTLED = 0.25
_MIXED = 0.1
"""The share of an outcome's variance that may lie between chains, after burn-in and at the end."""


def simulate(graph: FactorGraph, mechanisms: Sequence[Mechanism], request: Request) -> Estimate:
    """Raises `ConvergenceError` if the chains do not agree within the budget."""
    circuit, rng = as_circuit(graph, mechanisms), np.random.default_rng(request.seed)
    nodes, values = request.outcomes()
    wanted = circuit.firsts[nodes] + values
    if weighed := _by_weighing(circuit, wanted, request, rng):
        return weighed
    watched = circuit.firsts[[node for mechanism in mechanisms for node in mechanism.members]]
    return _by_chains(_Chains(circuit, rng), wanted, watched, request, mechanisms[0].description)


def toss(chances: Floats, words: int, rng: np.random.Generator) -> Bits:
    """Each coin in each world.

    Whole words compare a random number with a chance's first few binary digits, from the last of
    them. What the chance exceeds those by is so rare that it is scattered one world at a time.
    """
    if len(chances) * words < _FEW_WORDS:
        return packed(rng.random((len(chances), 64 * words), np.float32) < chances[:, None])
    rarer = np.minimum(chances, 1 - chances)
    numerators = (rarer * 2**_DIGITS).astype(np.uint64)
    fallen = np.zeros((len(chances), words), np.uint64)
    for digit in range(_DIGITS):
        is_one = ((numerators >> np.uint64(digit)) & np.uint64(1))[:, None] * ALL
        fallen ^= (fallen ^ is_one) & rng.bit_generator.random_raw(fallen.shape)
    rates = np.log((1 - numerators / 2**_DIGITS) / (1 - rarer))
    coins = np.repeat(np.arange(len(chances)), rng.poisson(64 * words * rates))
    worlds = 64 * words * coins + rng.integers(64 * words, size=len(coins))
    np.bitwise_or.at(
        fallen.reshape(-1), worlds >> 6, np.uint64(1) << (worlds & 63).astype(np.uint64)
    )
    fallen[chances > 0.5] ^= ALL
    return fallen


def _blank(circuit: Circuit, words: int) -> tuple[Bits, Bits]:
    """Wires and coins, with only their constants set."""
    wires = np.zeros((circuit.wires, words), np.uint64)
    fallen = np.zeros((len(circuit.chances), words), np.uint64)
    wires[0] = fallen[1] = ALL
    return wires, fallen


def _run(part: Part, wires: Bits, fallen: Bits) -> None:
    for gate in part.gates:
        gate(wires, fallen)


def _weights(circuit: Circuit, wires: Bits) -> Floats:
    """The logarithm of each world's weight, which is at most 0."""
    total = np.zeros(64 * wires.shape[1])
    for group in circuit.evidence:
        logs = np.maximum(group.log_tables[0], _FORBIDDEN)
        logs -= logs.max(axis=1, keepdims=True)
        columns = zip(circuit.firsts[group.nodes.T], group.shape, strict=True)
        states = np.array([values_of(wires, firsts, size) for firsts, size in columns])
        total += np.take_along_axis(logs, table_rows(states, group.shape), axis=1).sum(axis=0)
    return total


def _by_weighing(
    circuit: Circuit, wanted: Ints, request: Request, rng: np.random.Generator
) -> Estimate | None:
    """`None` if the worlds weigh too little.

    As no weight exceeds 1, worlds too rare to be drawn cannot matter unless the mean is small.
    """
    size = circuit.wires + len(circuit.chances)
    enough = request.independent_samples(size, BUDGET)
    words = min(max(_MOST_WORDS // size, 8), math.ceil(enough / 64), 256)
    wires, fallen = _blank(circuit, words)
    sums, totals = np.zeros((len(wanted), 2)), np.zeros(2)  # of the weights, and of their squares
    for runs in progress(itertools.count(1)):
        fallen[2:] = toss(circuit.chances[2:], words, rng)
        _run(circuit.causes, wires, fallen)
        _run(circuit.rest, wires, fallen)
        weights, samples = np.exp(_weights(circuit, wires)), 64 * words * runs
        powers = np.stack([weights, weights**2], axis=1)
        totals += powers.sum(axis=0)
        if totals[0] < _LEAST_WEIGHT * samples:
            return None
        if weights.min() == 1:
            sums += np.bitwise_count(wires[wanted]).sum(axis=1)[:, None]
        else:
            sums += unpacked(wires[wanted]) @ powers
        p = np.minimum(sums[:, 0] / totals[0], 1.0)
        spread = sums[:, 1] * (1 - p) ** 2 + np.maximum(totals[1] - sums[:, 1], 0) * p**2
        stderr = np.maximum(np.sqrt(spread), UNSEEN_ERROR) / totals[0]
        if stderr.max(initial=0.0) <= request.tolerance and totals[0] * request.tolerance > _SEEN:
            break
    return Estimate(p[None], stderr[None], samples, method="simulation")


class _Chains:
    """A quarter start with their rare coins fallen often, so that rare explanations are tried."""

    def __init__(self, circuit: Circuit, rng: np.random.Generator) -> None:
        self._circuit, self._rng = circuit, rng
        self._wires, self._fallen = _blank(circuit, _CHAIN_WORDS)
        chances, quarter = circuit.chances[2:], _CHAIN_WORDS // 4
        self._fallen[2:] = toss(chances, _CHAIN_WORDS, rng)
        self._fallen[2:, :quarter] = toss(chances.clip(0.25, 0.75), quarter, rng)
        chances = circuit.chances[circuit.causes.coins]
        self._haste = 1 / (chances * (1 - chances))
        """A coin that seldom changes is tossed more often."""
        self._rate = 1 / max(len(chances), 1)
        self._weights = self._weigh()
        self.cost = circuit.wires + len(circuit.chances)

    @property
    def are_possible(self) -> bool:
        return bool(self._weights.min() > _FORBIDDEN / 2)

    def move(self, is_tuning: bool) -> None:
        coins, rng = self._circuit.causes.coins, self._rng
        rate = self._rate * 2 ** rng.uniform(-1, 1)
        chosen = coins[rng.random(len(coins)) < rate * self._haste]
        before = self._fallen[chosen]
        self._fallen[chosen] = toss(self._circuit.chances[chosen], _CHAIN_WORDS, rng)
        weights = self._weigh()
        accepted = rng.exponential(size=len(weights)) >= self._weights - weights
        self._fallen[chosen] = before ^ ((before ^ self._fallen[chosen]) & packed(accepted))
        self._weights = np.where(accepted, weights, self._weights)
        if is_tuning:
            self._rate = min(self._rate * math.exp((accepted.mean() - _ACCEPTED) / 4), 0.5)

    def read(self, wires: Ints) -> Ints:
        """What the evidence does not depend on is drawn afresh."""
        circuit = self._circuit
        fresh = circuit.rest.coins
        self._fallen[fresh] = toss(circuit.chances[fresh], _CHAIN_WORDS, self._rng)
        _run(circuit.causes, self._wires, self._fallen)
        _run(circuit.rest, self._wires, self._fallen)
        return unpacked(self._wires[wires])

    def _weigh(self) -> Floats:
        _run(self._circuit.causes, self._wires, self._fallen)
        return _weights(self._circuit, self._wires)


def _by_chains(
    chains: _Chains, wanted: Ints, watched: Ints, request: Request, name: str
) -> Estimate:
    """Burn in until the chains agree on all that is `watched`, then sample to the tolerance."""
    allowed = left = min(16 * BUDGET // (64 * _CHAIN_WORDS * chains.cost), _MOST_MOVES)
    wires = np.concatenate([wanted, watched])

    def stretch(gap: int, is_tuning: bool) -> Floats:
        nonlocal left
        if (left := left - gap * _READINGS) < 0:
            raise ConvergenceError(
                f"the chains on {name} did not converge within the budget of {allowed:,} moves, as"
                " too much is observed or it is too unlikely; give less, or raise the tolerance"
            )
        counts = np.zeros((len(wires), 64 * _CHAIN_WORDS), np.uint8)
        for _ in progress(range(_READINGS)):
            for _ in range(gap):
                chains.move(is_tuning)
            counts += chains.read(wires)
        return counts / np.float32(_READINGS)

    def agree(means: Floats, share: float) -> bool:
        p = means.mean(axis=1)
        return bool((means.var(axis=1) <= share * (p * (1 - p) + request.tolerance)).all())

    gap = 2
    while not (agree(stretch(gap, True), _SETTLED) and chains.are_possible):
        gap *= 2
    burn_in, totals, count = allowed - left, np.zeros((len(wires), 64 * _CHAIN_WORDS)), 0
    while True:
        totals, count = totals + stretch(max(gap // 2, 2), False), count + 1
        means = totals[: len(wanted)] / count
        stderr = means.std(axis=1, ddof=1) / math.sqrt(means.shape[1])
        if stderr.max(initial=0.0) <= request.tolerance and agree(means, _MIXED):
            samples = count * _READINGS * means.shape[1]
            stderr = np.maximum(stderr, UNSEEN_ERROR / samples)
            return Estimate(
                means.mean(axis=1)[None], stderr[None], samples, burn_in, method="simulation-chains"
            )
