"""The contract that every back end keeps."""

import itertools
import re
from dataclasses import replace

import numpy as np
import pytest
from oracle import assert_close, assert_within_errors, distributions, marginals

from pln_thrml import ConvergenceError, ImpossibleError, LimitError, PLNError
from pln_thrml.graph import FactorGraph, Factors, ising_graph
from pln_thrml.graph.network import NO_ELIMINATION, eliminate_to_network, plan_network
from pln_thrml.graph.ordering import Width
from pln_thrml.sampling import BACKENDS, Request, backend
from pln_thrml.sampling.block_gibbs import graph_chains
from pln_thrml.sampling.convergence import Budget, run_to_tolerance
from pln_thrml.sampling.spin_gibbs import spin_chains
from pln_thrml.sampling.starts import dispersed_starts, hubs
from pln_thrml.sampling.stock import StockChains
from pln_thrml.sampling.tempering import tempered_chains
from pln_thrml.sampling.tree_gibbs import tree_chains

TOLERANCE = 0.003


def ising(edges, scale=0.6, seed=0):
    rng = np.random.default_rng(seed)
    biases = rng.normal(0, 0.5, np.max(edges) + 1)
    return ising_graph(biases, (edges, rng.normal(0, scale, len(edges))))


def higher_arity():
    rng = np.random.default_rng(1)
    products = ([[0, 1, 2], [2, 3, 4]], [0.8, -0.6]), ([[1, 4, 5, 6]], [0.7])
    graph = ising_graph(rng.normal(0, 0.7, 7), *products)
    table = Factors.table([[6, 0, 3]], rng.uniform(0.2, 1, 8))
    return replace(graph, factors=[*graph.factors, table])


def network(parents, seed=2):
    rng = np.random.default_rng(seed)
    factors = [
        Factors.conditional([[*before, spin]], rng.uniform(0.1, 0.9, 2 ** len(before)))
        for spin, before in enumerate(parents)
    ]
    return FactorGraph(len(parents), factors)


def mixed():
    """Spins 0 and 1, and nodes 2 and 3 of three values."""
    rng = np.random.default_rng(4)
    scopes = [([[0], [1]], (2,)), ([[2], [3]], (3,)), ([[0, 2]], (2, 3)), ([[3, 1]], (3, 2))]
    return FactorGraph(4, [random_factors(rng, *scope) for scope in scopes])


def random_factors(rng, spins, shape):
    return Factors.table(spins, rng.uniform(0.2, 1, (len(spins), *shape)), shape)


def mixed_loop():
    rng = np.random.default_rng(5)
    more = [random_factors(rng, [[2, 3]], (3, 3)), random_factors(rng, [[1, 4, 0]], (2, 5, 2))]
    rows = np.log(rng.dirichlet(np.ones(4), 6)).reshape(1, 1, -1)
    child = Factors(np.array([[2, 0, 5]]), rows, directed=True, values=(3, 2, 4))
    return FactorGraph(6, [*mixed().factors, *more, child])


RING = [[i, (i + 1) % 8] for i in range(8)]
DIAMOND = [[], [0], [0], [2, 1], [3, 0], [4]]
SOFT = {
    "one spin": ising_graph([0.4]),
    "unused spin": FactorGraph(2, [Factors.table([[1]], [1, 3])]),
    "chain": ising([[0, 1], [1, 2], [2, 3]]),
    "hub": ising([[0, leaf] for leaf in range(1, 13)], 0.4),
    "loop": ising(RING),
    "complete": ising(list(itertools.combinations(range(9), 2)), 0.25),
    "repeated edge": ising([[0, 1], [1, 0], [1, 2]]),
    "clamped loop": replace(ising(RING), clamped={2: True, 5: False}),
    "all clamped": replace(ising([[0, 1]]), clamped={0: True, 1: False}),
    "higher arity": higher_arity(),
    "clamped higher arity": replace(higher_arity(), clamped={2: False}),
    "directed": network(DIAMOND),
    "directed with evidence": replace(network(DIAMOND), clamped={4: True}),
    "mixed": mixed(),
    "mixed loop": mixed_loop(),
    "clamped mixed loop": replace(mixed_loop(), clamped={3: 2, 5: 0}),
    "no spins": FactorGraph(2, [Factors.table([[0, 1]], range(1, 13), (3, 4))]),
    "five parents": network([[]] * 5 + [[3, 1, 4, 0, 2]]),
}


def copies(length, prior, last):
    links = Factors.conditional([[i, i + 1] for i in range(length)], [[0, 1]] * length)
    seen = Factors.conditional([[length, length + 1]], last)
    return FactorGraph(length + 2, [Factors.conditional([[0]], prior), links, seen])


HARD = {
    "certain links": replace(copies(6, 0.3, [0.3, 0.8]), clamped={7: True}),
    "rare evidence": replace(copies(2, 1e-5, [1e-5, 0.99]), clamped={3: True}),
    "stiff loop": ising_graph(np.full(8, 0.03), (RING, np.full(8, 12.0))),
    "parity": FactorGraph(
        3, [Factors.table([[0, 1, 2]], [1, 0, 0, 1, 0, 1, 1, 0]), Factors.table([[0]], [1, 4])]
    ),
}


@pytest.fixture(params=BACKENDS)
def estimate(request):
    return backend(request.param)


def network_of(graph, width=NO_ELIMINATION):
    return eliminate_to_network(graph, plan_network(graph.structure, width))


def by_tempering(graph, starts, rng):
    stuck, _ = tree_chains(network_of(graph), starts, hubs(graph), rng)
    return tempered_chains(network_of(graph), stuck, 2**24, rng)[0]


def by_kernel(kernel, width=NO_ELIMINATION):
    return lambda graph, starts, rng: kernel(network_of(graph, width), starts, hubs(graph), rng)[0]


PARTLY = Width(1, 99)
SAMPLERS = {
    "spins": by_kernel(spin_chains),
    "trees": by_kernel(tree_chains),
    "collapsed": by_kernel(tree_chains, PARTLY),
    "tempering": by_tempering,
    "thrml blocks": lambda graph, starts, rng: graph_chains(graph, starts, hubs(graph), rng),
    "stock": StockChains,
}


def markov_chains(sampler):
    """One kind of chain, with no other to fall back on."""

    def estimate(graph, request):
        rng = np.random.default_rng(0)
        chains = SAMPLERS[sampler](graph, dispersed_starts(graph, rng, 256), rng)
        return run_to_tolerance(chains, graph, request, Budget(2**15, 2**10), "gibbs")

    return estimate


def pairs(graphs):
    """Each sampler, with each of the graphs that it takes and that leave it something to do."""
    for sampler, (name, graph) in itertools.product(SAMPLERS, graphs.items()):
        core = plan_network(
            graph.structure, PARTLY if sampler == "collapsed" else NO_ELIMINATION
        ).core
        takes_it = sampler not in ("spins", "thrml blocks") or graph.values.max() == 2
        if takes_it and (core or sampler == "stock"):
            yield sampler, name


def check(estimate, graph):
    """Every value of every node."""
    spins, values = np.nonzero(np.arange(graph.values.max()) < graph.values[:, None])
    result = estimate(graph, Request(spins, TOLERANCE, values=values))
    assert result.stderr.max() <= TOLERANCE
    truth = [distributions(graph, member)[spins, values] for member in range(graph.batch)]
    assert_close(result.probability, result, truth)


PAST_THE_CHIP = {
    "mixed loop": "needs ±",
    "clamped mixed loop": "needs ±",
    "parity": "needs ±",
    "five parents": "would not mix|needs ±",
    "stiff loop": "would not mix",
}


@pytest.mark.parametrize("name", SOFT | HARD)
def test_marginals_match_enumeration(estimate, name):
    try:
        check(estimate, (SOFT | HARD)[name])
    except PLNError as error:
        if not (estimate is backend("tsu") and re.search(PAST_THE_CHIP[name], str(error))):
            raise


@pytest.mark.parametrize(("sampler", "name"), list(pairs(SOFT)))
def test_markov_chains_match_enumeration(sampler, name):
    check(markov_chains(sampler), SOFT[name])


@pytest.mark.parametrize(("sampler", "name"), list(pairs(HARD)))
def test_stuck_chains_give_an_error_or_the_right_answer(sampler, name):
    try:
        check(markov_chains(sampler), HARD[name])
    except ConvergenceError as error:
        assert "budget" in str(error)  # noqa: PT017


@pytest.mark.parametrize("name", ["certain links", "rare evidence"])
def test_trees_cross_what_stops_single_spins(name):
    check(markov_chains("trees"), HARD[name])


@pytest.mark.parametrize("name", ["stiff loop", "parity"])
def test_tempering_crosses_what_stops_trees(name):
    check(markov_chains("tempering"), HARD[name])


def test_thrmls_blocks_take_hubs_of_any_degree():
    edges = [[hub, 3 + leaf] for hub, count in enumerate([30, 200, 600]) for leaf in range(count)]
    graph, request = ising(edges, 0.03), Request(range(603))
    found = markov_chains("thrml blocks")(graph, request)
    assert_close(found.probability, found, backend("exact")(graph, request).probability)


@pytest.mark.parametrize("name", ["loop", "hub", "directed with evidence"])
def test_on_an_accelerator_thrml_sweeps_graphs_of_spins(name, monkeypatch):
    monkeypatch.setattr("pln_thrml.sampling.gibbs.is_accelerated", lambda: True)
    monkeypatch.delattr("pln_thrml.sampling.gibbs.spin_chains")
    monkeypatch.delattr("pln_thrml.sampling.gibbs.tree_chains")
    check(backend("gibbs"), SOFT[name])


@pytest.mark.parametrize(
    ("name", "graph", "method"),
    [
        ("auto", SOFT["loop"], "exact"),
        ("gibbs", SOFT["directed"], "forward"),
        ("gibbs", SOFT["directed with evidence"], "gibbs"),
        ("gibbs", HARD["certain links"], "gibbs"),
        ("gibbs", HARD["stiff loop"], "exact-draws"),
        ("stock", SOFT["directed"], "stock"),
        ("stock", HARD["certain links"], "stock-from-exact-draws"),
        ("tsu", SOFT["chain"], "tsu"),
    ],
)
def test_a_result_names_its_method(name, graph, method):
    result = backend(name)(graph, Request([0]))
    assert (result.method, result.samples == 0) == (method, method == "exact")


@pytest.mark.parametrize("name", ["auto", "exact"])
def test_rare_probabilities_are_exact(name):
    prior = Factors.table([[0]], [1e-30, 1])
    graph = FactorGraph(3, [prior, Factors.conditional([[0, 1], [1, 2]], [[1, 1e-5], [0, 1e-9]])])
    found = backend(name)(graph, Request([0, 1, 2], values=[0, 1, 1]))
    assert found.probability[0] == pytest.approx([1e-30, 1e-5, 1e-14], rel=1e-9, abs=0)


@pytest.mark.parametrize("name", ["gibbs", "stock"])
def test_what_is_rare_is_not_reported_as_impossible(name):
    graph = replace(copies(2, 1e-9, [0, 0]), clamped={})
    found = backend(name)(graph, Request([2, 2, 3, 3], values=[1, 0, 1, 0]))
    rare, common, never, always = found.probability[0]
    assert (0 < rare < 1e-4, 1 - 1e-4 < common < 1, never, always) == (True, True, 0, 1)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (Request([7]), "no node 7; use 0 to 2"),
        (Request([-1]), "no node -1"),
        (Request([0], values=2), "node 0 has no value 2; use 0 to 1"),
        (Request([0, 1], values=[1, -1]), "node 1 has no value -1"),
        (Request([0, 1], values=[1, 1, 1]), "one for each node"),
        (Request([0.5]), "whole numbers"),
        (Request([0], tolerance=0), "tolerance is 0"),
    ],
)
def test_a_request_for_what_the_graph_lacks_is_refused(estimate, asked, message):
    with pytest.raises(PLNError, match=message):
        estimate(ising_graph([0, 0, 0]), asked)


def test_an_empty_request_has_an_empty_answer(estimate):
    assert estimate(SOFT["chain"], Request([])).probability.shape == (1, 0)


@pytest.mark.parametrize("name", ["gibbs", "exact"])
def test_many_parents(name):
    check(backend(name), network([[]] * 10 + [list(range(10))]))


def test_a_batch_is_answered_member_by_member(estimate):
    rng = np.random.default_rng(3)
    check(estimate, ising_graph(rng.normal(size=(5, 8)), (RING, rng.normal(size=8))))


def test_only_the_requested_spins_are_returned(estimate):
    result = estimate(SOFT["loop"], Request([5, 2]))
    assert_close(result.probability, result, [marginals(SOFT["loop"])[[5, 2]]])


def test_a_result_depends_only_on_the_request(estimate):
    first = estimate(SOFT["loop"], Request([0, 1, 2], seed=7))
    other = estimate(SOFT["loop"], Request([0, 1, 2], seed=8))
    again = estimate(SOFT["loop"], Request([0, 1, 2], seed=7))
    assert (first.probability == again.probability).all()
    assert (first.probability != other.probability).any() == (first.samples > 0)


def test_impossible_clamps_are_refused(estimate):
    with pytest.raises(ImpossibleError):
        estimate(replace(copies(3, 0.5, [0, 1]), clamped={0: True, 4: False}), Request([2]))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_markov_chains_refuse_impossible_clamps(sampler):
    graph = replace(copies(1, 0.5, [0, 1]), clamped={0: True, 2: False})
    with pytest.raises((ImpossibleError, ConvergenceError)):
        markov_chains(sampler)(graph, Request([1]))


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (ising_graph([0, 0], ([[0, 2]], [1])), "no node 2"),
        (ising_graph([0, 0], ([[1, 1]], [1])), "twice"),
        (replace(ising_graph([0]), clamped={-1: True}), "no node -1"),
        (replace(ising_graph([0]), clamped={0: 2}), "no value 2"),
    ],
)
def test_malformed_graphs_are_refused(estimate, graph, message):
    with pytest.raises(PLNError, match=message):
        estimate(graph, Request([0]))


@pytest.mark.parametrize("name", ["gibbs", "stock"])
def test_a_tolerance_past_the_budget_is_refused(name):
    with pytest.raises(LimitError, match="raise the tolerance"):
        backend(name)(ising_graph(np.zeros(100)), Request([0], 1e-5))


def curie_weiss(size, coupling, bias):
    """A complete graph, whose marginal is a sum over the number of true spins."""
    edges = list(itertools.combinations(range(size), 2))
    graph = ising_graph(np.full(size, bias), (edges, np.full(len(edges), coupling)))
    true = np.arange(size + 1)
    total = 2 * true - size
    ways = np.cumprod(np.append(1.0, (size - true[:-1]) / true[1:]))
    weights = ways * np.exp(coupling * total**2 / 2 + bias * total)
    return graph, weights @ true / size / weights.sum()


@pytest.mark.parametrize("name", ["auto", "gibbs", "stock"])
def test_a_wide_graph_is_sampled(name):
    graph, truth = curie_weiss(26, 0.015, 0.1)
    result = backend(name)(graph, Request(range(26)))
    assert_within_errors(result.probability, result.stderr, truth)


def test_exact_refuses_a_wide_graph():
    with pytest.raises(LimitError, match="too wide"):
        backend("exact")(curie_weiss(30, 0.01, 0)[0], Request([0]))


def test_the_errors_of_markov_chains_are_calibrated():
    graph, truth = curie_weiss(26, 0.015, 0.1)
    runs = [backend("gibbs")(graph, Request([0], seed=seed)) for seed in range(200)]
    inside = np.mean([abs(run.probability - truth) <= 2 * run.stderr for run in runs])
    assert inside == pytest.approx(0.954, abs=4 * np.sqrt(0.954 * 0.046 / 200))
