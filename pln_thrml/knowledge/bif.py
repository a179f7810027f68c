"""Bayesian networks in the BIF format, as statements. pyAgrum reads the file."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pln_thrml.errors import PLNError
from pln_thrml.knowledge.files import FilePath, read_text
from pln_thrml.knowledge.names import Column
from pln_thrml.knowledge.terms import Term

CONFIDENCE = 0.99
"""A network states no confidences. Being below 1 lets later statements weigh in."""


def read_network(path: FilePath) -> Any:
    import pyagrum

    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, "network.bif")).write_text(read_text(path), encoding="utf-8")
        try:
            network = pyagrum.loadBN(str(copy))
        except pyagrum.GumException as error:
            cause = " ".join(str(error).replace(str(copy), str(path)).split())
            raise PLNError(f"{path}: this is not a BIF network: {cause}") from None
    if not network.size():
        raise PLNError(f"{path}: this holds no BIF network")
    return network


def columns_of(network: Any) -> dict[str, Column]:
    variables = [network.variable(node) for node in sorted(network.nodes())]
    return {
        variable.name(): Column.named(variable.name(), variable.labels()) for variable in variables
    }


def statements_of(network: Any) -> Iterator[Term]:
    """A fact for each root, and a link for each row of each other table."""
    columns = columns_of(network)
    for name, column in columns.items():
        yield from column.declaration()
        table = network.cpt(name)
        parents = [columns[parent] for parent in table.names[:0:-1]]
        rows = table.toarray().reshape(-1, len(column.values))
        conditions = itertools.product(*[parent.literals() for parent in parents])
        for condition, row in zip(conditions, rows, strict=True):
            antecedent = condition[0] if len(condition) == 1 else ("And", *condition)
            for index, term in column.propositions().items():
                truth = "stv", float(f"{row[index] / row.sum():.7g}"), CONFIDENCE
                yield ("Implication", antecedent, term) if parents else term, truth
