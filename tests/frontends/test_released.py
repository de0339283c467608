"""Certificates refer to the ground task, so it must stay as version 0.1.0 made it.

That version wrote the fingerprints and the certificate in released/.
"""

import json
from pathlib import Path

import pytest

import satplan
from satplan.frontends.load import SourceText
from satplan.verify.checker.canonical import canonical
from satplan.verify.checker.posing import fingerprint
from tests.frontends import seeded

ROOT, RELEASED = Path(__file__).parents[2], Path(__file__).parent / "released"
FINGERPRINTS = json.loads((RELEASED / "fingerprints.json").read_text())


def short_fingerprint(source):
    return fingerprint(canonical(satplan.load_problem(source).task))[:8]


@pytest.mark.parametrize("language", ["blocks", "goap", "pddl"])
def test_seeded_problems(language):
    expected = FINGERPRINTS[language].split()
    made = (SourceText(*getattr(seeded, language)(seed)) for seed in range(len(expected)))
    assert [*map(short_fingerprint, made)] == expected


def test_examples_and_cases():
    expected = FINGERPRINTS["files"]
    assert {name: short_fingerprint(ROOT / name) for name in expected} == expected


def test_a_certificate_about_wide_and_narrow_integers():
    checked = satplan.check(RELEASED / "vault.toml", certificate=RELEASED / "vault.cert")
    assert checked.verdict == "checked"
