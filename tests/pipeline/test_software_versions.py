"""The report names the versions of R's packages that made the fits, and not today's."""

from pathlib import Path

from simreader.stats import r_session
from support.helpers import adaptive_study, run_study


def test_an_update_of_a_package_does_not_rename_what_made_an_earlier_fit(tiny_model, monkeypatch):
    contrast = {"type": "contrast", "stimuli": "demo-cognates", "effect": "control - cognate"}
    run_study(adaptive_study(tiny_model, **contrast))
    page = Path("results/study/report.html")
    before = r_session.r_versions()
    assert f"lmerTest&nbsp;{before['lmerTest']}," in page.read_text()
    monkeypatch.setattr(r_session, "r_versions", lambda: before | {"lmerTest": "99.0"})
    run_study(adaptive_study(tiny_model, **contrast, title="Another title"))
    assert f"lmerTest&nbsp;{before['lmerTest']} and 99.0," in page.read_text()
