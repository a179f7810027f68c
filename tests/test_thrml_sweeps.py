"""Rules, proofs and the chip get their answers from thrml's sweeps of the graph that we report."""

import jax
import numpy as np
import pytest
import thrml
from oracle import assert_within_errors
from programs import result
from thrml.models import SpinEBMFactor

import pln_thrml as pln
from pln_thrml.graph import spin_terms
from pln_thrml.rules.chains import Chain, Transition, compile_chains, ising_weights
from pln_thrml.rules.sampled import sample_chains
from pln_thrml.sampling import block_gibbs, kernels, paths
from pln_thrml.settings import DEFAULTS

LINKS = "(p0 (stv 0.9 0.9))" + "".join(
    f"((Implication p{n} p{n + 1}) (stv 0.95 0.9))" for n in range(3)
)
CALLS = {
    "a loose pair": (lambda: pln.modus_ponens((0.8, 0.9), (0.9, 0.85)), 0.724),
    "a stiff pair": (lambda: pln.modus_ponens((0.8, 0.9), (1, 0.85)), 0.804),
    "one free spin": (lambda: pln.inversion((0.1, 1), (0.4, 1), (0.8, 1)), 0.2),
    "a deduction": (lambda: pln.deduction(*[(s, 1) for s in (0.1, 0.3, 0.4, 0.8, 0.95)]), 0.7929),
    "a proof": (lambda: pln.KnowledgeBase(LINKS).prove("p3"), 0.7798),
    "the chip": (lambda: pln.modus_ponens((0.8, 0.9), (0.9, 0.85), backend="tsu"), 0.724),
}


@pytest.fixture
def _fresh_programs():
    """What a test does to thrml only shows in programs that are compiled afterwards."""
    for compiled in paths._compile, block_gibbs._compile:
        compiled.cache_clear()
    yield
    for compiled in paths._compile, block_gibbs._compile:
        compiled.cache_clear()


@pytest.mark.parametrize("name", CALLS)
def test_the_answers_are_right(name):
    call, truth = CALLS[name]
    assert call().strength == pytest.approx(truth, abs=0.02 if name == "the chip" else 0.005)


@pytest.mark.usefixtures("_fresh_programs")
@pytest.mark.parametrize("name", CALLS)
def test_without_thrmls_sweep_there_is_no_right_answer(name, monkeypatch):
    monkeypatch.setattr(thrml, "sample_blocks", lambda key, free, _, __, notes: (free, notes))
    with pytest.raises(pln.ConvergenceError):
        CALLS[name][0]()


@pytest.mark.usefixtures("_fresh_programs")
@pytest.mark.parametrize("name", [name for name in CALLS if name != "the chip"])
def test_with_a_sweep_that_ignores_the_graph_the_answers_are_wrong(name, monkeypatch):
    def toss_coins(key, free, clamped, program, notes):
        return [jax.random.bernoulli(key, shape=block.shape) for block in free], notes

    monkeypatch.setattr(thrml, "sample_blocks", toss_coins)
    assert CALLS[name][0]().strength == pytest.approx(0.5, abs=0.005)


@pytest.mark.usefixtures("_fresh_programs")
def test_thrml_gets_the_weights_that_the_report_prints(metta, monkeypatch):
    seen, build = [], thrml.FactorSamplingProgram.__init__

    def watched(self, spec, samplers, factors, others):
        assert [type(factor) for factor in factors] == [SpinEBMFactor] * 2
        assert [block.node_type for block in spec.free_blocks] == [thrml.SpinNode] * 2
        jax.debug.callback(lambda *weights: seen.extend(weights), *[f.weights for f in factors])
        build(self, spec, samplers, factors, others)

    monkeypatch.setattr(thrml.FactorSamplingProgram, "__init__", watched)
    # A single kernel cannot call back.
    monkeypatch.setattr(kernels, "_call_whole", lambda jitted, *arguments: jitted(*arguments))
    report = result(metta, "(thrml-report (thrml-mp (stv 0.8 0.9) (stv 0.9 0.85)))")
    assert report[0] == "Report", report
    fields = {name: values for name, *values in report[1:]}
    printed = [term[-1] for term in fields["biases"] + fields["couplings"]]
    assert np.concatenate(seen) == pytest.approx(printed)


def random_chains(lengths):
    rng = np.random.default_rng(0)

    def number():
        return float(rng.choice([0, 0.001, 0.99, 1, *rng.random(3)]))

    def step():
        """Mostly strong, so that the first spin still matters at the end."""
        return Transition("Y", 1 - number() ** 8 / 8, number() / 20)

    return [
        Chain("X", rng.uniform(0.1, 0.9), rng.random() < 0.5, tuple(step() for _ in range(length)))
        for length in lengths
    ]


def test_the_quick_weights_of_chains_are_their_ising_form():
    graph, _ = compile_chains(random_chains([1, 2, 7, 1]))
    biases, couplings = ising_weights(graph)
    of_spins, of_pairs = spin_terms(graph)
    assert biases == pytest.approx(of_spins.weights)
    assert couplings[:, of_pairs.nodes[:, 0]] == pytest.approx(of_pairs.weights)


def test_chains_of_any_lengths_side_by_side():
    chains = random_chains([2, 1, 40, 3, 1, 15, 16, 17, 2, 2, 1, 300, 3] * 3)
    _, found = sample_chains(chains, DEFAULTS)
    assert found.stderr.max() <= 0.001
    assert_within_errors(found.probability, found.stderr, [chain.strength() for chain in chains])


@pytest.mark.parametrize("ab", [0.9, 1.0])
def test_a_fine_tolerance_shows_no_bias_from_the_start(ab):
    found = pln.modus_ponens((0.8, 1), (ab, 1), tolerance=0.00005)
    assert found.stderr <= 0.00005
    assert abs(found.strength - (0.8 * ab + 0.2 * 0.02)) <= 5 * found.stderr
