"""Tree models against enumeration, and the trees that they stand on."""

import itertools
import runpy

import jax
import numpy as np
import pytest
import rustworkx as rx
from oracle import assert_within_errors
from programs import ROOT
from scipy.special import logsumexp
from sklearn.datasets import load_digits
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import BernoulliNB

from pln_thrml.graph.spanning import mutual_information
from pln_thrml.sampling import Request, backend
from pln_thrml.trees import (
    Tree,
    TreeClassifier,
    TreeModel,
    chow_liu,
    grid_edges,
    maximum_tree,
    random_trees,
)

RNG = np.random.default_rng(0)
TREES = Tree.stack(
    [Tree.from_edges(5, [[3, 0], [0, 1], [4, 3], [3, 2]]), Tree.from_edges(5, [[4, 1], [2, 0]])]
)
MODEL = TreeModel(TREES, RNG.normal(size=(3, 1, 5, 3)), RNG.normal(size=(2, 5, 3, 3)))
STATES = np.array(list(itertools.product(range(3), repeat=5)))
SCORES = np.array(
    [
        [
            sum(
                unary[node, STATES[:, node]]
                + (node != up) * pairs[node, STATES[:, node], STATES[:, up]]
                for node, up in enumerate(parents)
            )
            for parents, pairs in zip(TREES.parents, MODEL.pairwise, strict=True)
        ]
        for (unary,) in MODEL.unary
    ]
)
LOG_Z = logsumexp(SCORES, axis=-1)
PROBABILITIES = np.exp(SCORES - LOG_Z[..., None])
MARGINALS = np.einsum("abs,snk->abnk", PROBABILITIES, np.eye(3)[STATES])


def test_exact_quantities_under_jit():
    assert jax.jit(TreeModel.log_normaliser)(MODEL) == pytest.approx(LOG_Z, abs=1e-4)
    assert jax.jit(TreeModel.marginals)(MODEL) == pytest.approx(MARGINALS, abs=1e-5)
    assert (jax.jit(TreeModel.most_likely)(MODEL) == STATES[SCORES.argmax(axis=-1)]).all()
    likelihoods = jax.jit(TreeModel.log_likelihood)(MODEL, STATES[:, None, None])
    assert np.exp(np.moveaxis(likelihoods, 0, -1)) == pytest.approx(PROBABILITIES, abs=1e-5)


def test_the_gradient_of_the_log_normaliser_is_the_marginals():
    gradient = jax.grad(lambda unary: MODEL._replace(unary=unary).log_normaliser().sum())(
        MODEL.unary
    )
    assert gradient[:, 0] == pytest.approx(MARGINALS.sum(axis=1), abs=1e-5)


@pytest.mark.parametrize("method", [TreeModel.sample, TreeModel.gibbs])
def test_samples_have_the_joint_distribution(method):
    count = 4000
    draws = np.asarray(jax.jit(method, static_argnums=2)(MODEL, jax.random.key(0), count))
    agree, truth = draws[..., :, None] == draws[..., None, :], STATES[:, :, None] == STATES[:, None]
    for found, expected in [
        (np.eye(3)[draws], MARGINALS),
        (agree, np.einsum("abs,sij->abij", PROBABILITIES, truth)),
    ]:
        assert_within_errors(found.mean(axis=0), np.sqrt(0.25 / count), expected)


@pytest.mark.parametrize("name", ["gibbs", "exact"])
def test_a_model_is_a_graph_for_the_back_ends(name):
    model = TreeModel(Tree(*[part[0] for part in TREES]), MODEL.unary[0, 0], MODEL.pairwise[0])
    found = backend(name)(model.graph(), Request(range(5), values=2))
    assert_within_errors(found.probability, found.stderr, MARGINALS[0, 0, :, 2])


def edges_of(tree):
    return {frozenset(pair) for pair in enumerate(tree.parents.tolist()) if pair[0] != pair[1]}


def test_the_maximum_tree_is_the_heaviest_of_all():
    edges = list(itertools.combinations(range(5), 2))
    weights = dict(
        zip(map(frozenset, edges), np.random.default_rng(1).normal(size=10), strict=True)
    )

    def is_tree(chosen):
        graph = rx.PyGraph()
        graph.extend_from_edge_list(chosen)
        return len(graph) == 5 and rx.is_connected(graph)

    trees = [set(map(frozenset, c)) for c in itertools.combinations(edges, 4) if is_tree(list(c))]
    heaviest = max(trees, key=lambda tree: sum(map(weights.get, tree)))
    assert edges_of(maximum_tree(5, edges, list(weights.values()))) == heaviest


def test_random_trees_span_their_graph_and_differ():
    edges = grid_edges(3, 4)
    found = [edges_of(Tree(*tree)) for tree in zip(*random_trees(edges, 20), strict=True)]
    assert {len(tree) for tree in found} == {11}
    assert set().union(*found) == set(map(frozenset, edges.tolist()))


def test_mutual_information_skips_missing_cells():
    rows = np.random.default_rng(2).integers(-1, [2, 3, 4], (300, 3))
    for a, b in itertools.combinations(range(3), 2):
        both = rows[(rows[:, [a, b]] >= 0).all(axis=1)]
        assert mutual_information(rows)[a, b] == pytest.approx(
            mutual_info_score(both[:, a], both[:, b])
        )


def test_chow_liu_finds_the_tree_behind_the_data():
    tree = Tree.from_edges(6, [[0, 3], [3, 1], [3, 5], [5, 2], [2, 4]])
    model = TreeModel(tree, np.zeros((6, 2)), np.tile(1.5 * np.eye(2), (6, 1, 1)))
    assert edges_of(chow_liu(model.sample(jax.random.key(0), 5000))) == edges_of(tree)


def test_a_loop_is_no_tree():
    with pytest.raises(ValueError, match="hold a loop"):
        Tree.from_edges(3, [[0, 1], [1, 2], [2, 0]])


IMAGES, DIGITS = load_digits(return_X_y=True)


def test_the_classifier_beats_naive_bayes_inside_scikit_learn():
    models = TreeClassifier(binarize=7), BernoulliNB(binarize=7)
    ours, naive = (cross_val_score(m, IMAGES, DIGITS.astype(str), cv=3).mean() for m in models)
    assert ours > naive + 0.02


def test_discriminative_training_improves_grid_trees():
    def fitted(epochs):
        model = TreeClassifier(2, 1, grid_edges(8, 8), binarize=7, discriminative_epochs=epochs)
        return model.fit(IMAGES[::2], DIGITS[::2])

    counted, trained = fitted(0), fitted(20)
    assert trained.score(IMAGES[1::2], DIGITS[1::2]) > counted.score(IMAGES[1::2], DIGITS[1::2])
    assert trained.predict_proba(IMAGES[:3]).sum(axis=1) == pytest.approx(1)
    assert counted.score(16 * counted.sample(20).reshape(-1, 64), np.tile(range(10), 20)) > 0.8


def test_too_many_columns_are_refused():
    with pytest.raises(ValueError, match="limit is 16,384"):
        chow_liu(np.eye(2, dtype=int).repeat(5000, axis=1))


def test_features_must_be_few_values():
    with pytest.raises(ValueError, match="set binarize"):
        TreeClassifier().fit(IMAGES / 3, DIGITS)


def test_trees_segment_better_than_independent_pixels():
    example = runpy.run_path(str(ROOT / "examples/segmentation.py"))
    plain, trees = (example["held_out_accuracy"](example[n]) for n in ["independent", "with_trees"])
    assert trees > plain + 0.02
