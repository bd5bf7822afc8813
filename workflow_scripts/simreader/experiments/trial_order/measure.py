"""The job in which one model reads every list, adapting as it goes."""

from simreader.experiments.base.item_words import pack_words
from simreader.experiments.base.rate_choice.measure import chosen_rate
from simreader.experiments.base.rate_choice.plan import RATE
from simreader.experiments.measuring import AdaptiveReader, Model, Rows, align, unknown_tokens
from simreader.scoring.measures import needs_entropy
from simreader.scoring.words import word_table

from .lists import read_lists, region_of
from .plan import TrialOrderScores


def measure(spec: TrialOrderScores, model: Model) -> Rows:
    rate = chosen_rate(spec.sweep) if spec.sweep else spec.adaptation.rate
    for _, trials in read_lists(spec.lists).groupby("list", sort=False):
        parsed = [region_of(sentence, spec.lists.region) for sentence in trials["sentence"]]
        sentences = [align(model, words) for words, _ in parsed]
        reader = AdaptiveReader(model, rate, spec.adaptation.carry_gradients)
        predictions = reader.read(
            (each.encode(model.vocabulary) for each in sentences), needs_entropy(spec.measures)
        )
        scores = word_table(model.vocabulary, sentences, predictions).groupby("sentence")
        for trial, (_, region), sentence, (_, words) in zip(
            trials.to_dict("records"), parsed, sentences, scores, strict=True
        ):
            if trial["order"]:
                unknown = unknown_tokens(model.vocabulary, sentence.tokens[: region[-1] + 1])
                rows = words.iloc[region]
                trial |= {"words": " ".join(rows["word"]), "unknown_words": " ".join(unknown)}
                trial |= {"each_word": pack_words(words, [region]), RATE: rate}
                yield trial | dict(rows[["surprisal", *spec.measures]].mean(skipna=False))
