"""Lowering a factor graph to a thermodynamic sampling unit.

factor graph → tables over spins → pairwise weights → cells and routes → a rounded `Layout`
"""
