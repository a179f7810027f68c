"""A classifier with one generative model for each class: mixtures of tree models."""

from typing import Any, Self

import jax
import numpy as np
import optax
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pln_thrml.arrays import Floats, Ints, log
from pln_thrml.errors import PLNError
from pln_thrml.graph.spanning import Tree, chow_liu_ensemble, pair_counts, random_trees
from pln_thrml.trees.model import TreeModel

MAX_VALUES = 16
_BATCH = 128
_ROWS_A_COMPONENT = 15
_SHARED = 0.01  # of the whole class's counts, added to each component's


class TreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Features are whole numbers from 0 to 15, or anything if `binarize` is set.

    Args:
        n_trees: How many trees each class averages its log-likelihood over.
        n_components: Each tree has this many sets of tables, for k-means clusters of the class.
            A small class gets fewer.
        edges: A graph, such as `grid_edges(28, 28)`, whose random spanning trees to use. By
            default the first tree is the Chow–Liu tree, and the others are near it.
        alpha: The count that is added to each cell of each table.
        binarize: Features above this become 1, and the others 0.
        discriminative_epochs: Passes of gradient descent on P(class | features), after counting.
    """

    def __init__(
        self,
        n_trees: int = 5,
        n_components: int = 16,
        edges: ArrayLike | None = None,
        alpha: float = 0.3,
        binarize: float | None = None,
        discriminative_epochs: int = 0,
        learning_rate: float = 0.01,
        random_state: int = 0,
    ) -> None:
        self.n_trees = n_trees
        self.n_components = n_components
        self.edges = edges
        self.alpha = alpha
        self.binarize = binarize
        self.discriminative_epochs = discriminative_epochs
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        if min(self.n_trees, self.n_components) < 1 or self.alpha <= 0:
            raise PLNError("n_trees and n_components must be 1 or more, and alpha above 0")
        rows, rng = self._coded(features, MAX_VALUES), np.random.default_rng(self.random_state)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        values = max(int(rows.max()) + 1, 2)
        parts = [self._count(rows[classes == k], values, rng) for k in range(len(self.classes_))]
        model, sizes = jax.tree.map(lambda *arrays: np.stack(arrays), *parts)
        self.model_: TreeModel = model
        """A batch of `(classes, n_trees, n_components)`."""
        self.log_weights_ = log(sizes / len(rows))
        """log P(class, component), for each tree."""
        if self.discriminative_epochs:
            self._discriminate(rows, classes, rng)
        return self

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        rows = self._coded(validate_data(self, X, reset=False), self.model_.unary.shape[-1])
        batches = np.resize(rows, (-(-len(rows) // _BATCH), _BATCH, rows.shape[1]))
        found = [_log_posterior(self.model_, self.log_weights_, batch) for batch in batches]
        return np.concatenate(found, dtype=float)[: len(rows)]

    def predict_proba(self, X: ArrayLike) -> Floats:
        probabilities = np.exp(self.predict_log_proba(X))
        probabilities /= probabilities.sum(axis=1, keepdims=True)  # they were summed in float32
        return probabilities

    def predict(self, X: ArrayLike) -> Any:
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def sample(self, count: int, seed: int = 0) -> Ints:
        """`(count, classes, features)`, from each class's first tree."""
        check_is_fitted(self)
        first: TreeModel = jax.tree.map(lambda part: part[:, 0], self.model_)
        choosing, drawing = jax.random.split(jax.random.key(seed))
        classes = np.arange(len(self.classes_))
        chosen = jax.random.categorical(
            choosing, self.log_weights_[:, 0], shape=(count, len(classes))
        )
        picked = first.unary[classes, chosen], first.pairwise[classes, chosen]
        tree = Tree(first.tree.parents[:, 0], first.tree.order[:, 0])
        return np.asarray(TreeModel(tree, *picked).sample(drawing, 1)[0])

    def _coded(self, features: Floats, values: int) -> Ints:
        if self.binarize is not None:
            return (features > self.binarize).astype(np.int8)
        if not np.isin(features, np.arange(values)).all():
            raise PLNError(
                f"features must be whole numbers from 0 to {values - 1}; or set binarize"
            )
        return features.astype(np.int8)

    def _count(self, rows: Ints, values: int, rng: np.random.Generator) -> tuple[TreeModel, Ints]:
        """One class's tables, and the size of each component."""
        seed, size = int(rng.integers(2**31)), rows.shape[1]
        if self.edges is None:
            trees = chow_liu_ensemble(rows, self.n_trees, seed)
        else:
            trees = random_trees(self.edges, self.n_trees, seed, size)
        members = [self._clusters(rows, rng) for _ in range(self.n_trees)]
        counts = np.array(
            [
                [pair_counts(part, Tree(*tree), values) for part in parts]
                for *tree, parts in zip(*trees, members, strict=True)
            ]
        )
        counts += _SHARED * counts.sum(axis=1, keepdims=True)
        trees = Tree(trees.parents[:, None], trees.order[:, None])
        is_root = (trees.parents == np.arange(size))[..., None]
        own, cells = counts.sum(axis=-1) + self.alpha, counts + self.alpha
        unary = is_root * np.log(own / own.sum(axis=-1, keepdims=True))
        model = TreeModel(trees, unary, np.log(cells / cells.sum(axis=-2, keepdims=True)))
        return model, np.array([list(map(len, parts)) for parts in members])

    def _clusters(self, rows: Ints, rng: np.random.Generator) -> list[Ints]:
        distinct = len({row.tobytes() for row in rows})
        count = min(self.n_components, max(distinct // _ROWS_A_COMPONENT, 1))
        means = KMeans(count, n_init=1, random_state=rng.integers(2**31))
        labels = means.fit_predict(rows.astype(np.float32))
        return [rows[labels == component] for component in range(self.n_components)]

    def _discriminate(self, rows: Ints, classes: Ints, rng: np.random.Generator) -> None:
        optimiser, tree = optax.adam(self.learning_rate), self.model_.tree
        # The counted models are overconfident on their own data, which would leave no gradient.
        temperature = np.sqrt(rows.shape[1])

        def loss(tables: Any, batch: Any, labels: Any) -> Any:
            logits = _log_posterior(TreeModel(tree, *tables), self.log_weights_, batch)
            return optax.softmax_cross_entropy_with_integer_labels(
                logits / temperature, labels
            ).mean()

        @jax.jit
        def step(tables: Any, state: Any, batch: Any, labels: Any) -> Any:
            updates, state = optimiser.update(jax.grad(loss)(tables, batch, labels), state)
            return optax.apply_updates(tables, updates), state

        tables = self.model_[1:]
        state = optimiser.init(tables)
        for _ in range(self.discriminative_epochs):
            shape = -(-len(rows) // _BATCH), _BATCH
            for batch in np.resize(rng.permutation(len(rows)), shape):
                tables, state = step(tables, state, rows[batch], classes[batch])
        self.model_ = TreeModel(tree, *tables)


@jax.jit
def _log_posterior(model: TreeModel, log_weights: Any, rows: Any) -> jax.Array:
    joint = model.log_likelihood(rows[:, None, None, None]) + log_weights
    return jax.nn.log_softmax(jax.nn.logsumexp(joint, axis=-1).mean(axis=-1))
