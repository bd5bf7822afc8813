"""Work out how many seeds and items an effect needs, by simulation from a finished study's fit."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from simreader.core import SimreaderError, suggestion
from simreader.runner.freshness import Freshness
from simreader.runner.plan_study import plan_study
from simreader.stats.power.basis import read_basis
from simreader.stats.power.population import Population
from simreader.stats.power.simulation import Power, simulate_power
from simreader.stats.specs import FitSpec

ENOUGH_POWER = 0.8

_MOST_ROWS = 2_000_000  # in one simulated study
_TABLE_ROW = "{seeds:>5}  {items:>5}  {power:>5}  {interval:>12}  {failed:>6}  {singular:>8}"
_TABLE_HEADER = _TABLE_ROW.format(
    seeds="seeds",
    items="items",
    power="power",
    interval="95% interval",
    failed="failed",
    singular="singular",
)


def power_analysis(
    *,
    study: Path,
    fit: str,
    term: str,
    effect: float,
    group: Sequence[str],
    seeds: str | None,
    items: str | None,
    simulations: int,
    random_seed: int,
) -> Iterator[str]:
    """Yield the lines that `simreader power` prints, each as soon as it is known.

    The arguments are the command's, as the user typed them.
    """
    if not math.isfinite(effect):
        raise SimreaderError(f"--effect should be a number, not {effect}.")
    levels = _parse_group(group)
    seed_counts = _parse_counts("--seeds", seeds)
    item_counts = _parse_counts("--items", items)
    spec = _finished_fit(study, fit)
    try:
        population, warnings = read_basis(spec, levels, term)
        designs = _designs(population, seed_counts, item_counts)
    except SimreaderError as error:
        raise SimreaderError(f"No power can be given for {spec.name}. {error}") from error

    yield from _heading(population, term, effect, simulations)
    yield ""
    yield _TABLE_HEADER
    powers = []
    for seed_count, item_count in designs:
        power = simulate_power(
            population,
            term=term,
            effect=effect,
            seeds=seed_count,
            items=item_count,
            simulations=simulations,
            random_seed=random_seed,
            engine=spec.engine,
            counts_seeds=spec.counts_seeds,
        )
        powers.append(power)
        yield _table_row(power)
    yield ""
    yield conclusion(powers, effect)
    if failed := sum(power.failed for power in powers):
        yield f"Warning: {failed} refits failed or did not converge, and count as misses."
    for warning in warnings:
        yield f"Warning: {warning}"


def _parse_group(options: Sequence[str]) -> dict[str, str]:
    levels = {}
    for option in options:
        column, equals, level = option.partition("=")
        if not equals:
            raise SimreaderError(f"--group should be like corpus=balanced, not '{option}'.")
        levels[column] = level
    return levels


def _parse_counts(option: str, text: str | None) -> list[int]:
    """Return the distinct numbers in a list such as `5,10,20`, in rising order."""
    if text is None:
        return []
    if not re.fullmatch(r" *[0-9]{1,9}( *, *[0-9]{1,9})* *", text):
        raise SimreaderError(f"{option} should be whole numbers, as in 5,10,20, not '{text}'.")
    return sorted({int(number) for number in text.split(",")})


def _finished_fit(study: Path, name: str) -> FitSpec:
    """Return the spec of a fit, or of an experiment's main fit, if its results are up to date."""
    plan = plan_study(study)
    fits = {job.name: job for job in plan.of_step("fit") if job.is_fit}
    job = fits.get(name) or fits.get(f"{name}.fit")
    if job is None:
        raise SimreaderError(f"{study} has no fit '{name}'. {suggestion(name, fits)}")
    spec: FitSpec = job.spec
    if spec.shares_response:
        raise SimreaderError(
            f"No power can be given for {job.name}. It is fitted to people's times, so its power "
            "depends on readers and words, and not on seeds and items."
        )
    if Freshness(plan).is_due(job):
        raise SimreaderError(
            f"{job.name} is missing or out of date. Run `simreader run --configfile {study}` first."
        )
    return spec


def _designs(population: Population, seeds: list[int], items: list[int]) -> list[tuple[int, int]]:
    """Return each pair of a number of seeds and one of items. An empty list gets its default."""
    has_one_model = population.seeds == 1
    if has_one_model and seeds not in ([], [1]):
        raise SimreaderError("It is of one model, so it cannot tell what more seeds would add.")
    has_too_few_seeds = not has_one_model and any(count < 2 for count in seeds)
    if has_too_few_seeds or any(count < 2 for count in items):
        raise SimreaderError("A design needs at least 2 seeds and 2 items.")
    if has_one_model:
        seeds = [1]
    elif not seeds:
        seeds = [population.seeds, 2 * population.seeds, 4 * population.seeds]
    if not items:
        items = [population.items, 2 * population.items]
    rows = len(population.rows) * max(seeds) * max(items) // (population.seeds * population.items)
    if rows > _MOST_ROWS:
        raise SimreaderError(f"The largest design has {rows:,} rows, of {_MOST_ROWS:,} allowed.")
    return list(product(seeds, items))


def _heading(population: Population, term: str, effect: float, simulations: int) -> Iterator[str]:
    deviations = {
        "models": population.deviation("model"),
        "items": population.deviation("item"),
        "residual": population.sigma,
    }
    listed = ", ".join(f"{name} {sd:.3g}" for name, sd in deviations.items() if sd is not None)
    yield population.formula.text
    yield (
        f"The study has {population.seeds} seed(s) and {population.items} items, "
        f"and puts {term} at {population.fixed[term]:.3g}."
    )
    yield f"Its standard deviations are taken as true: {listed}."
    yield f"Power to find {term} = {effect:g} at p < .05, from {simulations} simulations a design:"


def _table_row(power: Power) -> str:
    low, high = power.interval
    return _TABLE_ROW.format(
        seeds=power.seeds,
        items=power.items,
        power=f"{power.share:.0%}",
        interval=f"{low:.0%} to {high:.0%}",
        failed=power.failed,
        singular=power.singular,
    )


def conclusion(powers: Sequence[Power], effect: float) -> str:
    """Return the sentences that name the smallest design with enough power, if there is one."""
    if effect == 0:
        return "With an effect of 0 these are rates of false alarms, which should be near 5%."
    target = f"{ENOUGH_POWER:.0%}"
    sufficient = [power for power in powers if power.share >= ENOUGH_POWER]
    if not sufficient:
        return f"None of these designs reaches {target}. Try more --seeds or --items."
    smallest = min(sufficient, key=lambda power: (power.seeds * power.items, power.seeds))
    text = (
        f"The smallest of these designs that reaches {target} has {smallest.seeds} seed(s) and "
        f"{smallest.items} items."
    )
    low, _ = smallest.interval
    if low < ENOUGH_POWER:
        text += f" Its interval reaches below {target}: more --simulations would narrow it."
    return text
