"""The corners of docs/meaning.md, worked out by hand."""

import itertools
import math

import numpy as np
import pytest

import pln_thrml
from benchmarks import knowledge_bases as shapes
from benchmarks.knowledge_bases import fact, link
from pln_thrml import ImpossibleError, KnowledgeBase, LimitError
from pln_thrml.joint import instances, symmetry


def base(*statements):
    return KnowledgeBase(shapes.text(statements))


def ask(statements, term, given=""):
    return base(*statements).query(term, given, backend="exact")


def implies(a, b, strength=0.9):
    return link(a, b, "Implication", strength)


def rates(**strengths):
    return [f"(= (STV {name}) (stv {strength} 0.9))" for name, strength in strengths.items()]


A, B = fact("a", 0.8), fact("b", 0.5)
BIRDS = [*rates(bird=0.2, flier=0.25, small=0.5), link("bird", "flier", strength=0.75)]
SKY = ["(OneOf sky (clear grey storm))", fact("(Is sky clear)", 0.5), fact("(Is sky grey)", 0.35)]


@pytest.mark.parametrize(
    ("statements", "term", "given", "strength"),
    [
        ([A, B], "(And a (Not b))", "", 0.4),
        ([A, B], "a", "(Or a b)", 0.8 / 0.9),
        ([A, B, implies("(Or a b)", "z")], "z", "", 0.812),
        ([A, implies("a", "(Not z)")], "z", "", 0.084),
        ([A, implies("a", "z"), *rates(z=0.4)], "z", "", 0.8),
        ([A, B, implies("a", "(Implication b z)")], "(Implication a (Implication b z))", "", 0.9),
        ([A, implies("a", "z")], "(Not (Implication a z))", "", 0.1),
        ([fact("(And a b)", 0.8), implies("(And a b)", "z")], "z", "", 0.724),
        ([link("a", "b", "Similarity", 0.6)], "(Similarity b a)", "", 0.6),
        ([link("z", "a", "Equivalence", 0.6)], "z", "a", 0.75),
        ([link("rex", "dog", "Member", 1), link("dog", "pet")], "(Member rex pet)", "", 0.9),
        ([link("dog", "pet")], "(Inheritance new pet)", "(Inheritance new dog)", 0.9),
        ([implies("(flu $x)", "(hot $x)")], "(hot new)", "(flu new)", 0.9),
        (
            [fact("(flu $x)", 0.8), implies("(flu $x)", "(hot $x)"), fact("(in a)")],
            "(hot a)",
            "",
            0.724,
        ),
        (
            [link("rex", "dog", strength=1), implies("(Inheritance $x dog)", "noise")],
            "noise",
            "",
            0.9,
        ),
        # Overrides: the subject's own link, more conjuncts, and too little confidence.
        (
            [link("t", "bird", strength=1), link("bird", "f"), link("t", "f", strength=0.2)],
            "(IsA t f)",
            "",
            0.2,
        ),
        ([A, B, implies("a", "z"), implies("(And a b)", "z", 0.1)], "z", "a b", 0.1),
        (
            [A, B, implies("a", "z"), "((Implication (And a b) z) (stv 0.5 0.4))"],
            "z",
            "a b",
            1 - 0.5 * (0.8 + 0.2 * 0.1 / 0.98),
        ),
        ([implies("a", "b", 0.7), implies("b", "a", 0.6)], "a", "b", 0.6),
        ([A, "((Implication a z) (stv 0.9 0))", *rates(z=0.3)], "z", "", 0.3),
        ([*BIRDS, "(bird (stv 0.6 1))"], "flier", "", 0.6 * 0.75 + 0.4 * 0.125),
        # An instance of a rule is symmetric where its ground spelling would be.
        (
            [*rates(**{"(flu $x)": 0.05, "(hot $x)": 0.1}), implies("(flu $x)", "(hot $x)")],
            "(flu al)",
            "(hot al)",
            0.45,
        ),
        # A variable that is only denied stands for anyone.
        (
            [
                A,
                fact("(owes b)", 0.5),
                fact("(owes c)", 0.2),
                implies("(And a (Not (owes $x)))", "z", 1),
            ],
            "z",
            "a",
            0.412,
        ),
        # A CTV reads back in both halves, also on a member of symmetric links.
        ([*BIRDS, A, "((Implication a bird) (CTV (stv 0.7 1) (stv 0.4 1)))"], "bird", "a", 0.7),
        (
            [*BIRDS, A, "((Implication a bird) (CTV (stv 0.7 1) (stv 0.4 1)))"],
            "bird",
            "(Not a)",
            0.4,
        ),
        # In a copy, a base rate alone lets no link fire, but a given does.
        (
            [*rates(flu=0.1), link("flu", "hot"), link("al", "man")],
            "(IsA al hot)",
            "(IsA al flu)",
            0.9,
        ),
        # Directed links into symmetric ones.
        ([*BIRDS, link("t", "bird", strength=0.6)], "(IsA t flier)", "", 0.5),
        ([*BIRDS, A, implies("a", "bird", 1), implies("a", "flier", 0.5)], "a", "", 0.8),
        ([*BIRDS, A, implies("a", "bird", 1), link("a", "flier", strength=0.5)], "flier", "", 0.45),
        (
            [*BIRDS, A, implies("(And a bird)", "flier", 0.1)],
            "flier",
            "bird",
            0.8 * 0.1 + 0.2 * 0.75,
        ),
        # Many values.
        ([*SKY, implies("(Is sky storm)", "late", 0.8)], "late", "", 0.137),
        ([*SKY, implies("(Is sky storm)", "late", 0.8)], "(Is sky grey)", "late", 0.007 / 0.137),
        ([SKY[0], A, implies("(And a (Not (Is sky storm)))", "z")], "z", "a", 0.9),
        (SKY, "(Is sky storm)", "(Not (Is sky clear))", 0.3),
        ([SKY[0], A, implies("a", "(Is sky storm)", 0.6)], "(Not (Is sky grey))", "a", 0.8),
        (
            [SKY[0], A, implies("a", "(Is sky storm)", 0.6), "((Is sky storm) (stv 1 1))"],
            "a",
            "",
            0.48 / (0.48 + 0.2 / 3),
        ),
        (
            [
                SKY[0],
                "(= (STV (Is sky storm)) (stv 0.2 1))",
                *rates(late=0.3),
                implies("late", "(Is sky storm)", 0.5),
            ],
            "late",
            "(Is sky grey)",
            0.15 / 0.8,
        ),
    ],
)
def test_strength(statements, term, given, strength):
    assert ask(statements, term, given).strength == pytest.approx(strength, abs=1e-5)


@pytest.mark.parametrize(
    ("statements", "given", "confidence"),
    [
        ([A, implies("a", "z")], "a", 0.9),
        ([A, B, implies("a", "z"), implies("b", "z")], "", 2 * 0.81 / (1 + 0.81)),
        ([A, *[implies(*ends) for ends in ["ax", "ay", "xz", "yz"]]], "", 0.729),
        ([A, A, implies("a", "z"), implies("a", "z")], "", 0.81),
        ([A, "(b (stv 1 0.3))", implies("(And a b)", "z")], "", 0.27),
        ([*rates(a=0.5), implies("a", "z")], "", 0.81),
        ([*rates(a=0.5, z=0.5), implies("a", "z")], "", 0.9),
        ([implies("a", "z")], "", 0.0),
        ([implies("z", "a"), fact("z")], "a", 18 / 19),
    ],
)
def test_confidence(statements, given, confidence):
    answer = base(*statements).query("z", given, background=0.02)
    assert answer.confidence == pytest.approx(confidence)


def test_a_conclusion_with_hundreds_of_links_has_tables_linear_in_them():
    causes = [fact(f"c{n}", 0.003) + implies(f"c{n}", "z", 0.8) for n in range(400)]
    answer, others_fail = base(*causes).query("c0", "z"), (1 - 0.003 * 0.78 / 0.98) ** 399
    both = 0.003 * (1 - 0.2 * others_fail)
    assert answer.strength == pytest.approx(both / (both + 0.997 * (1 - 0.98 * others_fail)))
    assert sum(group.log_tables.size for group in answer.graph.factors) < 400 * 20


def test_an_exception_overrides_among_many_links():
    causes = [fact(f"c{n}", 0.0) + implies(f"c{n}", "z") for n in range(30)]
    rules = [A, B, implies("a", "z"), implies("(And a b)", "z", 0.1)]
    assert ask([*causes, *rules], "z").strength == pytest.approx(0.404, abs=1e-4)


def test_a_wide_conjunction():
    parts = [f"c{n}" for n in range(300)]
    statements = [
        *[fact(part, 0.999) for part in parts],
        implies(f"(And {' '.join(parts)})", "z", 1),
    ]
    assert ask(statements, "z").strength == pytest.approx(0.999**300 * 0.98 + 0.02)


def test_only_what_bears_on_the_question_is_compiled():
    unrelated = [fact("u"), implies("u", "v"), fact("v")]
    assert base(shapes.implication_tree(5000), *unrelated).query("p21").graph.size == 4


def test_evidence_is_found_through_rules_among_much_else():
    people = [fact(f"(flu p{n})", 0.2) + f"((hot p{n}) (stv 1 1))" for n in range(500)]
    answer = ask([*people, implies("(flu $x)", "(hot $x)")], "(flu p7)")
    assert (answer.strength, answer.graph.size) == (pytest.approx(0.18 / 0.196), 2)


def test_a_loop_past_the_limit_loses_its_weakest_link_and_says_so(monkeypatch):
    monkeypatch.setattr(symmetry, "MAX_BLOCK", 10)
    ring = [link(f"c{n}", f"c{n + 1}", strength=0.6) for n in range(7)]
    weakest = "((Implication c7 c0) (stv 0.99 0.8))"
    knowledge = base(*rates(**{f"c{n}": 0.5 for n in range(8)}), *ring, weakest)
    assert knowledge.query("c3", "c0").strength == pytest.approx(0.5 + 0.5 * 0.2**3)
    found = knowledge.explain("c0", "c7")
    assert found.conclusion.confidence == 0
    assert [statement.line for statement, why in found.set_aside if "thin" in why] == [16]
    assert [[s.line for s in finding.statements] for finding in knowledge.check()] == [[16]]


def test_many_links_into_one_group_still_give_an_answer():
    names = [f"c{n}" for n in range(20)]
    statements = rates(hub=0.5, **dict.fromkeys(names, 0.5))
    statements += [link("hub", n, strength=0.55) + link("t", n, strength=1) for n in names]
    odds = (0.55 / 0.45) ** 20
    assert ask(statements, "(IsA t hub)").strength == pytest.approx(odds / (1 + odds))


CONTRADICTORY = [
    *rates(a=0.5, b=0.5, c=0.5),
    *[implies("a", "b", 0.95), implies("b", "c", 0.95), "((Implication a c) (stv 0.05 0.5))"],
]


def test_contradictory_links_give_way_by_weight_and_are_a_conflict():
    found = base(*CONTRADICTORY).explain("c", "a", backend="exact")
    assert 0.05 < found.conclusion.strength < 0.9
    assert found.conclusion.confidence < 0.5
    assert 6 in [statements[0].line for statements, _ in found.conflicts]


def test_an_explanation_says_why_each_statement_is_set_aside():
    statements = [A, B, implies("a", "z"), implies("(And a b)", "z"), implies("z", "(Not a)")]
    statements += [implies("never", "z"), "((Implication b z) (stv 1 0))", A]
    found = base(*statements).explain("z")
    assert sorted(statement.line for statement in found.used) == [1, 2, 3, 4, 5]
    reasons = {statement.line: reason for statement, reason in found.set_aside}
    words = {3: "overridden", 5: "vetoes", 6: "no evidence", 7: "confidence is under", 8: "shares"}
    assert reasons.keys() == words.keys()
    assert all(word in reasons[line] for line, word in words.items())


def test_an_explanation_orders_statements_by_how_far_they_move_the_answer():
    found = base(fact("b", 0.1), A, implies("b", "z", 0.6), implies("a", "z")).explain(
        "z", background=0
    )
    shifts = {statement.line: found.influence[statement] for statement in found.used}
    expected = {2: 0.5 * 0.9 * 0.94, 4: 0.8 * 0.5 * 0.94, 1: 0.5 * 0.6 * 0.28, 3: 0.1 * 0.5 * 0.28}
    assert (list(shifts), shifts) == (list(expected), pytest.approx(expected))
    assert "Method: exact" in str(found)


def test_an_explanation_names_the_base_rate_that_would_settle_an_answer():
    statements = [link("rex", "cat", strength=0), link("cat", "animal"), link("animal", "alive")]
    found = base(*statements).explain("(Inheritance rex animal)")
    assert (found.background, found.missing_base_rates) == (pytest.approx(0.5), ["animal"])
    settled = base(*statements, *rates(animal=0.3)).explain("(Inheritance rex animal)")
    assert (settled.background, settled.missing_base_rates) == (0, [])
    assert settled.conclusion.confidence > 0.5 > found.conclusion.confidence


def test_a_background_that_is_set_is_trusted_even_at_its_default():
    knowledge = base(fact("a", 0), implies("a", "z"))
    assert knowledge.query("z").confidence == 0
    assert knowledge.query("z", background=0.02).confidence == pytest.approx(0.81)


@pytest.mark.parametrize(
    ("statements", "problems"),
    [
        ([implies("a", "z"), implies("b", "z", 0.05)], ["evidence against"]),
        ([implies("(a $x)", "(z $x)"), implies("(b $x)", "(z $x)", 0.05)], ["evidence against"]),
        ([implies("a", "z"), implies("b", "z", 0.05), *rates(z=0.3)], []),
        ([implies("a", "z"), implies("(And a b)", "z", 0.05)], []),
        ([implies("a", "z"), implies("z", "a", 0.4)], []),
        ([A, implies("a", "z"), implies("z", "a", 0.4)], ["0.4 reads back as"]),
    ],
)
def test_check_points_out_what_may_not_be_meant(statements, problems):
    found = [finding.problem for finding in base(*statements).check()]
    assert len(found) == len(problems)
    assert all(words in problem for words, problem in zip(problems, found, strict=True))


def test_other_givens_are_clamps_on_the_same_model():
    knowledge = base(A, implies("a", "z"), fact("z", 0.5))
    first, second = (knowledge.query("a", given).graph for given in ("z", "(Not z)"))
    assert first.factors is second.factors
    assert first.clamped != second.clamped


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("(Inheritance rex $c)", ["(Inheritance rex dog)", "(Inheritance rex pet)"]),
        ("(Inheritance $x pet)", ["(Inheritance dog pet)", "(Inheritance rex pet)"]),
        ("(fed $x)", ["(fed dog)", "(fed rex)"]),
        ("(Implication a $x)", [f"(Implication a {x})" for x in ["(fed dog)", "(fed rex)", "z"]]),
        ("(Implication $x z)", ["(Implication a z)"]),
        ("(Inheritance pet rex)", []),
    ],
)
def test_conclusions_match_a_pattern(pattern, matches):
    statements = [link("rex", "dog"), link("dog", "pet"), implies("a", "z")]
    knowledge = base(*statements, implies("(Inheritance $x pet)", "(fed $x)"))
    found = knowledge.conclusions(pattern, backend="exact")
    assert list(found) == matches
    for term, conclusion in found.items():
        assert tuple(conclusion) == pytest.approx(tuple(knowledge.query(term, backend="exact")))


def test_inference_is_idempotent_and_never_evidence(tmp_path):
    knowledge = base("(Sentence (a (stv 0.8 0.9)) (1))", "(: 2 (Implication a z) (stv 0.9 0.9))")
    before = knowledge.conclusions()
    assert (knowledge.infer(), knowledge.infer(), len(knowledge)) == (1, 1, 3)
    assert knowledge.match("(Sentence (z $tv) $ids)")[0]["ids"] == ("thrml-inferred", 1, 2)
    knowledge.save(tmp_path / "kb.metta")
    knowledge = pln_thrml.load(tmp_path / "kb.metta")
    assert knowledge.conclusions() == before
    knowledge.remove("(Sentence (a (stv 0.8 0.9)) (1))")
    assert (knowledge.query("z").confidence, knowledge.prove("z")) == (0, None)
    assert (knowledge.infer(), len(knowledge)) == (0, 1)


def test_an_interrupted_inference_adds_nothing(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    knowledge = base(A, implies("a", "z"))
    monkeypatch.setattr("pln_thrml.joint.answers.answer", interrupt)
    with pytest.raises(KeyboardInterrupt):
        knowledge.infer()
    assert len(knowledge) == 2


def test_answers_follow_changes():
    knowledge = base(*BIRDS)
    assert knowledge.query("small", "bird", backend="exact").strength == pytest.approx(0.5)
    knowledge.add(link("flier", "small"))
    expected = 0.75 * 0.9 + 0.25 * 0.275 / 0.75
    assert knowledge.query("small", "bird", backend="exact").strength == pytest.approx(expected)


@pytest.mark.parametrize(
    ("statements", "term", "given", "message"),
    [
        (BIRDS, "(Inheritance brid flier)", "", "never mentions brid; did you mean bird"),
        (BIRDS, "bird", "Flier", "did you mean flier"),
        ([fact("(p ann)"), implies("(p $x)", "(q $x)")], "(q anne)", "", "did you mean ann"),
        (BIRDS, "$x", "", "unbound variable"),
        (BIRDS, "bird", "(Implication bird flier)", "cannot be given"),
        (SKY, "(Is sky sunny)", "", r"sky has no value sunny; use one of \(clear"),
        ([*SKY, implies("(Is sky blue)", "a"), A], "a", "", ":4: sky has no value blue"),
        ([*SKY, fact("(Is sky storm)", 0.5)], "(Is sky grey)", "", "values of sky sum to 1.35"),
        ([*SKY, "(OneOf sky (up down))"], "(Is sky grey)", "", "sky has two OneOfs"),
    ],
)
def test_bad_questions(statements, term, given, message):
    with pytest.raises(ValueError, match=message):
        ask(statements, term, given)


def test_only_the_givens_at_fault_are_named():
    with pytest.raises(ImpossibleError, match=r"^\(given \(Not z\) a\) is impossible"):
        ask([A, B, implies("a", "z", 1)], "b", "a b (Not z)")
    with pytest.raises(ImpossibleError, match=r"\(given \(Not a\) a\)"):
        ask([A], "a", "a (Not a)")


def test_grounding_past_the_limit_names_the_rule(monkeypatch):
    monkeypatch.setattr(instances, "MAX_STEPS", 20_000)
    things = [fact(f"(p c{n})") for n in range(100)]
    with pytest.raises(LimitError, match=r"grounding \(Implication \(And \(p \$a\).*20,000 steps"):
        ask([*things, implies("(And (p $a) (p $b) (p $c))", "z")], "z")
    with pytest.raises(LimitError, match=r"grounding \(Implication \(p \(f"):
        ask([*things, implies("(p (f $x $x))", "(p $x)")], "(p c0)")


def test_a_network_too_wide_to_solve_is_sampled_through_certain_links():
    """Causes observed in all pairs, through copies; by symmetry only their count matters."""
    size, match, differ = 24, 0.53, 0.47
    statements = [fact(f"c{n}", 0.4) for n in range(size)]
    statements += [f"((Implication c{n} d{n}) (CTV (stv 1 1) (stv 0 1)))" for n in range(size)]
    pairs = list(itertools.combinations(range(size), 2))
    for a, b in pairs:
        same = f"(Or (And c{a} d{b}) (And (Not c{a}) (Not d{b})))"
        statements.append(f"((Implication {same} s{a}.{b}) (CTV (stv {match} 1) (stv {differ} 1)))")
    answer = base(*statements).query("d0", [f"s{a}.{b}" for a, b in pairs], backend="gibbs")
    true = np.arange(size + 1)
    ways = np.array([math.comb(size, k) for k in true])
    weights = ways * (0.4 / 0.6) ** true * (differ / match) ** (true * (size - true))
    assert answer.strength == pytest.approx(
        weights @ true / size / weights.sum(), abs=5 * answer.stderr
    )


@pytest.mark.parametrize("size", [8, 12, 20])
def test_a_fact_in_a_dense_cycle_is_as_confident_simulated_as_exact(size):
    pairs = [(a, b) for a in range(size) for b in range(size) if 0 < abs(a - b) < size - 1]
    links = "".join(f"((Implication c{a} c{b}) (stv 0.6 0.9))" for a, b in pairs)
    answer = KnowledgeBase("(c0 (stv 0.9 0.9))" + links).query(f"c{size - 1}")
    assert answer.strength == pytest.approx(0.9, abs=0.015)
    assert answer.confidence == pytest.approx(0.9**3)
