import itertools

import jax
import numpy as np
import pytest
import rustworkx as rx
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_within_errors, marginals
from thrml import BlockGibbsSpec, FactorSamplingProgram, SamplingSchedule, sample_states
from thrml.models import SpinGibbsConditional

import pln_thrml
from pln_thrml.graph import FactorGraph, Factors, ising_graph, spin_terms
from pln_thrml.graph.colouring import CLAMPED, colour, validate_colouring
from pln_thrml.graph.order_search import complete_order
from pln_thrml.graph.ordering import Width, neighbours_in
from pln_thrml.graph.support import possible_values
from pln_thrml.sampling import Request, backend
from pln_thrml.sampling.export import export

SIZE = 7
scopes = st.lists(st.lists(st.integers(0, SIZE - 1), min_size=1, max_size=4, unique=True))
clamps = st.dictionaries(st.integers(0, SIZE - 1), st.booleans(), max_size=3)


def random_graph(scopes, clamped):
    rng = np.random.default_rng(len(scopes))
    factors = [Factors.table([scope], rng.uniform(0.05, 1, 2 ** len(scope))) for scope in scopes]
    return FactorGraph(SIZE, factors, clamped)


@given(scopes, clamps)
def test_elimination_equals_enumeration(scopes, clamped):
    graph = random_graph(scopes, clamped)
    found = backend("exact")(graph, Request(range(SIZE))).probability[0]
    assert found == pytest.approx(marginals(graph))


@given(scopes, clamps, st.sets(st.integers(0, SIZE - 1), min_size=1))
def test_any_few_marginals_of_a_directed_network_equal_enumeration(scopes, clamped, wanted):
    rng = np.random.default_rng(len(scopes))
    families = {node: [node] for node in range(SIZE)} | {max(s): sorted(s) for s in scopes}
    factors = [
        Factors.conditional([family], rng.uniform(0.05, 0.95, 2 ** (len(family) - 1)))
        for family in families.values()
    ]
    graph, nodes = FactorGraph(SIZE, factors, clamped), list(wanted)
    found = backend("exact")(graph, Request(nodes)).probability[0]
    assert found == pytest.approx(marginals(graph)[nodes])


@given(scopes, clamps)
def test_no_value_that_can_occur_is_ruled_out(scopes, clamped):
    rng = np.random.default_rng(len(scopes))
    factors = [Factors.table([scope], rng.random(2 ** len(scope)) < 0.7) for scope in scopes]
    graph = FactorGraph(SIZE, factors, clamped)
    states = np.indices([2] * SIZE).reshape(SIZE, -1)
    is_clamped = (list(clamped.values()) == states[list(clamped)].T).all(axis=1)
    for state in states.T[graph.allows(states) & is_clamped]:
        assert possible_values(graph)[0, range(SIZE), state].all()


def test_a_shuffled_grid_gets_an_order_as_narrow_as_its_side():
    side = 18
    edges = np.array(rx.generators.grid_graph(side, side).edge_list())
    edges = np.random.default_rng(0).permutation(side**2)[edges].tolist()
    order = complete_order(neighbours_in(range(side**2), edges), [2] * side**2, Width(side, 2**28))
    assert sorted(order) == list(range(side**2))


@given(scopes)
def test_the_ising_form_is_the_same_distribution(scopes):
    graph = random_graph(scopes, {})
    biases, *products = spin_terms(graph)
    again = ising_graph(biases.weights, *[(terms.nodes, terms.weights) for terms in products])
    assert marginals(again) == pytest.approx(marginals(graph))


def test_ising_weights_have_thrmls_sign_and_scale():
    pair = ising_graph([0.3, 0.0], ([[0, 1]], [0.5]))
    assert 2 * marginals(pair) - 1 == pytest.approx([np.tanh(0.3), np.tanh(0.3) * np.tanh(0.5)])


@given(scopes, clamps)
def test_colours_differ_within_every_factor(scopes, clamped):
    colours = colour(SIZE, [np.array([scope]) for scope in scopes], clamped)
    assert {spin for spin in range(SIZE) if colours[spin] == CLAMPED} == set(clamped)
    for scope in scopes:
        for a, b in itertools.combinations(set(scope) - set(clamped), 2):
            assert colours[a] != colours[b]


def test_a_wrong_colouring_is_refused():
    with pytest.raises(ValueError, match="spins 0 and 2"):
        validate_colouring(np.array([0, 1, 0]), [np.array([[0, 1, 2]])])


def test_tables_must_be_finite():
    with pytest.raises(ValueError, match="NaN"):
        ising_graph([np.nan])


@pytest.mark.parametrize(("c", "bc", "truth"), [(0.4, 0.95, 0.79286), (0.3, 1.0, 0.8)])
def test_an_export_is_sampled_by_thrml_alone(c, bc, truth):
    premises = [(strength, 0.9) for strength in (0.1, 0.3, c, 0.8, bc)]
    model = export(pln_thrml.deduction(*premises).graph, chains=20_000)
    for item in [*model.nodes, *model.factors, *model.free_blocks, *model.clamped_blocks]:
        assert type(item).__module__.startswith("thrml.")

    spec = BlockGibbsSpec(model.free_blocks, model.clamped_blocks)
    samplers = [SpinGibbsConditional()] * len(model.free_blocks)
    program = FactorSamplingProgram(spec, samplers, model.factors, [])
    last = [block for block in model.free_blocks if model.nodes[2] in block]

    def run(key, start):
        schedule = SamplingSchedule(10, 1, 1)
        return sample_states(key, program, schedule, start, model.clamped_states, last)[0]

    drawn = jax.vmap(run)(jax.random.split(jax.random.key(0), 20_000), model.free_states)
    assert_within_errors(drawn.mean(), np.sqrt(truth * (1 - truth) / 20_000), truth)
