"""What our operations remember within one MeTTa program."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pln_thrml.conclusion import Conclusion
from pln_thrml.errors import PLNError
from pln_thrml.knowledge.reader import unquote
from pln_thrml.knowledge.terms import Term, brief, is_string
from pln_thrml.settings import DEFAULTS


class RuleCall(NamedTuple):
    rule: Callable[..., Conclusion]
    premises: tuple[Term, ...]
    result: Term


@dataclass
class Remarks:
    """What a person at the prompt should know of results, which the terms do not say."""

    stderrs: dict[Term, float] = field(default_factory=dict)
    """By `stv`."""
    wordings: dict[tuple[Term, ...], object] = field(default_factory=dict)
    """By all the results of a call, what to print in their place."""

    def clear(self) -> None:
        self.stderrs.clear()
        self.wordings.clear()


class Session:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings = DEFAULTS
        self.calls: list[RuleCall] | None = None
        """The rule calls made so far, while `thrml-dtv` watches."""
        self.remarks: Remarks | None = None
        """Those made so far, while the prompt watches."""
        self.recent: deque[Conclusion] = deque(maxlen=64)
        """The latest results, among which `thrml-report` finds the one that it is given."""

    def answer(self, conclusion: Conclusion) -> tuple[Any, ...]:
        """The `stv` of a conclusion, which is kept for a report."""
        self.recent.appendleft(conclusion)
        truth = "stv", *conclusion
        if self.remarks:
            self.remarks.stderrs[truth] = float(conclusion.stderr)
        return truth

    def worded(self, results: list[Term], wording: object) -> list[Term]:
        """`results`, for which the prompt will print `wording`."""
        if self.remarks:
            self.remarks.wordings[tuple(results)] = wording
        return results

    def unknown(self, results: list[Term], question: Term) -> list[Term]:
        """`results`, which only say that there is no answer."""
        return self.worded(results, f"Unknown: no evidence reaches {brief(question)}")

    def path(self, name: Term) -> Path:
        """A relative name starts from the program's folder, as with `import!`."""
        if not is_string(name) or "\0" in unquote(name):
            raise PLNError(f'FILE is {brief(name)}; give a name in quotes, such as "kb.metta"')
        return self.folder / Path(unquote(name)).expanduser()
