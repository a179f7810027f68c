"""Pictures through Graphviz."""

import textwrap
from pathlib import Path
from typing import Any

from pln_thrml.errors import PLNError
from pln_thrml.knowledge.files import FilePath, write_atomically


def new_graph(**attributes: object) -> Any:
    from pygraphviz import AGraph

    graph = AGraph(directed=True, strict=False, fontname="sans-serif", pad=0.2, **attributes)
    for defaults in graph.node_attr, graph.edge_attr:
        defaults.update(fontname="sans-serif", fontsize=11)
    return graph


def save(graph: Any, path: FilePath, layout: str = "dot") -> None:
    if (kind := Path(path).suffix.lower()) not in (".svg", ".png"):
        raise PLNError(f"{path}: end the picture's name with .svg or .png")
    write_atomically(path, graph.draw(format=kind[1:], prog=layout))


def label(*lines: str) -> str:
    """Text that Graphviz takes for no markup, escape or entity."""
    wrapped = [part for line in lines for part in textwrap.wrap(line, 44)]
    return "".join(
        f"{part.replace('&', '&amp;').replace(chr(92), chr(92) * 2)}\\n" for part in wrapped
    )
