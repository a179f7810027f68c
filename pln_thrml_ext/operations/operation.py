"""What a table of operations holds."""

from collections.abc import Callable, Container
from typing import NamedTuple

from pln_thrml.knowledge.terms import Term

MOST_ARGUMENTS = 12


class Operation(NamedTuple):
    """`function(session, *arguments)`, or `function(caller, *arguments)`, gives the results."""

    function: Callable[..., list[Term]]
    needs_caller: bool = False
    unevaluated: Container[int] = ()
    """The positions of the arguments that the interpreter must leave as they are."""
    most_arguments: int = MOST_ARGUMENTS
    """There is a rule for each count up to this, so that a wrong count gets a message.

    On hyperon, with `needs_caller` each count also has a type, and `help!` prints once for every
    type that is long enough for its parameters. So this is then the number of those in the `@doc`.
    """

    def signature(self, count: int) -> Term:
        """The MeTTa type of a call with that many arguments."""
        types = ["Atom" if at in self.unevaluated else "%Undefined%" for at in range(count)]
        return "->", *types, "Atom"


def with_caller(
    function: Callable[..., list[Term]], most_arguments: int, unevaluated: Container[int] = (0,)
) -> Operation:
    """An operation that needs the interpreter. Most take a KB first, and resolve it themselves."""
    return Operation(function, True, unevaluated, most_arguments)
