"""Draws where a lowered graph lies on its chip."""

import math
from collections.abc import Sequence
from itertools import product

from pln_thrml.chip.layout import WIRE, Layout
from pln_thrml.drawing import label, new_graph, save
from pln_thrml.knowledge.files import FilePath
from pln_thrml.knowledge.terms import Term, brief

_MOST_NAMED = 60
_SIDE = 720  # points


def draw_placement(layout: Layout, names: Sequence[Term], title: str, path: FilePath) -> None:
    """One copy, in the part of the chip that it spans."""
    chip, holders = layout.chip, layout.holders.tolist()
    key = (
        f"{len(holders):,} cells; {len(layout.shifts):,} copies fit {chip.rows}×{chip.columns}",
        "Yellow: propositions. Grey: helpers, routes.",
        "Blue couplings are positive, red negative.",
    )
    graph = new_graph(
        label=label(title, *key),
        labelloc="t",
        outputorder="nodesfirst",
        inputscale=72,
        splines="curved",
    )
    corner = layout.cells.min(axis=0, initial=max(chip.rows, chip.columns))
    cells = [tuple(cell) for cell in (layout.cells - corner).tolist()]
    spans = (layout.cells - corner).max(axis=0, initial=0) + 1
    pitch = min(_SIDE / spans.max(), 36)
    graph.node_attr.update(shape="point", width=0.03, color="gray75")
    graph.edge_attr.update(dir="none")
    for row, column in product(*map(range, spans)):
        graph.add_node((row, column), pos=f"{column * pitch},{-row * pitch}!")
    is_named = sum(holder != WIRE for holder in holders) <= _MOST_NAMED
    for cell, holder in zip(cells, holders, strict=True):
        colour = "gray60" if holder == WIRE else "gold"
        text = label(brief(names[holder])) if is_named and holder != WIRE else ""
        graph.add_node(cell, width=pitch / 180, color="gray30", fillcolor=colour, xlabel=text)
    for (a, b), coupling in zip(layout.edges.tolist(), layout.couplings.tolist(), strict=True):
        colour = "steelblue" if coupling > 0 else "firebrick"
        graph.add_edge(cells[a], cells[b], color=colour, penwidth=math.sqrt(abs(coupling) + 0.1))
    save(graph, path, "neato")
