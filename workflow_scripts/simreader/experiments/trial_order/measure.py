"""The job in which one model reads every list, adapting as it goes."""

import pandas as pd

from simreader.experiments.base.item_words import pack_words
from simreader.experiments.base.rate_choice.measure import chosen_rate
from simreader.experiments.base.rate_choice.plan import RATE_COLUMN
from simreader.experiments.measuring import AdaptiveReader, Model, Rows, align, unknown_tokens
from simreader.scoring.measures import needs_entropy
from simreader.scoring.words import word_table

from .lists import read_lists
from .plan import TrialOrderScores
from .regions import find_region


def measure(spec: TrialOrderScores, model: Model) -> Rows:
    """Yield a row for each critical trial of each list, with each measure's mean in its region."""
    rate = chosen_rate(spec.sweep) if spec.sweep else spec.adaptation.rate
    for _, trials in read_lists(spec.lists).groupby("list", sort=False):
        yield from _read_list(spec, model, trials, rate)


def _read_list(spec: TrialOrderScores, model: Model, trials: pd.DataFrame, rate: float) -> Rows:
    """Have the model read one list from its trained weights, and yield the critical trials."""
    parsed = [find_region(sentence, spec.lists.region) for sentence in trials["sentence"]]
    sentences = [align(model, sentence.words) for sentence in parsed]
    encoded = [sentence.encode(model.vocabulary) for sentence in sentences]
    reader = AdaptiveReader(model, rate, spec.adaptation.carry_gradients)
    predictions = reader.read(encoded, needs_entropy(spec.measures))
    by_sentence = word_table(model.vocabulary, sentences, predictions).groupby("sentence")

    for index, trial in enumerate(trials.to_dict("records")):
        is_filler = trial["order"] == 0
        if is_filler:
            continue
        region = parsed[index].region
        word_scores = by_sentence.get_group(index + 1)  # The table counts sentences from 1.
        region_scores = word_scores.iloc[region]
        # An unknown word after the region cannot bear on it.
        tokens_so_far = sentences[index].tokens[: region[-1] + 1]
        yield {
            **trial,
            **region_scores[["surprisal", *spec.measures]].mean(skipna=False),
            "words": " ".join(region_scores["word"]),
            "unknown_words": " ".join(unknown_tokens(model.vocabulary, tokens_so_far)),
            "each_word": pack_words(word_scores, [region]),
            RATE_COLUMN: rate,
        }
