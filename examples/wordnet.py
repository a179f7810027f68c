"""Turns the nouns of WordNet (Princeton University) into statements.

    sudo apt install wordnet-base
    python examples/wordnet.py /usr/share/wordnet wordnet.metta

A concept is named by its first word and sense, as in `dog.1`. Its base rate is the share of all
concepts that lie at or below it, so every link agrees with the base rates at its ends.
"""

import re
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import rustworkx as rx

KIND_OF, INSTANCE_OF = "@", "@i"


def records(path: Path) -> Iterator[list[str]]:
    """The fields of each line, without the licence above them and the gloss after them."""
    for line in path.read_text(encoding="utf-8").splitlines():
        if not line.startswith(" "):
            yield line.partition(" | ")[0].split()


def statements(folder: Path) -> Iterator[str]:
    senses = {fields[0]: fields[-int(fields[2]) :] for fields in records(folder / "index.noun")}
    synsets = {fields[0]: fields for fields in records(folder / "data.noun")}
    taxonomy = rx.PyDiGraph()
    node = {}
    for offset, fields in synsets.items():
        word = fields[4].lower()
        name = re.sub(r'[();"$]', "_", word)
        node[offset] = taxonomy.add_node(f"{name}.{senses[word].index(offset) + 1}")
    for offset, fields in synsets.items():
        for symbol, target in pairwise(fields):
            if symbol in (KIND_OF, INSTANCE_OF):
                taxonomy.add_edge(node[offset], node[target], None)
    for concept in taxonomy.node_indices():
        share = (len(rx.ancestors(taxonomy, concept)) + 1) / len(taxonomy)
        yield f"(= (STV {taxonomy[concept]}) (stv {share} 0.99))"
    for below, above in taxonomy.edge_list():
        yield f"((Inheritance {taxonomy[below]} {taxonomy[above]}) (stv 1.0 0.99))"


if __name__ == "__main__":
    _, source, target = sys.argv
    Path(target).write_text("".join(f"{s}\n" for s in statements(Path(source))), encoding="utf-8")
