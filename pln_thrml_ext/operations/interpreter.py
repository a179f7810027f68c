"""What the operations need from a MeTTa interpreter. Hyperon and PeTTa each provide it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from pln_thrml.knowledge.named import Name, under_name
from pln_thrml.knowledge.store import Store
from pln_thrml.knowledge.terms import Term


class Space(ABC):
    @abstractmethod
    def read(self) -> Store:
        """At least the statements, as they are now. Change them only through this class."""

    def read_definitions(self) -> Store:
        """At least the `(= (STV …) …)` and `(= (kb) …)` atoms."""
        return self.read()

    def read_whole(self) -> Store:
        return self.read()

    @abstractmethod
    def exchange(self, old: Sequence[Term], new: Sequence[Term]) -> None:
        """Remove one copy of each old atom, and add the new ones."""

    def add(self, atom: Term) -> None:
        """As `add-atom` does."""
        self.exchange([], [atom])

    def replace_inferred(self, name: Name, sentences: Sequence[Term]) -> None:
        old = list(self.read().inferred(name).values())
        self.exchange(old, [under_name(name, sentence) for sentence in sentences])


class Interpreter(ABC):
    """The interpreter as one call sees it."""

    @property
    @abstractmethod
    def home(self) -> Space:
        """The caller's `&self`."""

    @abstractmethod
    def evaluate(self, term: Term) -> list[Term]:
        """The results of a term, among which may be `(Error call message)`."""

    @abstractmethod
    def as_space(self, term: Term) -> Space | None:
        """The space that a term stands for, if it stands for one."""

    @abstractmethod
    def new_space(self, store: Store) -> Term:
        """A term for a new space, which takes over the store."""
