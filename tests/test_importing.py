"""Knowledge from tables and from Bayesian networks."""

import itertools

import numpy as np
import pyagrum
import pytest
from programs import about, command, result

import pln_thrml


def table(rows=400):
    """Sky, then wet, then late: a chain, so that one tree holds all that there is to know."""
    rng = np.random.default_rng(0)
    sky = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    wet = rng.random(rows) < np.array([0.1, 0.4, 1.0])[sky]
    late = rng.random(rows) < np.where(wet, 0.7, 0.2)
    words = np.array(["no", "yes"])
    return np.c_[np.array(["clear", "grey", "storm"])[sky], words[wet * 1], words[late * 1]]


ROWS = table()
CLEAN = "sky,wet,late\n" + "".join(f"{','.join(row)}\n" for row in ROWS)


@pytest.fixture
def learn(tmp_path):
    def learn(text):
        (tmp_path / "data.csv").write_bytes(text.encode())
        return pln_thrml.learn(tmp_path / "data.csv")

    return learn


def test_the_knowledge_answers_as_the_table_does(learn):
    base, (sky, wet, late) = learn(CLEAN), ROWS.T
    for term, given, holds, among in [
        ("(Is sky grey)", "", sky == "grey", sky == sky),
        ("wet", "(Is sky storm)", wet == "yes", sky == "storm"),
        ("(Is sky clear)", "(Not wet)", sky == "clear", wet == "no"),
        ("wet", "late", wet == "yes", late == "yes"),
    ]:
        answer = base.query(term, given, backend="exact")
        assert answer.strength == pytest.approx(holds[among].mean(), abs=1e-4)
    assert base.query("wet").confidence == pytest.approx(400 / 401)
    assert base.check() == []


SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "spaces and quotes": CLEAN.replace(",", " , ").replace("grey ", '"grey"'),
    "other words": CLEAN.replace("yes,", "TRUE,").replace("yes", "Y").replace(",no,", ",0,"),
    "capitals": CLEAN.replace("storm", "Storm", 3),
    "other keyboards": CLEAN.replace("grey", "ｇｒｅｙ", 2).replace("clear", "clear.\xa0", 2),
    "spreadsheet errors": CLEAN + "#DIV/0!,#N/A,#REF!\n",
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n\n", 5),
    "title": "Weather, 2024\n\n" + CLEAN,
    "padded title": "Weather,,\n" + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "rows of missing cells": CLEAN + "NA,?,\n",
}


@pytest.mark.parametrize("name", SAVED)
def test_tables_as_people_save_them(learn, name):
    assert list(learn(SAVED[name])) == list(learn(CLEAN))


@pytest.mark.parametrize("footer", ["Total,150,160", "Source: our own diary"])
def test_a_footer_is_named_and_left_out(learn, footer):
    with pytest.warns(UserWarning, match=":402: this total or note"):
        assert list(learn(CLEAN + footer)) == list(learn(CLEAN))


def test_one_number_or_word_in_several_spellings_is_one_value(learn):
    base = learn("dose;town\n0,5;Köln\n0.50;Ko\u0308ln\n5E-01;köln\n2.0;Lyon\n")
    assert base.query("(Is dose 0.5)", backend="exact").strength == 0.75
    assert base.query("(Is town Köln)", "(Not (Is dose 2))", backend="exact").strength > 0.999


def test_columns_with_many_values(learn):
    rng = np.random.default_rng(0)
    a = rng.integers(40, size=5000)
    b = np.where(rng.random(5000) < 0.6, a, rng.integers(40, size=5000))
    base = learn("a,b\n" + "".join(f"{x},{y}\n" for x, y in zip(a, b, strict=True)))
    answer = base.query("(Is a 7)", "(Is b 7)", backend="exact")
    assert answer.strength == pytest.approx((a[b == 7] == 7).mean(), abs=1e-5)


def test_missing_cells_leave_the_knowledge_consistent(learn):
    base = learn(CLEAN + "storm,,\n" * 100 + "grey\n")
    assert base.query("(Is sky storm)", backend="exact").strength == pytest.approx(
        ((ROWS[:, 0] == "storm").sum() + 100) / 501
    )
    assert base.check() == []


def test_identifiers_and_measurements_are_named_and_left_out(learn):
    header, *lines = CLEAN.splitlines()
    wide = [f"id,{header},height", *[f"r{n},{line},{n % 37 / 7}" for n, line in enumerate(lines)]]
    with pytest.warns(UserWarning, match="left out") as caught:
        assert list(learn("\n".join(wide))) == list(learn(CLEAN))
    assert ['"id"' in str(caught[0].message), '"height"' in str(caught[1].message)] == [True, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no table"),
        ("a,b\n", "holds no table"),
        ("a,a\n1,0\n", '2 columns are named "a"'),
        ("a,b\n1,0\n1,0\n1,0,1\n", ":4: this row has 3 cells"),
        ("a,b;c\n1,0;1\n", "commas or semicolons"),
        ("yes,no\nno,no\n", "put a row of names"),
        ("a,,b\n1,0,1\n", "column 2 has values but no name"),
        ("Weather, 2024\nrain,wet\n" + "1,0\n0,1\n" * 9, "could be the header"),
        ('a,b\n1,"0\n' + "1,0\n" * 9, "quote"),
    ],
)
def test_an_ambiguous_table_gets_a_message(learn, text, message):
    with pytest.raises(ValueError, match=message):
        learn(text)


@pytest.mark.parametrize(
    "name", ["wet (grass)", 'say "hi"', "$x", "!(halt) ;", "&self", "1e5", "Empty"]
)
def test_names_stay_text(metta, tmp_path, name):
    cell = '"' + name.replace('"', '""') + '"'
    (tmp_path / "data.csv").write_text(CLEAN.replace("wet", cell).replace("storm", cell))
    assert command("learn", tmp_path / "data.csv", "-o", tmp_path / "kb.metta").exit_code == 0
    text = '"' + name.replace('"', '\\"') + '"'
    for kb in '(thrml-learn "data.csv")', '(thrml-load "kb.metta")':
        assert result(metta, f"(thrml-query {kb} {text} (given (Is sky {text})))")[1] == about(1.0)


def test_the_output_never_replaces_the_input(tmp_path):
    (path := tmp_path / "data.csv").write_text(CLEAN)
    assert command("learn", path, "-o", path).exit_code == 1
    assert path.read_text() == CLEAN


def test_a_converted_network_has_the_same_marginals(tmp_path):
    pyagrum.initRandom(1)
    network = pyagrum.fastBN(
        "a{low|mid|high}->c{p|q|r|s}<-b{no|yes}->d{TRUE|FALSE}<-c;a->e{up|down}<-d"
    )
    pyagrum.saveBN(network, str(tmp_path / "net.bif"))
    assert command("convert", tmp_path / "net.bif", "-o", tmp_path / "kb.metta").exit_code == 0
    base, engine = pln_thrml.load(tmp_path / "kb.metta"), pyagrum.LazyPropagation(network)
    engine.setEvidence({"e": "up", "b": "no"})
    terms = {"(Is a high)": ("a", 2), "(Is c q)": ("c", 1), "d": ("d", 0)}
    for backend, (term, (name, value)) in itertools.product(
        ["gibbs", "stock", "exact"], terms.items()
    ):
        answer = base.query(term, "(Is e up) (Not b)", backend=backend)
        assert answer.strength == pytest.approx(
            engine.posterior(name)[value], abs=5 * answer.stderr + 1e-4
        )


def test_a_faulty_network_is_named(tmp_path):
    (tmp_path / "net.bif").write_text("network x {\n}\nvariable {")
    finished = command("convert", tmp_path / "net.bif")
    assert (finished.exit_code, "net.bif" in finished.stderr) == (1, True)
