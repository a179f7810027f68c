"""Factor graphs over spins, and the forms that samplers need. Nothing here knows about PLN."""

from pln_thrml.graph.factor_graph import FactorGraph, Factors, Table
from pln_thrml.graph.ising import SpinTerms, ising_graph, spin_terms

__all__ = ["FactorGraph", "Factors", "SpinTerms", "Table", "ising_graph", "spin_terms"]
