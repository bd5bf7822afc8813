"""Have a fork server do once what each of its forks would otherwise do on first use."""

from functools import cache
from importlib import import_module

from simreader.planning.plan import Job

# R loads each function, and finds each method, only when it is first called.
_FIRST_FIT = """local({
  fit <- lmerTest::lmer(Reaction ~ Days + (Days | Subject), lme4::sleepstudy)
  summary(fit)
  summary(emmeans::emmeans(fit, "Days", lmer.df = "satterthwaite"))
  NULL
})"""
# Matplotlib imports these as it saves a figure.
_WRITERS_OF_FIGURES = (
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_pdf",
    "matplotlib.backends.backend_svg",
    "fontTools.subset",
    "fontTools.ttLib",
)


def warm_up_for(job: Job) -> None:
    """Load what a job uses beyond the modules that it imports. This changes none of its numbers."""
    if job.is_fit or job.step == "estimates":
        _warm_up_r()
    if job.step == "figure":
        for module in _WRITERS_OF_FIGURES:
            import_module(module)


@cache
def _warm_up_r() -> None:
    from simreader.stats.r_session import r_interface

    r_interface().evalr(_FIRST_FIT)
