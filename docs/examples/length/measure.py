"""Has one model read the sentences. simreader calls `measure` for each model in turn."""

from simreader.experiments.measuring import Model, Rows, align, read_materials, score_words

from .plan import LengthScores


def measure(spec: LengthScores, model: Model) -> Rows:
    """Yield each sentence's length and mean surprisal. The column `model` is added for us."""
    items = read_materials(spec.sentences, ["item", "sentence"]).cells
    for item, sentence in zip(items["item"], items["sentence"], strict=True):
        aligned = align(model, sentence.split())
        words = score_words(model, [aligned])
        yield {"item": item, "length": len(words), "surprisal": words["surprisal"].mean()}
