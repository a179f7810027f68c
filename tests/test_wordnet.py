"""The WordNet converter, on a small dictionary in WordNet's format."""

import subprocess
import sys

from programs import ROOT

import pln_thrml

DATA = """  1 A licence comes first.
00000001 03 n 01 thing 0 002 ~ 00000002 n 0000 ~ 00000004 n 0000 | anything @ all
00000002 05 n 01 Seal 0 001 @ 00000001 n 0000 | an animal
00000003 05 n 01 Sam_(seal) 0 001 @i 00000002 n 0000 | one of them
00000004 06 n 01 seal 0 001 @ 00000001 n 0000 | a stamp
"""
INDEX = """  1 A licence comes first.
sam_(seal) n 1 1 @i 1 0 00000003
seal n 2 1 @ 2 0 00000004 00000002
thing n 1 1 ~ 1 0 00000001
"""


def test_the_taxonomy_answers_as_its_counts_do(tmp_path):
    (tmp_path / "data.noun").write_text(DATA)
    (tmp_path / "index.noun").write_text(INDEX)
    target = tmp_path / "nouns.metta"
    subprocess.check_call([sys.executable, ROOT / "examples/wordnet.py", tmp_path, target])
    nouns = pln_thrml.load(target)
    assert nouns.prove("(Inheritance sam__seal_.1 thing.1)").strength == 1
    assert nouns.prove("(Inheritance thing.1 seal.2)", backend="exact").strength == 0.5
