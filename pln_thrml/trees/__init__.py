"""Markov random fields approximated by spanning trees, on which everything is exact."""

from typing import Any

from pln_thrml.graph.spanning import Tree, chow_liu, grid_edges, maximum_tree, random_trees
from pln_thrml.trees.model import TreeModel

__all__ = ["Tree", "TreeModel", "chow_liu", "grid_edges", "maximum_tree", "random_trees"]


def __getattr__(name: str) -> Any:
    """`TreeClassifier` is imported on demand, as it needs the `classifier` extra."""
    if name != "TreeClassifier":
        raise AttributeError(name)
    from pln_thrml.trees.classifier import TreeClassifier

    return TreeClassifier
