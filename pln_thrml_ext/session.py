"""What our operations remember within one MeTTa runner."""

from collections import deque

from hyperon import MeTTa

from pln_thrml.reasoning.conclusion import Conclusion
from pln_thrml.settings import DEFAULTS
from pln_thrml_ext.atoms import Codec


class Session:
    def __init__(self, metta: MeTTa) -> None:
        self.codec = Codec(metta.tokenizer())
        self.settings = DEFAULTS
        self.recent: deque[Conclusion] = deque(maxlen=64)
        """The latest results, among which `thrml-report` finds the one that it is given."""
