"""The published cases pass, fail when a number is wrong, and run as examples."""

import runpy

import pytest

from symcrab.verification.published import bicycle, cases, disc
from symcrab.verification.published.examples import example


def statuses(checks):
    return {check.status for check in checks}


def test_every_case_passes():
    assert statuses(cases.published_cases()) == {"pass"}


def test_a_micron_more_trail_fails_every_check_of_the_bicycle(monkeypatch):
    monkeypatch.setattr(example("bicycle"), "TRAIL", 0.080001)
    assert statuses(bicycle.checks()) == {"fail"}


def test_a_micron_more_radius_fails_every_check_of_the_disc(monkeypatch):
    monkeypatch.setattr(example("rolling_disc"), "RADIUS", 0.500001)
    assert statuses(disc.checks()) == {"fail"}


def test_a_case_with_no_answer_fails(monkeypatch):
    monkeypatch.setattr(cases, "CASES", {"disc": disc})
    monkeypatch.setattr(example("rolling_disc"), "GRAVITY", -9.81)
    assert statuses(cases.published_cases()) == {"fail"}


@pytest.mark.parametrize(
    ("name", "words"), [("bicycle", "from 4.292382536 to 6.024262015"), ("rolling_disc", "1.278671")]
)
def test_an_example_prints_the_published_figures(name, words, capsys):
    runpy.run_path(example(name).__file__, run_name="__main__")
    assert words in capsys.readouterr().out
