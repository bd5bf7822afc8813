from simreader.experiments import MODEL_COLUMNS, Effects, Levels
from simreader.experiments.effect_tables import model_rows, read_scores, write_effects


def gather(spec: Effects) -> None:
    write_effects(spec, {"effects": model_rows(spec).merge(read_scores(spec.scores), on="model")})


def columns(spec: Effects) -> Levels:
    """What a formula can name, so that a mistake is found before any training."""
    return dict.fromkeys([*MODEL_COLUMNS, "item", "length", "surprisal"])
