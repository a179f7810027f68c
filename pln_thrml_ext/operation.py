"""What a table of operations holds."""

from collections.abc import Callable
from typing import NamedTuple

from pln_thrml.knowledge.terms import Term


class Operation(NamedTuple):
    """`function(session, *arguments)`, or `function(caller, *arguments)`, gives the results."""

    function: Callable[..., list[Term]]
    needs_caller: bool = False
    unevaluated: int = 0
    """How many of the first arguments hyperon must leave as they are."""
