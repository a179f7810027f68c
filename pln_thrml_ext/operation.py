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
    most_arguments: int = 12
    """There is a rule for each count up to this, so that a wrong count gets a message.

    With `needs_caller` each count also has a type, and `help!` prints once for every type that is
    long enough for its parameters. So this is then the number of parameters in the `@doc`.
    """
