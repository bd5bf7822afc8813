"""Has a model read a text before each item, as people read instructions and practice trials."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from simreader.core import SimreaderError
from simreader.corpora.formats.readers import read_passages
from simreader.corpora.streams import Stream, as_sentences, load_streams
from simreader.corpora.tokenise import detokenise
from simreader.corpora.vocabulary import Vocabulary
from simreader.experiments.base.specs import LeadInSpec
from simreader.materials.align import align
from simreader.models.huggingface.model import PretrainedNetwork
from simreader.models.networks import Network
from simreader.models.predict import perplexity, predict
from simreader.models.store import Model

_JUDGING_SENTENCES = 50  # on which the stretches of a text are compared


def read_lead_in(model: Model, lead_in: LeadInSpec) -> None:
    """From now on, let the model read every sentence as if it came right after the lead-in."""
    if not isinstance(model.network, Network | PretrainedNetwork):
        return  # an n-gram model keeps nothing from one sentence to the next
    if lead_in.file:
        sentences = [text for passage in read_passages(lead_in.file) for text in passage.sentences]
        if not sentences:
            raise SimreaderError(f"The lead-in {lead_in.file.path} has no sentences.")
        model.network.start_after(_joined(model, sentences))
        return
    in_its_language = model
    if isinstance(model.network, Network):  # which may have separate entries for each language
        vocabulary = Vocabulary.for_reading(model.folder, lead_in.language)
        in_its_language = replace(model, vocabulary=vocabulary)
    model.network.start_after(_best_stretch(in_its_language, lead_in))


def _best_stretch(model: Model, lead_in: LeadInSpec) -> Stream:
    """Return the stretch after which the model predicts other sentences of the same text best.

    The experiment's items play no part in the choice.
    """
    folder = Path(str(lead_in.text))
    words, part = Vocabulary.load(folder).words, as_sentences(load_streams(folder)["valid"])
    sentences = [detokenise(" ".join(words[token] for token in sentence)) for sentence in part]
    judging = _JUDGING_SENTENCES if lead_in.tries > 1 else 0
    places = len(sentences) - judging - lead_in.sentences + 1
    if places < lead_in.tries:
        raise SimreaderError(
            f"The validation part of {folder} has {len(sentences)} sentences, which are too few "
            "for this `lead_in`. Lower its `sentences` or its `tries`."
        )
    starts = np.random.RandomState(1).permutation(places)[: lead_in.tries]
    stretches = [_joined(model, sentences[start : start + lead_in.sentences]) for start in starts]
    if not judging:
        return stretches[0]
    others = [align(model, text.split()).encode(model.vocabulary) for text in sentences[-judging:]]

    def perplexity_after(stretch: Stream) -> float:
        assert isinstance(model.network, Network | PretrainedNetwork)
        model.network.start_after(stretch)
        predictions = predict(model.network, others, model.vocabulary.eos)
        return perplexity([prediction.surprisal for prediction in predictions])

    return min(stretches, key=perplexity_after)


def _joined(model: Model, sentences: Sequence[str]) -> Stream:
    """Return the tokens of sentences in a row, as the model met sentences in training."""
    if isinstance(model.network, PretrainedNetwork):
        text = " ".join(sentences) + "\n"  # so that an item opens a line, with no space before it
        return np.array(model.network.tokenizer.encode(text, add_special_tokens=False), np.int32)
    encoded = (align(model, text.split()).encode(model.vocabulary) for text in sentences)
    return np.concatenate([np.r_[model.vocabulary.eos, sentence] for sentence in encoded])
