from simreader.experiments.measuring import Model, Rows, align, read_materials, score_words

from .plan import LengthScores


def measure(spec: LengthScores, model: Model) -> Rows:
    items = read_materials(spec.sentences, ["item", "sentence"]).cells
    for item, sentence in zip(items["item"], items["sentence"], strict=True):
        words = score_words(model, [align(model, sentence.split())])
        yield {"item": item, "length": len(words), "surprisal": words["surprisal"].mean()}
