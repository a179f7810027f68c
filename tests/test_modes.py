"""Graphs with several modes get the answer that weighs them all."""

import numpy as np
import pytest
from hidden_mode import hidden_mode
from oracle import assert_within_errors
from traps import gated_clique, hidden_fault, spin_glass

from pln_thrml import ConvergenceError, KnowledgeBase
from pln_thrml.sampling import Request, backend

FAULTS = {
    "present": {"priors": [0.9, 0.1]},
    "absent": {"priors": [0.1, 0.9], "present": 0},
    "too rare for the prior to show": {"priors": [1 - 1e-6, 1e-6]},
    "behind relays of few neighbours": {"priors": [1 - 1e-5, 1e-5], "relays": 62},
    "one of many kinds": {"priors": [1 - 39e-5] + [1e-5] * 39, "band": 9},
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", FAULTS)
def test_a_hidden_fault(name, seed):
    graph, truth = hidden_fault(**FAULTS[name])
    found = backend("gibbs")(graph, Request([0] * len(truth), seed=seed, values=range(len(truth))))
    assert_within_errors(found.probability, found.stderr, truth)


def test_a_hidden_fault_in_a_band_too_wide_to_solve():
    """Each test is 0.02 nats of evidence for the fault, so 1,500 outweigh any doubt."""
    graph, _ = hidden_fault([0.999, 0.001], parts=400, band=60)
    found = backend("auto")(graph, Request([0]))
    assert (found.method, found.probability[0, 0] > 0.99) == ("tempering", True)


@pytest.mark.parametrize("name", ["auto", "gibbs"])
def test_a_hidden_fault_in_a_knowledge_base(name):
    text, given, truth = hidden_mode(band=14)
    found = KnowledgeBase(text).query("faulty", given, backend=name)
    assert_within_errors(found.strength, found.stderr, truth)


def test_stock_is_right_or_refuses():
    graph, truth = hidden_fault([0.9, 0.1], band=9)
    try:
        found = backend("stock")(graph, Request([0], tolerance=0.02))
    except ConvergenceError:
        return
    assert_within_errors(found.probability, found.stderr, truth[1])


@pytest.mark.parametrize("odds", [-1, 8])
def test_a_narrow_well_in_an_undirected_graph(odds):
    graph, truth = gated_clique(odds=odds)
    found = backend("auto")(graph, Request([0]))
    assert_within_errors(found.probability, found.stderr, truth)


def test_a_spin_glass():
    graph, request = spin_glass(16, seed=1), Request(range(256))
    found, exact = (backend(name)(graph, request) for name in ("gibbs", "exact"))
    assert found.method == "tempering"
    assert np.abs(found.probability - exact.probability).max() <= 0.02
