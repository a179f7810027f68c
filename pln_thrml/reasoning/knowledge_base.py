"""A knowledge base, for Python. Terms are given as MeTTa text, or as the tuples that we return."""

from collections.abc import Iterator
from typing import Unpack

from pln_thrml.knowledge.files import FilePath
from pln_thrml.knowledge.reader import read_term
from pln_thrml.knowledge.store import Store
from pln_thrml.knowledge.terms import Term, show
from pln_thrml.knowledge.unification import Bindings, renamed, substitute, unify, variables
from pln_thrml.reasoning.conclusion import Conclusion
from pln_thrml.reasoning.proofs.search import EFFORT, prove
from pln_thrml.settings import DEFAULTS, Keywords


class KnowledgeBase:
    def __init__(self, text: str = "") -> None:
        """Start with the atoms of a MeTTa text."""
        self.store = Store()
        self.add(text)

    def __len__(self) -> int:
        return len(self.store.atoms.terms)

    def __iter__(self) -> Iterator[Term]:
        return iter(list(self.store.atoms.terms.values()))

    def __repr__(self) -> str:
        return f"<KnowledgeBase of {len(self):,} atoms>"

    def add(self, atoms: Term) -> None:
        """Add all the atoms of a text, or none if one is faulty."""
        self.store.read(_text(atoms), "<text>")

    def remove(self, atom: Term) -> bool:
        """Remove one copy of an atom. Returns whether there was one."""
        return self.store.remove(_term(atom))

    def match(self, pattern: Term) -> list[dict[str, Term]]:
        """For each atom that matches, the values of the pattern's variables by name."""
        wanted, atoms = _term(pattern), self.store.atoms
        names, found = variables(wanted), []
        for key in atoms.candidates(wanted):
            bindings: Bindings = {}
            if unify(renamed(atoms.terms[key]), wanted, bindings):
                found.append({name[1:]: substitute(name, bindings) for name in names})
        return found

    def save(self, path: FilePath) -> None:
        """Write an ordinary .metta file. If that fails, the old file stays as it was."""
        self.store.save(path)

    def prove(
        self, term: Term, effort: int = EFFORT, **settings: Unpack[Keywords]
    ) -> Conclusion | None:
        """`PLN.Query`: the most confident proof, rule by rule, or `None` if there is none."""
        return prove(self.store.knowledge, _term(term), DEFAULTS.changed(settings), effort)


def load(*paths: FilePath) -> KnowledgeBase:
    """Read the atoms of .metta files. Nothing in them is run."""
    base = KnowledgeBase()
    for path in paths:
        base.store.load(path)
    return base


def _text(term: Term) -> str:
    return term if isinstance(term, str) else show(term)


def _term(term: Term) -> Term:
    return read_term(_text(term))
