"""What our operations remember within one MeTTa runner."""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from hyperon import MeTTa

from pln_thrml.conclusion import Conclusion
from pln_thrml.errors import PLNError
from pln_thrml.knowledge.reader import unquote
from pln_thrml.knowledge.terms import Term, brief, is_string
from pln_thrml.settings import DEFAULTS
from pln_thrml_ext.atoms import Codec


class RuleCall(NamedTuple):
    rule: Callable[..., Conclusion]
    premises: tuple[Term, ...]
    result: Term


class Session:
    def __init__(self, metta: MeTTa) -> None:
        self.codec = Codec(metta.tokenizer())
        self._folder = Path(metta.working_dir() or "")
        self.settings = DEFAULTS
        self.calls: list[RuleCall] | None = None
        """The rule calls made so far, while `thrml-dtv` watches."""
        self.recent: deque[Conclusion] = deque(maxlen=64)
        """The latest results, among which `thrml-report` finds the one that it is given."""

    def path(self, name: Term) -> Path:
        """A relative name starts from the program's folder, as with `import!`."""
        if not is_string(name) or "\0" in unquote(name):
            raise PLNError(f'FILE is {brief(name)}; give a name in quotes, such as "kb.metta"')
        return self._folder / Path(unquote(name)).expanduser()
