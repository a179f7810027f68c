"""Statements, and the spellings in which people write them."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple, TypeGuard

from pln_thrml.arrays import MAX_VALUES
from pln_thrml.errors import GIVE_A_PROBABILITY, PLNError, SourceError
from pln_thrml.knowledge.arithmetic import value_of, with_whole_numbers
from pln_thrml.knowledge.guards import DISTRIBUTED, DISTRIBUTIONS
from pln_thrml.knowledge.quantifiers import is_quantified, skolemised, unbound_in_conclusion
from pln_thrml.knowledge.terms import (
    Expression,
    Term,
    as_expression,
    brief,
    is_form,
    is_ground,
    is_variable,
    show,
)
from pln_thrml.knowledge.unification import renamed

SIMILARITIES = frozenset(["Similarity", "IntentionalSimilarity", "ExtensionalSimilarity"])
SYMMETRIC = SIMILARITIES | {"Equivalence"}
LINKS = SYMMETRIC | {"Implication", "Inheritance", "Member"}
INFERRED = "thrml-inferred"
"""Heads the evidence ids of a stored conclusion, which is never read back as a statement."""

_HEADS = {f"{head}Link": head for head in [*LINKS, "And", "Or", "Not", "Evaluation"]}
_HEADS |= {"IsA": "Inheritance", "Premises": "And"}
_SEVERAL_OR_QUANTIFIED = frozenset(
    ["Implication", "BiImplication", "ForAll", "Exists", "And", "Or", "Not"]
)
_TRUTH_HEADS = ("stv", "STV", "CTV")
_SPELLING = "write (TERM (stv strength confidence)) or (Sentence (TERM (stv s c)) (id))"


class Statement(NamedTuple):
    """A fact, a link, a base rate `(STV X)` or a `(OneOf …)`. No term starts with `Not`."""

    term: Term
    strength: float
    confidence: float
    given_ids: tuple[Term, ...] = ()
    source: object = None
    line: int = 0
    is_otherwise: bool = False
    """It is the second half of a `CTV`."""

    @property
    def ids(self) -> tuple[Term, ...]:
        """The evidence ids. A statement written without any gets one from its content."""
        if self.given_ids:
            return self.given_ids
        term = with_whole_numbers(renamed(self.term))
        if is_link(term) and term[0] in SYMMETRIC:
            term = (term[0], *sorted(term[1:], key=show))
        content = f"{show(term)} {self.strength:.12g} {self.confidence:.12g}"
        return ("e" + blake2b(content.encode(), digest_size=8).hexdigest(),)

    @property
    def expression(self) -> Expression:
        """The term of a statement that is known to be a link, a base rate or a `OneOf`."""
        return as_expression(self.term)

    def __str__(self) -> str:
        place = f"{self.source}:{self.line}: " if self.source else ""
        atom = self.atom()
        return place + show(atom[1] if atom[0] == "Sentence" and not self.given_ids else atom)

    def error(self, cause: str) -> PLNError:
        return SourceError(self.source, self.line, cause) if self.source else PLNError(cause)

    def atom(self) -> Expression:
        """A spelling that parses back to this statement."""
        truth = "stv", self.strength, self.confidence
        if is_form(self.term, "STV", 1):
            return "=", self.term, truth
        if is_form(self.term, "OneOf", 2):
            return self.term
        term = self.term
        if is_form(term, "Implication", 2) and (for_all := unbound_in_conclusion(term)):
            term = "ForAll", tuple(for_all), term
        return "Sentence", (term, truth), self.ids


def is_link(term: Term) -> TypeGuard[Expression]:
    return type(term) is tuple and len(term) == 3 and type(term[0]) is str and term[0] in LINKS


def is_connective(term: Term) -> TypeGuard[Expression]:
    return type(term) is tuple and len(term) > 1 and term[0] in ("And", "Or")


def is_inferred(atom: Term) -> TypeGuard[Expression]:
    return is_form(atom, "Sentence", 2) and type(atom[2]) is tuple and atom[2][:1] == (INFERRED,)


def normalise(term: Term) -> Term:
    """`term` with one spelling for each connective."""
    if type(term) is not tuple or not term:
        return term
    if tuple in map(type, term):
        term = tuple([normalise(child) for child in term])
    if type(term[0]) is str and term[0] in _HEADS:
        term = (_HEADS[term[0]], *term[1:])
    if len(term) == 2 and term[0] == "Not":
        return opposite(term[1])
    return term[1] if len(term) == 2 and term[0] in ("And", "Or", "Conclusions") else term


def with_conclusions_joined(term: Term) -> Term:
    """`term` with `And` for `Conclusions`, as it reads anywhere but in a stated consequent."""
    if type(term) is not tuple or not term:
        return term
    head, *parts = map(with_conclusions_joined, term)
    return normalise(("And", *parts)) if head == "Conclusions" else (head, *parts)


def split_negation(term: Term) -> tuple[Term, bool]:
    """The term under any `Not`s, and whether their number is even."""
    positive = True
    while type(term) is tuple and len(term) == 2 and term[0] == "Not":
        term, positive = term[1], not positive
    return term, positive


def opposite(term: Term) -> Term:
    return term[1] if is_form(term, "Not", 1) else ("Not", term)


def parse(atom: Term, source: object = None, line: int = 0) -> list[Statement]:
    """The statements that an atom makes, which for most atoms is one or none.

    Raises:
        PLNError: The atom looks like a statement, but is not a valid one.
    """
    if type(atom) is not tuple or len(atom) < 2:
        return []
    head, ids = atom[0], ()
    if head == "Sentence":
        if is_inferred(atom):
            return []
        if len(atom) > 3 or type(atom[1]) is not tuple or len(atom[1]) != 2:
            return _refuse_if_it_has_a_truth_value(atom)
        term, truth = atom[1]
        if len(atom) == 3:
            ids = atom[2] if type(atom[2]) is tuple else atom[2:]
    elif len(atom) == 2 and (_is_truth(atom[1]) or _is_bare_truth(atom[1], head)):
        term, truth = atom
    elif head == ":" and len(atom) == 4 and _is_truth(atom[3]):
        _, name, term, truth = atom
        ids = () if name == "_" or str(name).startswith("$") else (name,)  # type: ignore[assignment]
    elif head == ":" and len(atom) == 4 and _is_distribution(atom[3]):
        # As a rule that no question can use, so that one that needs it is refused.
        rule = "Implication", (DISTRIBUTED, atom[3], "$value"), normalise(atom[2])
        return [Statement(rule, 1.0, 1.0, (), source, line)]
    elif head in (".tv", "≞") and len(atom) == 3:
        _, term, truth = atom
    elif head == "OneOf":
        return [Statement(_checked_one_of(atom), 1.0, 1.0, (), source, line)]
    elif head == "=" and len(atom) == 3:
        return _parse_definition(atom[1], atom[2], source, line)
    elif type(head) is tuple or _HEADS.get(head, head) in LINKS or head in (".tv", "≞"):
        return _refuse_if_it_has_a_truth_value(atom)
    else:
        return []
    term = normalise(term)
    if not _needs_rewriting(term):
        return _statements(term, truth, ids, source, line)
    rules = map(_without_quantifiers, _one_way_rules(term))
    return [found for rule in rules for found in _statements(rule, truth, ids, source, line)]


def parse_all(atoms: Sequence[Term], source: object = None, line: int = 0) -> list[Statement]:
    """The statements of a list of sentences; none if it is some other expression."""
    parsed = [parse(atom, source, line) for atom in atoms]
    if not any(parsed) or type(atoms[0]) is not tuple:
        return []
    for atom, statements in zip(atoms, parsed, strict=True):
        if not statements and not is_inferred(atom):
            raise PLNError(f"{brief(atom)} stands among statements, but is not one; {_SPELLING}")
    return [statement for statements in parsed for statement in statements]


def _parse_definition(name: Term, body: Term, source: object, line: int) -> list[Statement]:
    if name == ("kb",) and type(body) is tuple:
        return parse_all(body, source, line)
    if is_form(name, "STV", 1) and body != ("empty",):
        return [Statement(normalise(name), *_numbers(body, name), (), source, line)]
    return []


def _checked_one_of(atom: Expression) -> Term:
    values = atom[2] if len(atom) == 3 and type(atom[2]) is tuple else ()
    if not (2 <= len(set(values)) == len(values) <= MAX_VALUES and is_ground(values)):
        raise PLNError(
            f"{brief(atom)} is not a valid OneOf; write (OneOf NAME (VALUE VALUE …)), with 2 to"
            f" {MAX_VALUES} different values, and variables only in its NAME"
        )
    return atom


def _needs_rewriting(term: Term) -> bool:
    """Whether it may hold a quantifier, a `BiImplication`, or a variable for someone."""
    if type(term) is not tuple or not term or term[0] not in _SEVERAL_OR_QUANTIFIED:
        return False
    return term[0] != "Implication" or type(term[-1]) is tuple or is_variable(term[-1])


def _one_way_rules(term: Term) -> list[Term]:
    """A `BiImplication` as two implications, also where it is quantified, denied or concluded."""
    if is_form(term, "BiImplication", 2):
        first, second = map(with_conclusions_joined, term[1:])
        return [("Implication", first, second), ("Implication", second, first)]
    if is_quantified(term) or is_form(term, "Not", 1) or is_form(term, "Implication", 2):
        return [(*term[:-1], rule) for rule in _one_way_rules(term[-1])]
    return [term]


def _without_quantifiers(term: Term) -> Term:
    return term if is_ground(term) else normalise(skolemised(term))


def _statements(
    term: Term, truth: Term, ids: tuple[Term, ...], source: object, line: int
) -> list[Statement]:
    term, positive = split_negation(term)
    if type(term) is tuple and term and type(term[0]) is str and term[0] in LINKS:
        if len(term) != 3:
            raise PLNError(f"the link {brief(term)} joins {len(term) - 1} terms; give it two")

        def part(link: Term, value: Term) -> list[Statement]:
            return _statements(link if positive else ("Not", link), value, ids, source, line)

        if is_form(truth, "CTV", 2) and term[0] not in SYMMETRIC:
            otherwise = part((term[0], opposite(term[1]), term[2]), truth[2])
            return part(term, truth[1]) + [half._replace(is_otherwise=True) for half in otherwise]
        if type(term[2]) is tuple and (links := _separate_conclusions(term)) != [term]:
            return [found for link in links for found in part(link, truth)]
    strength, confidence = _numbers(truth, term)
    return [Statement(term, strength if positive else 1 - strength, confidence, ids, source, line)]


def _separate_conclusions(term: Term) -> list[Term]:
    if type(term) is tuple and len(term) > 1 and term[0] == "Conclusions":
        return list(term[1:])
    if is_link(term) and term[0] not in SYMMETRIC:
        return [(*term[:2], conclusion) for conclusion in _separate_conclusions(term[2])]
    return [term]


def _is_truth(term: Term) -> bool:
    """`(STV X)` is a call, which looks up a base rate."""
    if type(term) is not tuple or not term or term[0] not in _TRUTH_HEADS:
        return False
    return len(term) != 2 or term[0] != "STV" or type(term[1]) in (int, float)


def _is_distribution(term: Term) -> bool:
    return type(term) is tuple and bool(term) and term[0] in DISTRIBUTIONS


def _is_bare_truth(pair: Term, term: Term) -> bool:
    """Two numbers after a link are its truth value. After other terms they may be coordinates."""
    if type(pair) is not tuple or len(pair) != 2 or not {*map(type, pair)} <= {int, float}:
        return False
    return is_link(normalise(term)) or (
        float in map(type, pair) and 0 <= min(pair) <= max(pair) <= 1
    )


def _numbers(truth: Term, term: Term) -> tuple[float, float]:
    match truth:
        case ("stv" | "STV", strength, confidence) | (int() | float() as strength, confidence):
            return _number(strength, "strength", term), _number(confidence, "confidence", term)
    raise PLNError(
        f"the truth value of {brief(term)} is {brief(truth)}; write (stv strength confidence),"
        " or (CTV (stv s c) (stv s c)) on a directed link"
    )


def _number(value: Term, role: str, term: Term) -> float:
    number = value_of(value) if type(value) is tuple else value
    if (type(number) is float or type(number) is int) and 0 <= number <= 1:
        return float(number)
    raise PLNError(f"the {role} of {brief(term)} is {brief(value)}; {GIVE_A_PROBABILITY}")


def _refuse_if_it_has_a_truth_value(atom: Expression) -> list[Statement]:
    inner = atom[1] if atom[0] == "Sentence" and type(atom[1]) is tuple else ()
    if any(map(_is_truth, (*atom, *inner))):
        raise PLNError(f"{brief(atom)} is not a statement; {_SPELLING}")
    return []
