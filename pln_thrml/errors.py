"""The failures that users are meant to see. Each message names the cause and the fix."""

GIVE_A_PROBABILITY = "give a number from 0 to 1, written like 0.5"  # to MeTTa, .5 is a symbol


class PLNError(ValueError):
    """A call that cannot be answered. MeTTa shows it as `(Error call "message")`."""


class ImpossibleError(PLNError):
    """What is given has probability 0."""


class UnmentionedError(PLNError):
    """The question names something that the knowledge never mentions."""


class LimitError(PLNError):
    """The input is past a stated limit."""


class ConvergenceError(PLNError):
    """The chains did not reach the tolerance within the budget."""


class SourceError(PLNError):
    """A fault in a file, at a known line."""

    def __init__(self, source: object, line: int, cause: str) -> None:
        super().__init__(f"{source}:{line}: {cause}")
