"""A classifier with one generative tree model, or a mixture of them, for each class."""

from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pln_thrml.arrays import Floats, Ints
from pln_thrml.errors import PLNError
from pln_thrml.graph.spanning import Tree, chow_liu, pair_counts, random_trees
from pln_thrml.trees.model import TreeModel

MAX_VALUES = 16
_BATCH = 128


class TreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Features are whole numbers from 0 to 15, or anything if `binarize` is set.

    Args:
        n_trees: How many trees each class averages its log-likelihood over.
        edges: A graph, such as `grid_edges(28, 28)`, whose random spanning trees to use. By
            default the trees are Chow–Liu trees, each of a bootstrap sample if there are several.
        alpha: The count that is added to each cell of each table.
        binarize: Features above this become 1, and the others 0.
        discriminative_epochs: Passes of gradient descent on P(class | features), after counting.
    """

    def __init__(
        self,
        n_trees: int = 10,
        edges: ArrayLike | None = None,
        alpha: float = 0.1,
        binarize: float | None = None,
        discriminative_epochs: int = 0,
        learning_rate: float = 0.01,
        random_state: int = 0,
    ) -> None:
        self.n_trees = n_trees
        self.edges = edges
        self.alpha = alpha
        self.binarize = binarize
        self.discriminative_epochs = discriminative_epochs
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        if self.n_trees < 1 or self.alpha <= 0:
            raise PLNError("n_trees must be 1 or more, and alpha above 0")
        rows, rng = self._coded(features, MAX_VALUES), np.random.default_rng(self.random_state)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        self.class_log_prior_ = np.log(np.bincount(classes) / len(classes))
        values = max(int(rows.max()) + 1, 2)
        models = [self._count(rows[classes == k], values, rng) for k in range(len(self.classes_))]
        self.model_: TreeModel = jax.tree.map(lambda *parts: jnp.stack(parts), *models)
        """A batch of `(classes, n_trees)`."""
        if self.discriminative_epochs:
            self._discriminate(rows, classes, rng)
        return self

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        rows = self._coded(validate_data(self, X, reset=False), self.model_.unary.shape[-1])
        batches = np.resize(rows, (-(-len(rows) // _BATCH), _BATCH, rows.shape[1]))
        found = [_log_posterior(self.model_, self.class_log_prior_, batch) for batch in batches]
        return np.concatenate(found, dtype=float)[: len(rows)]

    def predict_proba(self, X: ArrayLike) -> Floats:
        probabilities = np.exp(self.predict_log_proba(X))
        return probabilities / probabilities.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]

    def predict(self, X: ArrayLike) -> Any:
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def sample(self, count: int, seed: int = 0) -> Ints:
        """`(count, classes, features)`, from each class's first tree."""
        check_is_fitted(self)
        first: TreeModel = jax.tree.map(lambda part: part[:, 0], self.model_)
        return np.asarray(first.sample(jax.random.key(seed), count))

    def _coded(self, features: Floats, values: int) -> Ints:
        if self.binarize is not None:
            return (features > self.binarize).astype(np.int8)
        if not np.isin(features, np.arange(values)).all():
            raise PLNError(
                f"features must be whole numbers from 0 to {values - 1}; or set binarize"
            )
        return features.astype(np.int8)

    def _count(self, rows: Ints, values: int, rng: np.random.Generator) -> TreeModel:
        if self.edges is not None:
            trees = random_trees(self.edges, self.n_trees, int(rng.integers(2**31)), rows.shape[1])
        else:
            samples = [rng.choice(rows, len(rows)) for _ in range(self.n_trees)]
            trees = Tree.stack([chow_liu(part) for part in (samples if samples[1:] else [rows])])
        counts = np.stack(
            [pair_counts(rows, Tree(*tree), values) for tree in zip(*trees, strict=True)]
        )
        is_root = (trees.parents == np.arange(rows.shape[1]))[..., None]
        own, cells = counts.sum(axis=-1) + self.alpha, counts + self.alpha
        unary = is_root * np.log(own / own.sum(axis=-1, keepdims=True))
        return TreeModel(trees, unary, np.log(cells / cells.sum(axis=-2, keepdims=True)))

    def _discriminate(self, rows: Ints, classes: Ints, rng: np.random.Generator) -> None:
        optimiser, tree = optax.adam(self.learning_rate), self.model_.tree
        # The counted models are overconfident on their own data, which would leave no gradient.
        temperature = np.sqrt(rows.shape[1])

        def loss(tables: Any, batch: Any, labels: Any) -> Any:
            logits = _log_posterior(TreeModel(tree, *tables), self.class_log_prior_, batch)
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
def _log_posterior(model: TreeModel, log_prior: Any, rows: Any) -> jax.Array:
    return jax.nn.log_softmax(model.log_likelihood(rows[:, None, None]).mean(axis=-1) + log_prior)
