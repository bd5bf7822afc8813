"""Fits as the command line makes them: one that must fail, and one under a user's R profile."""

from pathlib import Path

import numpy as np
import pytest

from simreader.core.errors import SimreaderError
from simreader.runner.preflight import preflight
from support.helpers import plan_of, run_study, simreader, write_study
from support.reading_studies import planted, reading_study
from support.study_tables import table


def test_check_refuses_a_fit_that_must_fail_and_a_run_of_only_such_fails(tiny_model):
    fit = {"formula": "rt ~ surprisal + (1 | reader)", "by": "reader"}
    study = reading_study(tiny_model, planted, adapt=False, fit=fit)
    with pytest.raises(SimreaderError, match="`reader` cannot be in the formula"):
        preflight(plan_of(study), ["fit"], is_strict=True)
    run_study(study)
    done = simreader("run", check=False)
    assert (done.returncode, "No fit could be made" in done.stdout) == (1, True)
    assert "Traceback" not in done.stdout


def test_an_r_profile_changes_nothing(tiny_model):
    Path("profile.R").write_text('options(contrasts = c("contr.sum", "contr.poly")); lm <- stop')
    fit = {"formula": "rt ~ reader"}
    write_study(study := reading_study(tiny_model, planted, adapt=False, fit=fit))
    run_study(study, "import", "score", "effects")
    simreader(
        "run",
        "results/study/tables/it.fit.tsv",
        env={"R_PROFILE_USER": str(Path("profile.R").resolve())},
    )
    means = table("effects").groupby("reader").rt.mean()
    np.testing.assert_allclose(
        table("fit").estimate, [means.iloc[0], *(means - means.iloc[0])[1:]], atol=1e-3
    )
