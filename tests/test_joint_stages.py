"""Each stage of the joint model alone, and how much of the knowledge it touches."""

import subprocess
import sys

import pytest

from benchmarks.knowledge_bases import base_rate, fact, link, text
from pln_thrml import KnowledgeBase
from pln_thrml.joint.chances import Assumptions
from pln_thrml.joint.fit import fit_facts
from pln_thrml.joint.formulas import Literal
from pln_thrml.joint.ground import ground
from pln_thrml.joint.orient import orient
from pln_thrml.joint.tabulate import tabulate
from pln_thrml.settings import DEFAULTS


def implies(a, b, strength=0.9):
    return link(a, b, "Implication", strength)


def program_for(statements, asked):
    return ground(KnowledgeBase(text(statements)).store.knowledge(), [asked], [], 0.1)


CHAIN = [fact("a", 0.5), implies("a", "b", 0.55), fact("b", 0.6), implies("b", "c"), fact("c", 0.7)]


def test_grounding_keeps_causes_and_connected_evidence_and_nothing_else():
    others = [
        implies("a", "effect"),
        implies("never", "a"),
        fact("u"),
        implies("u", "v"),
        fact("v"),
    ]
    program = program_for([*CHAIN, *others], "a")
    assert list(program.propositions) == ["a", "b", "c"]
    assert program.propositions["a"].links == ()


def test_orienting_gives_chances_vetoes_and_the_order_of_facts():
    oriented = orient(program_for(CHAIN, "a"), Assumptions(0.1))
    assert oriented.decisions["b"].acts[0].chances == pytest.approx((0, 0.5))
    levels = [[observation.formula for observation in level] for level in oriented.levels]
    assert levels == [[Literal("b")], [Literal("c")]]
    exclusive = orient(program_for([*CHAIN, implies("c", "(Not b)")], "a"), Assumptions(0.1))
    assert ([veto.link.head for veto in exclusive.vetoes], exclusive.cycles) == (["b"], ())


def test_tabulating_gives_directed_tables_and_fitting_adds_a_bias_for_each_fact():
    oriented = orient(program_for(CHAIN, "a"), Assumptions(0.1))
    tabulated = tabulate(oriented, {}, [])
    assert all(group.directed for group in tabulated.graph.factors)
    fitted = fit_facts(tabulated, oriented.levels, DEFAULTS)
    assert fitted.held[0].before == pytest.approx(0.325)
    assert [held.after for held in fitted.held] == pytest.approx([0.6, 0.7], abs=0.005)
    assert fitted.graph.factors[-1].nodes.tolist() == [[1], [2]]


@pytest.mark.parametrize("relation", ["parent", "anc"])
def test_a_transitive_rule_is_grounded_only_between_the_ends_that_are_asked(relation):
    rules = [implies("(parent $a $b)", "(anc $a $b)", 1)]
    rules += [implies("(And (anc $b $c) (anc $a $b))", "(anc $a $c)", 1)]
    chain = [fact(f"({relation} n{n} n{n + 1})") for n in range(300)]
    answer = KnowledgeBase(text([*rules, *chain])).query("(anc n150 n153)", background=0)
    assert answer.strength == pytest.approx(0.9**3)
    assert answer.graph.size <= 9


def test_an_exact_answer_does_not_import_jax():
    script = (
        "import sys, pln_thrml;"
        f"pln_thrml.KnowledgeBase({text(CHAIN)!r}).explain('a');"
        "sys.exit('jax' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("size", [3, 8])
def test_links_that_contradict_each_other_give_way_while_base_rates_hold(size):
    """No distribution has every pair of three or more fair coins disagree, so equals share that."""
    rates = [base_rate(f"x{n}", 0.5) for n in range(size)]
    links = [implies(f"x{a}", f"x{b}", 0.02) for b in range(size) for a in range(b)]
    knowledge = KnowledgeBase(text([*rates, *links]))
    least = (size // 2) * ((size - 1) // 2) / (size * (size - 1) / 2)  # pairs that must agree
    assert knowledge.query("x0").strength == pytest.approx(0.5)
    assert tuple(knowledge.query("x1", "x0")) == pytest.approx((least, 0), abs=1e-3)
