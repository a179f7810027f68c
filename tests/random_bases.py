"""Seeded random knowledge bases, kept as values so that a test can respell or perturb them."""

import random
from typing import NamedTuple

from pln_thrml import show

CONNECTIVES = ("And", "Or", "Not")
LINKS = ("Implication", "Inheritance", "Equivalence", "Similarity")
SUBJECTS = ("al", "bo")
CONCEPTS = ("k0", "k1", "k2", "k3")
COLOURS = ("red", "green", "blue")
SYMBOLS = (*"abcdef", *SUBJECTS, *CONCEPTS, *COLOURS, "colour", "knows", "told")


class Said(NamedTuple):
    """A fact, a link, a base rate `(STV X)` or a `OneOf`. With `otherwise`, a link is a `CTV`."""

    term: object
    strength: float = 1.0
    confidence: float = 0.9
    otherwise: float | None = None

    def __str__(self):
        if head(self.term) == "OneOf":
            return show(self.term)
        truth = f"(stv {self.strength} {self.confidence})"
        if head(self.term) == "STV":
            return f"(= {show(self.term)} {truth})"
        if self.otherwise is not None:
            truth = f"(CTV {truth} (stv {self.otherwise} {self.confidence}))"
        return f"({show(self.term)} {truth})"


def text(statements):
    return "\n".join(map(str, statements))


def head(term):
    return term[0] if isinstance(term, tuple) else None


def substituted(term, names):
    if isinstance(term, tuple):
        return tuple(substituted(part, names) for part in term)
    return names.get(term, term)


def propositions(statements):
    """What can be asked of a base: its ground propositions, and each concept of each subject."""
    found, subjects, concepts = set(), set(), set()

    def visit(term):
        if head(term) == "Inheritance" and term[1] in (*SUBJECTS, "$x"):
            subjects.add(term[1])
            visit(term[2])
        elif head(term) in (*CONNECTIVES, *LINKS, "STV"):
            for part in term[1:]:
                visit(part)
        elif head(term) != "OneOf" and "$" not in show(term):
            (concepts if term in CONCEPTS else found).add(term)

    for said in statements:
        visit(said.term)
    found |= {("Inheritance", subject, c) for subject in subjects - {"$x"} for c in concepts}
    return sorted(found, key=show)


def _strength(rng):
    return rng.choice([0, 1, 1, *[round(rng.uniform(0.03, 0.97), 2)] * 7])


def _confidence(rng):
    return rng.choice([0.9, 0.9, 0.9, 0.99, 0.6, 0.3])


def _literal(rng, proposition):
    return ("Not", proposition) if rng.random() < 0.15 else proposition


def _formula(rng, parts):
    if rng.random() < 0.7:
        return _literal(rng, parts[0])
    return rng.choice(["And", "And", "Or"]), parts[0], _literal(rng, parts[1])


def _link(rng, kind, antecedent, consequent):
    has_table = kind == "Implication" and rng.random() < 0.2
    otherwise = round(rng.uniform(0.02, 0.4), 2) if has_table else None
    return Said((kind, antecedent, consequent), _strength(rng), _confidence(rng), otherwise)


def _rate(rng, term):
    return Said(("STV", term), round(rng.uniform(0.2, 0.5), 2), _confidence(rng))


def ground(seed):
    """Facts, base rates and every kind of link, with cycles and negation: as `Reference` reads."""
    rng = random.Random(seed)
    names = list("abcdef"[: rng.randint(3, 6)])
    rated = [name for name in names if rng.random() < 0.3]
    statements = [_rate(rng, name) for name in rated]
    for name in rng.sample(names, rng.randint(1, 2)):
        statements.append(Said(name, _strength(rng), _confidence(rng)))
    for _ in range(rng.randint(2, 6)):
        consequent, *parts = rng.sample(names, 3)
        kind = rng.choice([*["Implication"] * 7, "Equivalence"])
        antecedent = _formula(rng, parts) if kind == "Implication" else parts[0]
        link = _link(rng, kind, antecedent, _literal(rng, consequent))
        if consequent in rated and parts[0] in rated:  # mostly within what the base rates allow
            link = link._replace(strength=round(rng.uniform(0.1, 0.6), 2), otherwise=None)
        statements.append(link)
    if rng.random() < 0.15:
        statements.append(Said(("Or", *rng.sample(names, 2)), rng.choice([0.7, 1])))
    return statements


def mixed(seed):
    """All of that, joined to subjects, rules with variables and a `OneOf`."""
    rng = random.Random(f"mixed {seed}")
    statements = ground(rng.random())
    names = [name for name in propositions(statements) if isinstance(name, str)]
    statements += [_rate(rng, concept) for concept in CONCEPTS if rng.random() < 0.3]
    for subject in SUBJECTS:
        statements.append(Said(("Inheritance", subject, rng.choice(CONCEPTS)), _strength(rng)))
    for _ in range(rng.randint(1, 4)):
        kind = rng.choice(["Inheritance", "Inheritance", "Inheritance", "Similarity"])
        statements.append(_link(rng, kind, *rng.sample(CONCEPTS, 2)))
    is_a, also_is = (("Inheritance", "$x", concept) for concept in rng.sample(CONCEPTS, 2))
    colour, other_colour = (("Is", "colour", value) for value in rng.sample(COLOURS, 2))
    statements += [
        Said(("OneOf", "colour", COLOURS)),
        Said(colour, round(rng.uniform(0.2, 0.6), 2)),
        Said(("knows", "al", "bo"), _strength(rng)),
        Said(("knows", "bo", "al"), _strength(rng)),
        Said(("told", "al"), round(rng.uniform(0.1, 0.9), 2)),
    ]
    rules = [
        (("And", ("knows", "$x", "$y"), ("told", "$x")), ("told", "$y")),
        (_formula(rng, [is_a, ("told", "$x")]), _literal(rng, also_is)),
        (is_a, ("told", "$x")),
        (("And", is_a, rng.choice(names)), also_is),
        (("told", "bo"), rng.choice(names)),
        (_literal(rng, colour), rng.choice(names)),
        (rng.choice(names), other_colour),
    ]
    for antecedent, consequent in rng.sample(rules, 4):
        if head(antecedent) in ("Not", "Or") and "$x" in show(antecedent):
            antecedent = is_a  # a variable that only a negation binds has no instances
        statements.append(_link(rng, "Implication", antecedent, consequent))
    return statements


def rule_program(seed):
    """Causes alone, with cycles, variables and stratified negation, in which no link overrides.

    No link between conclusions is as strong as 0.7, and links into one conclusion share no premise.
    """
    rng = random.Random(f"program {seed}")

    def chance():
        return round(rng.uniform(0.1, 0.69), 2)

    def rule(antecedent, consequent):
        return Said(("Implication", antecedent, consequent), chance())

    people, facts, conclusions = ["p0", "p1", "p2", "p3"], ["f0", "f1", "f2"], ["a", "b", "c", "d"]
    pairs = rng.sample([(a, b) for a in people for b in people if a != b], rng.randint(3, 6))
    statements = [Said(("knows", *pair), chance()) for pair in pairs]
    statements += [Said(("source", person), chance()) for person in rng.sample(people, 2)]
    statements += [Said(fact, chance()) for fact in facts]
    statements += [
        rule(("source", "$x"), ("told", "$x")),
        rule(("And", ("knows", "$x", "$y"), ("told", "$x")), ("told", "$y")),
    ]
    for conclusion in conclusions:
        others = [name for name in conclusions if name != conclusion]
        first, second, third = rng.sample([*others, ("told", rng.choice(people))], 3)
        fact, other_fact = rng.sample(facts, 2)
        antecedents = [first, fact, ("And", second, _literal(rng, other_fact)), third]
        statements += [rule(antecedent, conclusion) for antecedent in rng.sample(antecedents, 3)]
    return statements
