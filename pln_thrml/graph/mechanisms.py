"""Ways to draw some nodes given others that are simple to run, but too large to write as tables."""

from typing import NamedTuple, TypeAlias

from pln_thrml.graph.factor_graph import Table


class Cause(NamedTuple):
    """With its chance, the head is true if all members of the body are and the gate is open."""

    head: int
    body: tuple[int, ...]
    gate: tuple[int, int] | None
    """A node outside the fixpoint, and the value that it must have."""
    chance: float


class Fixpoint(NamedTuple):
    """Spins that are true only if a chain of causes makes them so, starting from none."""

    members: tuple[int, ...]
    causes: tuple[Cause, ...]
    description: str


class Following(NamedTuple):
    """Nodes drawn from a narrow distribution, conditional on those of them that are set."""

    tables: tuple[Table, ...]
    members: tuple[int, ...]
    """The nodes of the tables that are drawn. The others have their values already."""
    settings: dict[int, int]
    """For a member, the node whose value it takes. That node's last value leaves it free."""
    description: str


Mechanism: TypeAlias = Fixpoint | Following
