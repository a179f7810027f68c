"""Named knowledge bases, observations and counts, and PeTTaChainer's calls."""

import pytest
from programs import about, command, error_message, result, results

import pln_thrml
from pln_thrml import KnowledgeBase

WARDS = """((Implication (ill $p) (hot $p)) (stv 1 0.9))
!(compileadd ward1 (: f (ill Al) (STV 0.9 0.8)))
!(compileadd ward2 (: f (ill Al) (STV 0.1 0.8)))
"""
CHAINER = """!(import! &self pln_thrml_ext:lib_pln)
!(compileadd kb (: al (ill Al) (STV 0.5 0.9)))
!(compileadd kb (: bo (ill Bo) (STV 1 0.9)))
!(compileadd kb (: r (Implication (Premises (ill $p)) (Conclusions (hot $p))) (STV 0.9 0.9)))
!(compileadd other (: al (ill Al) (STV 0 0.9)))
!(set-base-rate kb (hot $x) (STV 0.7 0.9))
!(set-base-rate kb (hot $y) (STV 0.1 0.9))
"""


def strengths(base, term="(ill Al)"):
    return {name: base.named(name).query(term).strength for name in base.names}


def test_names_stay_apart_and_share_what_has_none():
    base = KnowledgeBase(WARDS)
    assert strengths(base, "(hot Al)") == {"ward1": about(0.902), "ward2": about(0.118)}
    with pytest.raises(ValueError, match="holds the knowledge bases ward1, ward2; select one"):
        base.query("(ill Al)")
    with pytest.raises(ValueError, match="knowledge base ward3; choose from ward1, ward2"):
        base.named("ward3").query("(ill Al)")


def test_the_only_name_need_not_be_given():
    base = KnowledgeBase(WARDS)
    assert base.named("ward2").remove("(: f (ill Al) (STV 0.1 0.8))")
    assert (base.names, base.query("(ill Al)").strength) == (["ward1"], about(0.9))


def test_changes_reach_the_names_that_see_them():
    base = KnowledgeBase(WARDS)
    strengths(base)
    base.add("(: shared (ill Al) (STV 0.5 0.8))")
    base.named("ward1").add("(: own (ill Al) (STV 0.1 0.8))")
    assert strengths(base) == {"ward1": about(0.5), "ward2": about(0.3)}
    assert base.named("ward2").match("(: $id (ill Al) $tv)") == [
        {"id": "shared", "tv": ("STV", 0.5, 0.8)},
        {"id": "f", "tv": ("STV", 0.1, 0.8)},
    ]
    base.remove("(: shared (ill Al) (STV 0.5 0.8))")
    assert strengths(base) == {"ward1": about(0.5), "ward2": about(0.1)}


def test_names_and_their_conclusions_survive_saving(tmp_path):
    base = KnowledgeBase(WARDS)
    assert [base.named(name).infer() for name in ("ward1", "ward2", "ward1")] == [1, 1, 1]
    base.save(tmp_path / "all.metta")
    loaded = pln_thrml.load(tmp_path / "all.metta")
    assert strengths(loaded) == strengths(base)
    stored = loaded.match("(InKB $name (Sentence ((hot Al) (stv $s $c)) $ids))")
    assert {row["name"]: row["s"] for row in stored} == strengths(base, "(hot Al)")
    base.named("ward2").save(tmp_path / "one.metta")
    assert pln_thrml.load(tmp_path / "one.metta").query("(hot Al)").strength == about(0.118)


@pytest.mark.parametrize("kb", ["ward2", "(named &self ward2)", "(named &saved ward2)"])
def test_selecting_in_metta(metta, kb):
    metta.run(f'{WARDS} !(thrml-save &self "w.metta") !(bind! &saved (thrml-load "w.metta"))')
    metta.run("!(compileadd ward3 (faulty (stv 7 1)))")
    assert "strength of faulty is 7" in error_message(metta, "(thrml-query ward3 faulty)")
    assert result(metta, f"(thrml-query {kb} (hot Al))")[1] == about(0.118)
    assert "select one" in error_message(metta, "(thrml-query &saved (hot Al))")


def test_selecting_on_the_command_line(tmp_path):
    (path := tmp_path / "w.metta").write_text(WARDS)
    answered = command("query", path, "(ill Al)", "--kb", "ward2")
    assert answered.stdout == "((ill Al) (stv 0.1 0.8))\n"
    assert "--kb NAME" in command("explain", path, "(ill Al)").stderr
    assert command("check", path).stdout == "Read 3 statements.\nNo problems found.\n"


def test_each_observation_counts_even_in_files_that_were_apart(tmp_path):
    for name in "ab":
        base = KnowledgeBase()
        for strength in [1] * 9 + [0]:
            base.observe("(black raven)", (strength, 0.5))
        base.save(tmp_path / name)
    once = pln_thrml.load(tmp_path / "a", tmp_path / "a")
    assert tuple(once.query("(black raven)")) == about((0.9, 10 / 11), 1e-9)
    joined = pln_thrml.load(tmp_path / "a", tmp_path / "b")
    assert tuple(joined.query("(black raven)")) == about((0.9, 20 / 21), 1e-9)


@pytest.mark.parametrize("kb", ["&self", "&kb", "(named &kb ward)"])
def test_observing_and_counting_in_metta(metta, kb):
    metta.run("!(bind! &kb (thrml-kb))")
    for name, strength in [("Al", 1), ("Al", 1), ("Al", 1), ("Al", 0), ("Bo", 0.5)]:
        assert result(metta, f"(thrml-observe {kb} (ill {name}) (stv {strength} 0.5))") == ()
    assert result(metta, f"(thrml-count {kb} (ill $p))") == about(1.25, 1e-9)
    assert result(metta, f"(thrml-count {kb} (ill $p) (given (ill Bo)))") == about(1.75, 1e-9)


def test_counting_in_python():
    base = KnowledgeBase("((ill Al) (stv 0.5 1)) ((Implication (ill Al) (ill Bo)) (stv 1 1))")
    assert base.count("(ill $p)", background=0) == about(1.0, 1e-6)
    assert base.count("(well $p)") == 0


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        ("(hot $p) $tv", {("hot", "Al"): 0.5, ("hot", "Bo"): 0.9}),
        ("(ill #) $tv", {("ill", "Al"): 0.5, ("ill", "Bo"): 1}),
        ("(hot Al) (STV $s $c)", {("hot", "Al"): 0.5}),
        ("(hot Al) (STV 1 $c)", {}),
        ("(cold Al) $tv", {}),
        ("(Assuming (ill Al) (hot Al)) $tv", {("Assuming", ("ill", "Al"), ("hot", "Al")): 0.9}),
    ],
)
def test_chainer_queries(metta, question, answers):
    metta.run(CHAINER)
    found = results(metta, f"(query 10 kb (: $proof {question}))")
    assert {term: truth[1] for _, _, term, truth in found} == pytest.approx(answers, abs=0.005)


def test_a_chainer_query_gives_its_evidence_and_a_ctv_on_request(metta):
    metta.run(CHAINER)
    _, proof, _, truth = result(
        metta, "(query 10 kb (: $proof (Implication (ill Al) (hot Al)) (CTV $a $b)))"
    )
    assert {"al", "r"} < set(proof)
    assert (truth[0], truth[1][1], truth[2][1]) == about(("CTV", 0.9, 0.1))


def test_a_statement_may_come_from_a_call(tmp_path):
    program = f"{CHAINER} (= (sick $p) (: _ (ill $p) (STV 1 1))) !(compileadd kb (sick Cy))"
    (tmp_path / "main.metta").write_text(f"{program} !(thrml-query kb (ill Cy))")
    assert command("run", tmp_path / "main.metta").stdout.endswith("[(stv 1.0 1.0)]\n")
    with pytest.warns(UserWarning, match="loading runs no calls"):
        KnowledgeBase(program)


def test_loading_heeds_the_last_base_rate():
    assert KnowledgeBase(CHAINER).named("kb").query("(hot Al)").strength == about(0.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("(compileadd kb (dog Rex))", "STATEMENT is (dog Rex)"),
        ("(query 1 kb (: $p (Or (hot Al) (cold Al)) $tv))", "never mentions (cold Al)"),
        ("(query 1 kb (: $p (Implication (hot $x) (ill $x)) $tv))", "is a rule"),
        ("(query many kb (: $p a $tv))", "STEPS is many"),
        ("(query 1 kb (hot Al))", "write (: $proof TERM $tv)"),
        ("(query 1 kbb (: $p a $tv))", "KB is kbb"),
        ("(query 1 kb (: $p (hot Al) (CTV $a $b)))", "has no CTV"),
        ("(query 1 kb (: $p (Assuming (And a (Implication a b)) b) $tv))", "cannot be given"),
        ("(set-base-rate kb a (STV 2 1))", "strength of (STV a) is 2"),
        ("(thrml-observe kb (ill $p) (stv 1 1))", "unbound variable"),
        ("(thrml-observe kb a (stv 2 1))", "strength of TRUTH is 2"),
        ("(thrml-observe ((a (stv 1 1))) a (stv 1 1))", "give a space"),
    ],
)
def test_bad_calls(metta, call, message):
    metta.run(CHAINER)
    assert message in error_message(metta, call)
