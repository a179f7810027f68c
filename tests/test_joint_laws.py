"""The six laws of docs/meaning.md, on random knowledge and through the public interface alone."""

import itertools
import math
import random

import numpy as np
import problog
import pytest
import random_bases
from problog.program import PrologString
from random_bases import Said, ground, head, mixed, propositions, substituted, text
from reference import Reference

from benchmarks.knowledge_bases import base_rate, fact, link
from pln_thrml import ImpossibleError, KnowledgeBase, PLNError, show

CLOSE = 0.002
"""Two answers may each have moved by 0.001, because irrelevant statements were left out."""
RARE = 0.01
"""A given that is less probable than this magnifies those moves too much to compare."""
SIZES = [1, 2, 3, *range(8, 17), 32, 33, 65, 260]
"""On both sides of where tables of causes, cycles and groups give way to other methods."""


def on_bases(**counts):
    """Run a test on the first few random bases of each family. Mixed ones take far longer."""
    bases = [
        pytest.param(getattr(random_bases, family)(seed), id=f"{family} {seed}")
        for family, count in counts.items()
        for seed in range(count)
    ]
    return pytest.mark.parametrize("statements", bases)


def ask(base, term, given=(), **settings):
    return base.query(term, given, backend="exact", **settings)


def answers(statements, terms, **settings):
    base = KnowledgeBase(text(statements))
    return np.array([tuple(ask(base, term, **settings)) for term in terms])


def uncertain(base, statements, most=3):
    """Some propositions that evidence reaches and does not settle, with their strengths."""
    reached = base.conclusions(backend="exact") | base.conclusions(
        "(Inheritance $x $y)", backend="exact"
    )
    terms = [term for term in propositions(statements) if show(term) in reached]
    strengths = {term: ask(base, term).strength for term in terms}
    open_terms = [term for term in terms if RARE < strengths[term] < 1 - RARE]
    chosen = random.Random(0).sample(open_terms, min(most, len(open_terms)))
    return {term: strengths[term] for term in chosen}


def implies(a, b, strength=0.9):
    return link(a, b, "Implication", strength)


def knowing(*statements):
    return KnowledgeBase("\n".join(statements))


@on_bases(ground=60)
def test_strengths_are_those_of_the_reference(statements):
    base, reference = KnowledgeBase(text(statements)), Reference(text(statements))
    terms = propositions(statements)
    for given in "", terms[0], f"(Not {terms[-1]})":
        try:
            likelihood = reference.query(given) if given else 1.0
            expected = [reference.query(term, given) for term in terms]
        except NotImplementedError:
            continue
        if likelihood is not None and likelihood < RARE:
            continue
        for term, strength in zip(terms, expected, strict=True):
            answer = ask(base, term, given)
            if strength is None:
                assert tuple(answer) == (0.02, 0), (term, given)
            else:
                assert answer.strength == pytest.approx(strength, abs=0.005), (term, given)


def in_prolog(term):
    if head(term) == "And":
        return ", ".join(map(in_prolog, term[1:]))
    if head(term) == "Not":
        return f"\\+{in_prolog(term[1])}"
    if head(term) == "Implication":
        return f"{in_prolog(term[2])} :- {in_prolog(term[1])}"
    if head(term):
        return f"{term[0]}({','.join(map(in_prolog, term[1:]))})"
    return term[1:].upper() if term.startswith("$") else term


def by_problog(statements, terms, observed):
    lines = [f"{said.strength}::{in_prolog(said.term)}." for said in statements]
    lines += [f"query({in_prolog(term)})." for term in terms]
    lines += [f"evidence({in_prolog(term)})." for term in observed]
    found = problog.get_evaluatable().create_from(PrologString("\n".join(lines))).evaluate()
    by_text = {str(term): probability for term, probability in found.items()}
    return [by_text[in_prolog(term)] for term in terms]


@on_bases(rule_program=12)
def test_cyclic_programs_mean_what_they_do_in_problog(statements):
    base = KnowledgeBase(text(statements))
    people = {said.term[2] for said in statements if head(said.term) == "knows"}
    terms = [*"abcd", "f0", *[("told", person) for person in sorted(people)]]
    priors = by_problog(statements, terms, [])
    possible = [term for term, prior in zip(terms, priors, strict=True) if prior > RARE]
    for observed in [], [possible[0], ("Not", possible[-1])]:
        for term, truth in zip(terms, by_problog(statements, terms, observed), strict=True):
            answer = base.query(term, observed, background=0)
            assert abs(answer.strength - truth) <= 5 * answer.stderr + 0.001, (term, observed)


class TestOneDistribution:
    @on_bases(ground=15, mixed=4)
    def test_bayes_rule_and_total_probability_hold(self, statements):
        base = KnowledgeBase(text(statements))
        priors = uncertain(base, statements)
        for a, b in itertools.combinations(priors, 2):
            both = ask(base, a, [b]).strength * priors[b]
            only_a = ask(base, a, [("Not", b)]).strength * (1 - priors[b])
            assert ask(base, b, [a]).strength * priors[a] == pytest.approx(both, abs=CLOSE), (a, b)
            assert both + only_a == pytest.approx(priors[a], abs=CLOSE), (a, b)

    @on_bases(ground=15, mixed=3)
    def test_query_conclusions_and_explain_agree(self, statements):
        base = KnowledgeBase(text(statements))
        for given in [], list(uncertain(base, statements, 1)):
            listed = base.conclusions("$x", given, backend="exact")
            listed |= base.conclusions("(Inheritance $x $y)", given, backend="exact")
            for term in propositions(statements):
                answer = ask(base, term, given)
                explained = base.explain(term, given, backend="exact").conclusion
                assert tuple(explained) == pytest.approx(tuple(answer), abs=CLOSE), (term, given)
                if together := listed.get(show(term)):
                    assert tuple(together) == pytest.approx(tuple(answer), abs=CLOSE), (term, given)
                elif answer.confidence:  # it may be left out if its subject makes no difference
                    assert head(term) == "Inheritance", (term, given)
                    in_general = ask(base, term[2], given).strength
                    assert answer.strength == pytest.approx(in_general, abs=CLOSE), (term, given)

    @on_bases(mixed=3)
    def test_sampling_estimates_the_same_distribution(self, statements):
        base = KnowledgeBase(text(statements))
        given = list(uncertain(base, statements, 1))
        exact = base.conclusions("$x", given, backend="exact")
        sampled = base.conclusions("$x", given, backend="gibbs")
        for term, answer in sampled.items():
            assert abs(answer.strength - exact[term].strength) <= 5 * answer.stderr + CLOSE, term

    @on_bases(ground=15, mixed=4)
    def test_irrelevant_statements_change_nothing(self, statements):
        terms = propositions(statements)
        elsewhere = {name: f"other-{name}" for name in random_bases.SYMBOLS}
        apart = [said._replace(term=substituted(said.term, elsewhere)) for said in ground(99)]
        effects = [Said(("Implication", term, f"effect{n}"), 0.7) for n, term in enumerate(terms)]
        expected = answers(statements, terms)
        assert answers([*statements, *apart, *effects], terms) == pytest.approx(expected, abs=CLOSE)

    @pytest.mark.parametrize("size", SIZES)
    def test_any_number_of_causes_add_up(self, size):
        rng = np.random.default_rng(size)
        priors, strengths = rng.uniform(0, 1 / size, size), rng.uniform(0.1, 0.9, size)
        base = knowing(
            *[fact(f"x{n}", priors[n]) + implies(f"x{n}", "y", strengths[n]) for n in range(size)]
        )
        fails = 1 - priors * (strengths - 0.02) / 0.98
        effect = 1 - 0.98 * fails.prod()
        effect_of_first = 1 - (1 - strengths[0]) * fails[1:].prod()
        assert ask(base, "y").strength == pytest.approx(effect, abs=0.001)
        diagnosis = priors[0] * effect_of_first / effect
        assert ask(base, "x0", "y").strength == pytest.approx(diagnosis, abs=0.001)

    @pytest.mark.parametrize("size", SIZES)
    def test_any_number_of_statistics_are_revised(self, size):
        strengths = np.random.default_rng(size).uniform(0.05, 0.95, size)
        base = knowing(
            *[link("it", f"k{n}", strength=1) for n in range(size)],
            *[link(f"k{n}", "y", strength=strengths[n]) for n in range(size)],
        )
        answer = base.query("(Inheritance it y)")
        assert abs(answer.strength - strengths.mean()) <= 5 * answer.stderr + 0.001

    @pytest.mark.parametrize("size", [size for size in SIZES if size < 50])
    def test_a_link_sets_a_leaf_of_a_hub_of_any_size(self, size):
        leaves = [f"x{n}" for n in range(size)]
        base = knowing(
            base_rate("hub", 0.3),
            fact("go", 1),
            *[base_rate(leaf, 0.3) + implies(leaf, "hub", 0.6) for leaf in leaves],
            *[link("go", leaf, strength=0.7) for leaf in leaves],
        )
        # A leaf is 0.6 with the hub and 12/70 without it.
        odds = [3 / 7 * 3.5**true * (28 / 58) ** (size - true) for true in range(size + 1)]
        chances = [
            math.comb(size, true) * 0.7**true * 0.3 ** (size - true) for true in range(size + 1)
        ]
        hub = sum(chance * x / (1 + x) for chance, x in zip(chances, odds, strict=True))
        for term, truth in ("x0", 0.7), ("hub", hub):
            answer = base.query(term, "go")
            assert abs(answer.strength - truth) <= 5 * answer.stderr + 0.001, term

    @pytest.mark.parametrize("size", [size for size in SIZES if 1 < size < 100])
    def test_a_ring_of_any_size_is_a_least_fixpoint(self, size):
        ring = [implies(f"x{n}", f"x{(n + 1) % size}", 0.98) for n in range(size)]
        base = knowing(fact("start", 0.5), implies("start", "x0", 0.6), *ring)
        last = f"x{size - 1}"
        for term, given, truth in [
            (last, "", 0.3 * 0.98 ** (size - 1)),
            ("x0", f"(Not {last})", 1 - 0.7 / (1 - 0.3 * 0.98 ** (size - 1))),
        ]:
            answer = base.query(term, given, background=0)
            assert abs(answer.strength - truth) <= 5 * answer.stderr + 0.001, term

    @pytest.mark.parametrize("size", [3, 13, 14, 15, 16, 24, 25, 40, 100])
    def test_a_symmetric_loop_of_any_size_honours_its_links(self, size):
        strengths = np.random.default_rng(size).uniform(0.6, 0.8, size)
        base = knowing(
            *[base_rate(f"x{n}", 0.4) for n in range(size)],
            *[implies(f"x{n}", f"x{(n + 1) % size}", strengths[n]) for n in range(size)],
        )
        listed = base.conclusions("$x", "x0", backend="exact")
        assert listed["x1"].strength == pytest.approx(strengths[0], abs=CLOSE)
        for term in "x1", f"x{size // 2}", f"x{size - 1}":
            assert tuple(ask(base, term, "x0")) == pytest.approx(tuple(listed[term]), abs=CLOSE)

    @pytest.mark.parametrize("size", [10, 499, 500, 501, 1100])
    def test_any_number_of_conclusions_are_those_of_query(self, size):
        base = knowing(
            *[base_rate(concept, 0.3) for concept in ("flu", "fever", "cough")],
            *[link(*ends, strength=0.6) for ends in [("flu", "fever"), ("flu", "cough")]],
            link("fever", "cough", strength=0.7),
            *[link(f"p{n}", "fever", strength=1) for n in range(size)],
        )
        listed = base.conclusions("(Inheritance $x cough)", backend="exact")
        strengths = [listed[f"(Inheritance p{n} cough)"].strength for n in range(size)]
        assert strengths == pytest.approx([0.7] * size, abs=CLOSE)
        assert ask(base, "(Inheritance p0 cough)").strength == pytest.approx(0.7, abs=CLOSE)


def respelled(term, rng):
    """The same formula, with its parts in another order and De Morgan's laws applied."""
    if head(term) in ("And", "Or"):
        parts = [respelled(part, rng) for part in rng.sample(term[1:], len(term) - 1)]
        if rng.random() < 0.5:
            return term[0], *parts
        return "Not", ("Or" if term[0] == "And" else "And", *[("Not", part) for part in parts])
    if head(term) == "Not":
        return "Not", ("Not", ("Not", respelled(term[1], rng)))
    if head(term) == "Implication":
        return "Implication", respelled(term[1], rng), respelled(term[2], rng)
    if head(term) in ("Equivalence", "Similarity"):
        return term[0], term[2], term[1]
    return term


class TestOnlyTheStatementsMatter:
    @on_bases(ground=15, mixed=4)
    def test_not_their_order_or_their_names(self, statements):
        rng, terms = random.Random(0), propositions(statements)
        symbols = random_bases.SYMBOLS
        names = {name: f"n{n}" for n, name in enumerate(rng.sample(symbols, len(symbols)))}
        names |= {"$x": "$y", "$y": "$first"}
        renamed = [said._replace(term=substituted(said.term, names)) for said in statements]
        rng.shuffle(renamed)
        found = answers(renamed, [substituted(term, names) for term in terms])
        assert found == pytest.approx(answers(statements, terms), abs=CLOSE)

    @on_bases(ground=15, mixed=4)
    def test_not_their_spelling(self, statements):
        rng, terms = random.Random(0), propositions(statements)
        others = [said._replace(term=respelled(said.term, rng)) for said in statements]
        assert answers(others, terms) == pytest.approx(answers(statements, terms), abs=CLOSE)

    @on_bases(ground=8, mixed=2)
    def test_not_the_edits_that_led_to_them(self, statements):
        terms, passing = propositions(statements), [*ground(98), *mixed(97)]
        passing = [said for said in passing if said not in statements]
        base = KnowledgeBase(text([*statements[1:], *passing]))
        for removed in passing[::2], passing[1::2]:
            base.conclusions()
            for said in removed:
                assert base.remove(str(said))
        base.conclusions()
        base.add(str(statements[0]))
        edited = np.array([tuple(ask(base, term)) for term in terms])
        assert edited == pytest.approx(answers(statements, terms), abs=1e-6)

    @on_bases(ground=15, mixed=4)
    def test_statements_of_one_term_are_revised_first(self, statements):
        def halves(said):
            is_divisible = 0.02 <= said.strength <= 0.98 and said.otherwise is None
            if not is_divisible or [other.term for other in statements].count(said.term) > 1:
                return [said]
            half = said.confidence / (2 - said.confidence)  # of the weight
            return [Said(said.term, said.strength + shift, half) for shift in (-0.02, 0.02)]

        terms = propositions(statements)
        divided = [half for said in statements for half in halves(said)]
        assert answers(divided, terms) == pytest.approx(answers(statements, terms), abs=CLOSE)


class TestLogicHolds:
    @on_bases(ground=15, mixed=4)
    def test_in_questions_and_givens(self, statements):
        base = KnowledgeBase(text(statements))
        priors = uncertain(base, statements)
        for a, b in itertools.combinations(priors, 2):
            both = ask(base, a, [b]).strength * priors[b]
            either = priors[a] + priors[b] - both
            for term, given, truth in [
                (("Not", a), [], 1 - priors[a]),
                (("And", a, b), [], both),
                (("Or", a, b), [], either),
                (("And", a, ("Not", a)), [], 0),
                (("Or", a, ("Not", a)), [b], 1),
                (("Implication", b, a), [], both / priors[b]),
                (a, [("Or", a, b)], priors[a] / either),
            ]:
                found = ask(base, term, given).strength
                assert found == pytest.approx(truth, abs=2 * CLOSE), (term, given)

    @on_bases(ground=15, mixed=4)
    def test_on_either_side_of_a_link(self, statements):
        priors = uncertain(KnowledgeBase(text(statements)), statements, 2)
        if len(priors) < 2:
            statements, priors = [*statements, Said("u", 0.3), Said("v", 0.6)], ["u", "v"]
        a, b = priors
        for formula in ("And", a, ("Not", b)), ("Or", a, b), ("Not", ("And", a, b)):
            copies = [Said(("Implication", formula, ("And", "y", "z")), 1, otherwise=0)]
            copies += [Said(("Implication", "y", ("Or", "p", "q")), 1)]
            base = KnowledgeBase(text([*statements, *copies]))
            for term in "y", "z", ("And", "y", ("Or", "p", "q")):
                found = ask(base, term, background=0).strength
                expected = ask(base, formula, background=0).strength
                assert found == pytest.approx(expected, abs=CLOSE), (formula, term)

    @pytest.mark.parametrize("strength", [0, 0.3, 0.8, 1])
    @pytest.mark.parametrize("formula", ["(And a b)", "(Or a b)", "(And a (Not b))"])
    def test_in_a_fact(self, formula, strength):
        base = knowing(base_rate("a", 0.4), base_rate("b", 0.3), fact(formula, strength))
        assert ask(base, formula).strength == pytest.approx(strength, abs=0.015)

    @on_bases(mixed=6)
    def test_exactly_one_value_of_a_one_of_holds(self, statements):
        base = KnowledgeBase(text(statements))
        values = [("Is", "colour", value) for value in random_bases.COLOURS]
        assert sum(ask(base, value).strength for value in values) == pytest.approx(1, abs=CLOSE)
        assert ask(base, ("And", *values[:2])).strength == pytest.approx(0, abs=1e-6)

    def test_givens_that_contradict_each_other_are_an_error(self):
        with pytest.raises(ImpossibleError):
            knowing(fact("a"), fact("b")).query("b", "(And a b) (Not a)")


class TestNothingIsIgnored:
    @on_bases(ground=8, mixed=2)
    def test_a_statement_that_moves_an_answer_is_among_its_evidence(self, statements):
        def with_ids(kept):
            lines = []
            for number, said in kept:
                is_sentence = head(said.term) not in ("STV", "OneOf")
                lines.append(f"(Sentence {said} ({number}))" if is_sentence else str(said))
            return KnowledgeBase("\n".join(lines))

        numbered, terms = list(enumerate(statements)), propositions(statements)[::2]
        base = with_ids(numbered)
        before = [ask(base, term) for term in terms]
        for number, said in numbered:
            if head(said.term) in ("STV", "OneOf"):
                continue
            changed = said._replace(strength=0.9 * said.strength + 0.05)
            other = with_ids([*numbered[:number], (number, changed), *numbered[number + 1 :]])
            for term, answer in zip(terms, before, strict=True):
                if answer.confidence and abs(ask(other, term).strength - answer.strength) > 0.02:
                    assert number in answer.evidence, (term, str(said))

    @pytest.mark.parametrize(
        "term",
        [
            "(Implication a z)",
            "(Implication (Not (Not a)) z)",
            "(Implication (Or a never) z)",
            "(Implication (And a (Or b never)) z)",
            "(Implication (And a (Not never)) z)",
            "(Implication (Not (Or (Not a) (Not b))) z)",
            "(Implication a (And y z))",
            "(Implication a (Or y z))",
            "(Implication a (Not (Or y z)))",
            "(Implication a (Not (And b z)))",
            "(Implication a (Implication b z))",
            "(Implication a (Equivalence b z))",
            "(Implication (p $x) z)",
            "(Implication (Inheritance $x cat) z)",
            "(Implication (Inheritance $x animal) z)",
            "(Implication (Inheritance cat animal) z)",
            "(Implication (Is colour red) z)",
            "(Implication (Is colour $c) z)",
            "(Inheritance a z)",
            "(Equivalence z a)",
            "(Equivalence (And a b) z)",
            "(Similarity z a)",
            "(And a z)",
            "(Or (Not a) z)",
            "(Not (And a z))",
        ],
    )
    def test_each_form_takes_part_or_is_refused_by_name(self, term):
        known = [fact("a", 1), fact("b", 1), fact("(p it)", 1), base_rate("z", 0.4)]
        known += [link("tom", "cat"), link("cat", "animal"), "(OneOf colour (red green))"]
        known += [fact("(Is colour red)")]
        try:
            is_heeded = abs(ask(knowing(*known, fact(term, 0.95)), "z").strength - 0.4) > 0.05
        except PLNError as refusal:
            is_heeded = term in str(refusal)
        assert is_heeded


class TestNoCliffs:
    @on_bases(ground=15, mixed=2)
    @pytest.mark.parametrize("field", ["strength", "confidence"])
    def test_a_small_change_has_a_small_effect(self, statements, field):
        """Each number in turn crosses a round value, which is where a threshold would lie."""
        rng, terms = random.Random(text(statements)), propositions(statements)[::2]
        for position in rng.sample(range(len(statements)), 3):
            value = rng.choice([0.02, 0.09, 0.1, 0.2, 0.25, 0.5, 0.5, 0.7, 0.8, 0.9, 0.9, 0.95])
            sides = []
            for shift in -0.0005, 0.0005:
                changed = list(statements)
                changed[position] = statements[position]._replace(**{field: value + shift})
                sides.append(answers(changed, terms))
            assert sides[0] == pytest.approx(sides[1], abs=0.05), (str(changed[position]), terms)

    @pytest.mark.parametrize("kind", ["Implication", "Inheritance"])
    def test_an_exception_takes_over_gradually(self, kind):
        strengths = []
        for inclusion in np.linspace(0.01, 0.99, 99):
            links = [("penguin", "bird", inclusion), ("bird", "fly", 0.9), ("penguin", "fly", 0.05)]
            base = knowing(*[link(a, b, kind, strength) for a, b, strength in links])
            strengths.append(ask(base, "fly", "penguin bird").strength)
        assert np.abs(np.diff(strengths)).max() < 0.05
        assert strengths[-1] == pytest.approx(0.05, abs=CLOSE)


def moved(strength):
    return strength + 0.5 if strength < 0.5 else strength - 0.5


def overconfident_answers(statements):
    """For each proposition, whether its confidence is more than some statement allows."""
    terms = propositions(statements)
    terms = random.Random(0).sample(terms, min(len(terms), 6))
    strengths, confidences = answers(statements, terms).T
    alternatives = [(0.0, answers(statements, terms, background=0.52))]
    for position, said in enumerate(statements):
        if head(said.term) != "OneOf":
            changed = list(statements)
            changed[position] = said._replace(strength=moved(said.strength))
            alternatives.append((said.confidence, answers(changed, terms)))
    bounds = [
        1.1 - np.minimum(1, 2 * np.abs(found[:, 0] - strengths)) * (1 - confidence)
        for confidence, found in alternatives
    ]
    return confidences > np.min(bounds, axis=0) + 1e-6


class TestConfidenceIsHonest:
    @pytest.mark.parametrize("confidence", [0.05, 0.5, 0.9, 1])
    @pytest.mark.parametrize("strength", [0, 0.3, 0.9, 1])
    @pytest.mark.parametrize(
        "term",
        ["a", "(p it)", "(Implication a b)", "(Inheritance a b)", "(Member a b)", "(And a b)"],
    )
    def test_a_lone_statement_reads_back(self, term, strength, confidence):
        answer = ask(KnowledgeBase(f"({term} (stv {strength} {confidence}))"), term)
        assert tuple(answer) == pytest.approx((strength, confidence), abs=CLOSE)

    @pytest.mark.parametrize("kind", ["Implication", "Inheritance"])
    @pytest.mark.parametrize("length", [1, 2, 5, 40])
    def test_a_chain_of_certain_links_has_the_product(self, kind, length):
        confidences = np.random.default_rng(length).uniform(0.9, 1, length)
        chain = [Said((kind, f"x{n}", f"x{n + 1}"), 1, c) for n, c in enumerate(confidences)]
        answer = ask(KnowledgeBase(text(chain)), (kind, "x0", f"x{length}"))
        assert tuple(answer) == pytest.approx((1, confidences.prod()), abs=0.001)

    @pytest.mark.parametrize("kind", ["Implication", "Inheritance"])
    def test_each_independent_chain_raises_it(self, kind):
        statements, confidences = [], []
        for n in range(4):
            statements += [Said((kind, "a", f"m{n}"), 1, 0.7), Said((kind, f"m{n}", "z"), 1, 0.7)]
            confidences.append(ask(KnowledgeBase(text(statements)), (kind, "a", "z")).confidence)
        assert np.diff(confidences).min() > 0.01

    def test_an_answer_is_only_as_confident_as_what_it_rests_on(self):
        bases = [*map(ground, range(200, 270)), *map(mixed, range(200, 202))]
        overconfident = np.concatenate([*map(overconfident_answers, bases)])
        assert len(overconfident) > 250
        assert overconfident.mean() <= 0.02

    @pytest.mark.parametrize(
        ("statements", "term", "given"),
        [
            ([base_rate("a", 0.8), base_rate("b", 0.2), implies("a", "b")], "b", "a"),
            ([fact("a", 1), implies("a", "b", 1), fact("b", 0)], "b", ""),
            (
                [fact("a", 1), fact("b", 1), implies("a", "z", 1), implies("b", "(Not z)", 1)],
                "z",
                "",
            ),
            (
                [
                    *[base_rate(name, 0.5) for name in "abc"],
                    *[implies("a", "b", 1), implies("b", "c", 1), implies("a", "c", 0)],
                ],
                "c",
                "a",
            ),
        ],
        ids=["a link and its base rates", "facts and a link", "certain links", "a loop"],
    )
    def test_contradictory_statements_give_none(self, statements, term, given):
        assert ask(knowing(*statements), term, given).confidence <= 0.15

    @on_bases(mixed=4)
    def test_it_does_not_depend_on_the_seed(self, statements):
        base = KnowledgeBase(text(statements))
        first, second = (base.conclusions(backend="gibbs", seed=seed) for seed in (1, 2))
        for term, answer in first.items():
            assert answer.confidence == pytest.approx(second[term].confidence, abs=0.05), term
