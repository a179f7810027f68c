"""Data flows one way, so imports do."""

import ast

import pytest
from programs import ROOT

BASICS = {"arrays", "errors", "progress"}
ANSWERING = {"truth", "knowledge", "graph", "sampling", "chip", "settings", "conclusion", "drawing"}
MAY_IMPORT = {
    "truth": set(),
    "graph": set(),
    "knowledge": {"truth"},
    "drawing": {"knowledge"},
    "sampling": {"graph", "chip"},
    "chip": {"graph", "sampling", "knowledge", "drawing"},
    "trees": {"graph"},
    "settings": {"sampling", "chip"},
    "conclusion": {"truth", "knowledge", "graph", "sampling", "settings"},
    "learning": {"truth", "knowledge", "graph"},
    "rules": ANSWERING,
    "hybrid": {"rules", "settings"},
    "proofs": ANSWERING | {"rules"},
    "joint": ANSWERING | {"rules"},
    "knowledge_base": ANSWERING | {"rules", "proofs", "joint", "learning"},
} | {name: set() for name in BASICS}
MAY_USE_JAX = {"sampling", "chip", "trees"}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


PARTS = [
    path
    for path in sorted(ROOT.glob("pln_thrml/*"))
    if path.name[0] != "_" and path.suffix != ".typed"
]


@pytest.mark.parametrize("part", PARTS, ids=lambda part: part.stem)
def test_a_layer_imports_only_those_below_it(part):
    names = [name for path in [*part.rglob("*.py")] or [part] for name in imported(path)]
    layers = {name[1] for name in names if name[0] == "pln_thrml"}
    assert layers <= {part.stem} | BASICS | MAY_IMPORT[part.stem]
    libraries = {name[0] for name in names}
    assert not libraries & {"hyperon", "hyperonpy", "pln_thrml_ext"}
    assert part.stem in MAY_USE_JAX or not libraries & {"jax", "thrml"}
