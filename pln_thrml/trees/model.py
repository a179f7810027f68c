"""P(x) ∝ exp Σ_i (unary[i, x_i] + pairwise[i, x_i, x_parent(i)]), in JAX.

This is the `exact` back end's variable elimination, with the leaves first. Each node then leaves
its parent a message over one value, and its own table given that value.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from pln_thrml.graph import FactorGraph, Factors
from pln_thrml.graph.elimination import normalise
from pln_thrml.graph.spanning import Tree

_FORBIDDEN = -1e30  # for −∞, whose product with 0 is not a number


class TreeModel(NamedTuple):
    """A pytree, for `jit`, `grad` and `vmap`. Leading axes of its arrays broadcast as a batch.

    Attributes:
        unary: `(…, nodes, values)`.
        pairwise: `(…, nodes, values, parent's values)`. A root's entry is not used.
    """

    tree: Tree
    unary: Any
    pairwise: Any

    def log_normaliser(self) -> Array:
        return self._batched(_log_normaliser, "()")

    def log_likelihood(self, states: Any) -> Array:
        """Of `(…, nodes)` states, whose leading axes broadcast against the model's."""
        return self._batched(_score, "()", jnp.asarray(states, int)) - self.log_normaliser()

    def marginals(self) -> Array:
        """`(…, nodes, values)`."""
        return self._batched(_marginals, "(n,k)")

    def most_likely(self) -> Array:
        return self._batched(_most_likely, "(n)")

    def sample(self, key: Array, count: int) -> Array:
        """`(count, …, nodes)` exact, independent draws."""
        shape = (count, *self._batch_shape(), self.unary.shape[-2])
        return self._batched(_sample, "(n)", jax.random.uniform(key, shape))

    def gibbs(self, key: Array, count: int, sweeps: int = 100) -> Array:
        """The last states of `count` Gibbs chains, which update every other level at once."""
        shape = (count, *self._batch_shape(), self.unary.shape[-2])
        is_odd = self._batched(_odd_levels, "(n)")

        def half_sweep(number: Array, states: Array) -> Array:
            logits = self._batched(_local_logits, "(n,k)", states)
            drawn = jax.random.categorical(jax.random.fold_in(key, number), logits)
            return jnp.where(is_odd == number % 2, drawn, states)

        start = jax.random.randint(
            jax.random.fold_in(key, 2 * sweeps), shape, 0, self.unary.shape[-1]
        )
        states: Array = lax.fori_loop(0, 2 * sweeps, half_sweep, start)
        return states

    def graph(self) -> FactorGraph:
        """One model as a factor graph, for any back end or for export to thrml."""
        size, values = self.unary.shape
        parents = np.asarray(self.tree.parents)
        children = np.flatnonzero(parents != np.arange(size))
        tables = np.asarray(self.pairwise, float)[children].reshape(1, -1, values**2)
        biases = Factors(
            np.arange(size)[:, None], np.asarray(self.unary, float)[None], values=(values,)
        )
        pairs = Factors(np.c_[children, parents[children]], tables, values=(values, values))
        return FactorGraph(size, [biases, pairs] if len(children) else [biases])

    def _batch_shape(self) -> tuple[int, ...]:
        shapes = np.shape(self.tree.parents)[:-1], self.unary.shape[:-2], self.pairwise.shape[:-3]
        return np.broadcast_shapes(*shapes)

    def _batched(self, function: Callable[..., Array], result: str, *per_node: Array) -> Array:
        def one(parents: Array, order: Array, unary: Array, pairwise: Array, *rest: Array) -> Array:
            is_child = (parents != jnp.arange(len(parents)))[:, None, None]
            return function(
                TreeModel(Tree(parents, order), unary, jnp.where(is_child, pairwise, 0)), *rest
            )

        signature = f"(n),(n),(n,k),(n,k,k){',(n)' * len(per_node)}->{result}"
        found: Array = jnp.vectorize(one, signature=signature)(*self.tree, *self[1:], *per_node)
        return found


def _upward(model: TreeModel, reduce: Callable[[Array], Any]) -> tuple[Array, Array]:
    """Each node's table, in the tree's order, and the sum of what the roots leave."""

    def eliminate(fields: Array, entry: Any) -> Any:
        node, parent, pairwise = entry
        table, message = reduce((fields[node][:, None] + pairwise)[None])
        return fields.at[parent].add(message[0]), (table[0], (node == parent) * message[0, 0])

    parents, order = model.tree
    entries = order, parents[order], model.pairwise[order]
    _, (tables, left) = lax.scan(eliminate, model.unary.astype(float), entries, reverse=True)
    return tables, left.sum()


def _downward(model: TreeModel, step: Callable[..., Array], start: Array, *entries: Array) -> Array:
    """Each node's result from its parent's. A root's table is the same for any parent's value."""

    def visit(results: Array, entry: Any) -> Any:
        node, parent, *rest = entry
        return results.at[node].set(step(results[parent], *rest)), None

    parents, order = model.tree
    found: Array = lax.scan(visit, start, (order, parents[order], *entries))[0]
    return found


def _log_normaliser(model: TreeModel) -> Array:
    return _upward(model, normalise)[1]


def _score(model: TreeModel, states: Array) -> Array:
    """A product with indicators, which a batch of models and states turns into one of matrices."""
    own = jax.nn.one_hot(states, model.unary.shape[1])
    cells = own[:, :, None] * own[model.tree.parents, None]
    score = jnp.vdot(cells, jnp.maximum(model.unary[..., None] + model.pairwise, _FORBIDDEN))
    return jnp.where(score > _FORBIDDEN / 2, score, -jnp.inf)


def _marginals(model: TreeModel) -> Array:
    even = jnp.full(model.unary.shape, 1 / model.unary.shape[1])
    return _downward(model, lambda above, table: table @ above, even, _upward(model, normalise)[0])


def _most_likely(model: TreeModel) -> Array:
    choices, _ = _upward(model, lambda joint: (joint.argmax(axis=1), joint.max(axis=1)))
    return _downward(model, lambda above, best: best[above], jnp.zeros(len(choices), int), choices)


def _sample(model: TreeModel, uniforms: Array) -> Array:
    below = _upward(model, normalise)[0].cumsum(axis=1)[:, :-1]

    def draw(above: Array, table: Array, uniform: Array) -> Array:
        return jnp.sum(table[:, above] <= uniform)

    return _downward(model, draw, jnp.zeros(len(below), int), below, uniforms)


def _odd_levels(model: TreeModel) -> Array:
    return _downward(model, lambda above: 1 - above, jnp.zeros(len(model.unary), int))


def _local_logits(model: TreeModel, states: Array) -> Array:
    nodes, parents = jnp.arange(len(states)), model.tree.parents
    logits: Array = model.unary + model.pairwise[nodes, :, states[parents]]
    return logits.at[parents].add(model.pairwise[nodes, states])
