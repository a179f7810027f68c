"""A knowledge base, for Python. Terms are given as MeTTa text, or as the tuples that we return."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Self, TypeAlias, Unpack

from pln_thrml.conclusion import Conclusion
from pln_thrml.joint import questions
from pln_thrml.joint.checks import Finding, check
from pln_thrml.joint.counting import expected_count
from pln_thrml.joint.explanation import Explanation, explain
from pln_thrml.joint.inference import inferred_sentences
from pln_thrml.knowledge import bif
from pln_thrml.knowledge.files import FilePath
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.named import Name, split_name, under_name
from pln_thrml.knowledge.observing import observation
from pln_thrml.knowledge.reader import read_term, read_terms
from pln_thrml.knowledge.store import Store, paused_collector
from pln_thrml.knowledge.tables import read_table
from pln_thrml.knowledge.terms import Term, show
from pln_thrml.knowledge.unification import Bindings, renamed, substitute, unify, variables
from pln_thrml.learning.tables import learned_atoms
from pln_thrml.proofs.search import EFFORT, prove, prove_matches
from pln_thrml.settings import DEFAULTS, Keywords

Given: TypeAlias = str | Iterable[Term]
"""Propositions, or `(Not …)` of them: several in one text, or a list."""


class KnowledgeBase:
    def __init__(self, text: str = "") -> None:
        """Start with the atoms of a MeTTa text."""
        self.store = Store()
        self._name: Name = None
        self._files_without_statements: list[FilePath] = []
        self.add(text)

    def __len__(self) -> int:
        return len(self.store.atoms.terms if self._name is None else list(self))

    def __iter__(self) -> Iterator[Term]:
        return iter(self.store.atoms_of(self._name))

    def __repr__(self) -> str:
        return f"<KnowledgeBase of {len(self):,} atoms>"

    @property
    def names(self) -> list[str]:
        """The named knowledge bases that this holds."""
        return list(map(show, self.store.statements.names))

    def named(self, name: Term) -> Self:
        """A view that sees one name's atoms and the shared ones, and adds under that name."""
        view = copy.copy(self)
        view._name = _term(name)
        return view

    def add(self, atoms: Term) -> None:
        """Add all the atoms of a text, or none if one is faulty."""
        self.store.read(_text(atoms), "<text>", self._name)

    def observe(self, term: Term, truth: Iterable[float]) -> None:
        """`thrml-observe`: add a statement as new evidence, even if it repeats an earlier one."""
        value = "stv", *map(float, truth)
        self.store.add(under_name(self._name, observation(_term(term), value)))

    def remove(self, atom: Term) -> bool:
        """Remove one copy of an atom. Returns whether there was one."""
        return self.store.remove(under_name(self._name, _term(atom)))

    def match(self, pattern: Term) -> list[dict[str, Term]]:
        """For each atom that matches, the values of the pattern's variables by name."""
        wanted, atoms = _term(pattern), self.store.atoms
        matched = [atoms.terms[key] for key in atoms.candidates(wanted)]
        if self._name is not None:
            own = [atoms.terms[key] for key in atoms.candidates(under_name(self._name, wanted))]
            matched = [atom for atom in matched if split_name(atom)[0] is None]
            matched += [inner for name, inner in map(split_name, own) if name == self._name]
        names, found = variables(wanted), []
        for atom in matched:
            bindings: Bindings = {}
            if unify(renamed(atom), wanted, bindings):
                found.append({name[1:]: substitute(name, bindings) for name in names})
        return found

    def save(self, path: FilePath) -> None:
        """Write an ordinary .metta file. If that fails, the old file stays as it was."""
        self.store.save(path, self._name)

    def prove(
        self, term: Term, effort: int = EFFORT, **settings: Unpack[Keywords]
    ) -> Conclusion | None:
        """`PLN.Query`: the most confident proof, rule by rule, or `None` if there is none."""
        return prove(self._knowledge, _term(term), DEFAULTS.changed(settings), effort)

    def prove_matches(
        self, pattern: Term, effort: int = EFFORT, **settings: Unpack[Keywords]
    ) -> dict[str, Conclusion]:
        """`PLN.Query` with variables: each match that has a proof, by its text."""
        found = prove_matches(self._knowledge, _term(pattern), DEFAULTS.changed(settings), effort)
        return {show(term): conclusion for term, conclusion in found}

    def query(self, term: Term, given: Given = (), **settings: Unpack[Keywords]) -> Conclusion:
        """`thrml-query`: the truth of a term in the joint model."""
        return questions.query(*self._question(term, given), DEFAULTS.changed(settings)).conclusion

    def conclusions(
        self, pattern: Term = "$x", given: Given = (), **settings: Unpack[Keywords]
    ) -> dict[str, Conclusion]:
        """`thrml-conclusions`: each match that evidence reaches, by its text."""
        found = questions.conclusions(*self._question(pattern, given), DEFAULTS.changed(settings))
        return {show(term): conclusion for term, conclusion in found}

    def count(self, pattern: Term, given: Given = (), **settings: Unpack[Keywords]) -> float:
        """`thrml-count`: the expected number of true matches."""
        return expected_count(*self._question(pattern, given), DEFAULTS.changed(settings))

    def explain(self, term: Term, given: Given = (), **settings: Unpack[Keywords]) -> Explanation:
        """`thrml-explain`: the answer, with what it rests on and what was set aside."""
        return explain(*self._question(term, given), DEFAULTS.changed(settings))

    def infer(self, **settings: Unpack[Keywords]) -> int:
        """`thrml-infer!`: store every conclusion in place of the earlier ones, and count them."""
        sentences = inferred_sentences(self._knowledge, DEFAULTS.changed(settings))
        self.store.replace_inferred(self._name, sentences)
        return len(sentences)

    def check(self) -> list[Finding]:
        """What is inert, contradicts itself, cannot hold, or may not mean what was meant.

        Unless one is selected, each named knowledge base is checked.
        """
        inert = [f"{path}: this file holds no statement" for path in self._files_without_statements]
        findings = [Finding(problem, []) for problem in [*inert, *self.store.lookalikes.values()]]
        names: Sequence[Name] = self.store.statements.names if self._name is None else []
        for name in names or [self._name]:
            findings += check(self.store.knowledge(name))
        return list({str(finding): finding for finding in findings}.values())

    @property
    def _knowledge(self) -> Knowledge:
        return self.store.knowledge(self._name)

    def _question(self, term: Term, given: Given) -> tuple[Knowledge, Term, list[Term]]:
        texts = [given] if isinstance(given, str) else map(_text, given)
        terms = [found for text in texts for _, found in read_terms(text, "given")]
        return self._knowledge, _term(term), terms


def load(*paths: FilePath) -> KnowledgeBase:
    """Read the atoms of .metta files. Nothing in them is run."""
    base = KnowledgeBase()
    for path in paths:
        before = base.store.statement_count
        base.store.load(path)
        if base.store.statement_count == before:
            base._files_without_statements.append(path)
    return base


def learn(path: FilePath) -> KnowledgeBase:
    """Base rates, and links along the most informative tree, from a CSV file."""
    base = KnowledgeBase()
    with paused_collector():
        base.store = Store(learned_atoms(read_table(path)))
    return base


def convert(path: FilePath) -> KnowledgeBase:
    """A Bayesian network in a BIF file, as statements. This needs the `convert` extra."""
    base = KnowledgeBase()
    base.store = Store(bif.statements_of(bif.read_network(path)))
    return base


def _text(term: Term) -> str:
    return term if isinstance(term, str) else show(term)


def _term(term: Term) -> Term:
    return read_term(_text(term))
