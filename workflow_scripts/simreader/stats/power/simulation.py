"""Draws studies with new items and new models, and counts how often their fit finds an effect."""

from collections import Counter
from math import sqrt
from statistics import NormalDist

import numpy as np
import pandas as pd
from tqdm import tqdm

from simreader.core import Frozen
from simreader.stats.lme4 import FitOptions, fit_model
from simreader.stats.power.population import Population

ALPHA = 0.05
RESPONSE = "simulated.response"  # no column of a user's has a dot in its name


class Power(Frozen):
    seeds: int
    items: int
    simulations: int
    found: int
    failed: int  # these count as not found, since a study could conclude nothing from them
    singular: int

    @property
    def share(self) -> float:
        return self.found / self.simulations

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%, which unlike Wald's has a width at 0 and at 1."""
        z, n = NormalDist().inv_cdf(0.975), self.simulations
        margin = z * sqrt(self.found * (1 - self.share) + z**2 / 4)
        low, high = ((self.found + z**2 / 2 + each) / (n + z**2) for each in (-margin, margin))
        return max(low, 0), min(high, 1)


def draw_study(
    population: Population, fixed: pd.Series, seeds: int, items: int, random: np.random.Generator
) -> pd.DataFrame:
    """Each new item and model takes the predictors of an old one, and draws its own effects."""

    def copies(old: pd.Series, count: int, name: str) -> pd.DataFrame:
        # In turn, not with replacement, so that a balanced design stays about as balanced.
        chosen = np.resize(random.permutation(np.array(old.unique())), count)
        return pd.DataFrame({old.name: chosen, name: np.arange(count)})

    old = population.rows[["label", "model", "item"]].astype(str)
    models = pd.concat(copies(each, seeds, "seed") for _, each in old.groupby("label")["model"])
    new = old.assign(row=np.arange(len(old))).merge(models.assign(new_model=np.arange(len(models))))
    new = new.merge(copies(old["item"], items, "new_item"))
    row = new["row"].to_numpy()
    study = population.rows.iloc[row].reset_index(drop=True)
    study[["seed", "model", "item"]] = new[["seed", "new_model", "new_item"]].astype("category")

    response = (population.design @ fixed.to_numpy() + population.offset)[row]
    for term in population.random:
        level = study.groupby(term.by, observed=True).ngroup().to_numpy()
        mean = np.zeros(len(term.terms))
        effects = random.multivariate_normal(mean, term.covariance, level.max() + 1)
        response += (term.design[row] * effects[level]).sum(axis=1)
    return study.assign(**{RESPONSE: random.normal(response, population.sigma)})


def simulate_power(
    population: Population,
    term: str,
    effect: float,
    seeds: int,
    items: int,
    simulations: int,
    random_seed: int,
    engine: str = "auto",
    counts_seeds: bool = False,
) -> Power:
    """An effect is found if its p is below `ALPHA` and, unless it is 0, its sign is right."""
    # A stream for each design, so that its row does not depend on which others were asked for
    random = np.random.default_rng([random_seed, seeds, items])
    fixed = population.fixed.where(population.fixed.index != term, effect)
    formula = population.formula.with_response(RESPONSE).text
    counts, options = Counter[str](), FitOptions(counts_seeds=counts_seeds)
    for _ in tqdm(range(simulations), f"{seeds} seeds, {items} items", leave=False, disable=None):
        study = draw_study(population, fixed, seeds, items, random)
        fitted = fit_model(formula, study, population.reml, engine=engine, options=options)
        p, estimate = fitted.terms.set_index("term").reindex([term]).iloc[0][["p", "estimate"]]
        if not fitted.converged or pd.isna(p):
            counts["failed"] += 1
            continue
        counts["found"] += bool(p < ALPHA and estimate * effect >= 0)
        counts["singular"] += bool(fitted.singular)
    return Power(
        seeds=seeds,
        items=items,
        simulations=simulations,
        found=counts["found"],
        failed=counts["failed"],
        singular=counts["singular"],
    )
