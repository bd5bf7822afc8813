"""Has a model read a text before each item, as people read instructions and practice trials."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from simreader.core import SimreaderError
from simreader.core.specs import InputFile
from simreader.corpora.formats.readers import read_passages
from simreader.corpora.streams import Stream, as_sentences, load_streams
from simreader.corpora.tokenise import detokenise
from simreader.corpora.untokenise import untokenise
from simreader.corpora.vocabulary import Vocabulary
from simreader.experiments.base.specs import LeadInSpec
from simreader.materials.align import align
from simreader.models.huggingface.model import PretrainedNetwork
from simreader.models.networks import Network
from simreader.models.predict import perplexity, predict
from simreader.models.store import Model

_PROBE_SENTENCES = 50  # The stretches of a text are compared on this many of its last sentences.


def read_lead_in(model: Model, lead_in: LeadInSpec) -> None:
    """From now on, let the model read every sentence as if it came right after the lead-in."""
    if not isinstance(model.network, Network | PretrainedNetwork):
        return  # An n-gram model keeps nothing from one sentence to the next.
    if lead_in.file:
        tokens = _encode_passage(model, _sentences_of_file(lead_in.file))
    elif isinstance(model.network, Network):
        # Its vocabulary may have separate entries for each language.
        vocabulary = Vocabulary.for_reading(model.folder, lead_in.language)
        tokens = _best_stretch(replace(model, vocabulary=vocabulary), lead_in)
    else:
        tokens = _best_stretch(model, lead_in)
    model.network.start_after(tokens)


def _sentences_of_file(file: InputFile) -> list[str]:
    sentences: list[str] = []
    for passage in read_passages(file):
        sentences += passage.sentences
    if not sentences:
        raise SimreaderError(f"The lead-in {file.path} has no sentences.")
    return sentences


def _validation_sentences(text_folder: Path) -> list[str]:
    """Return the validation part of a prepared text, as sentences that a person might type."""
    words = Vocabulary.load(text_folder).words
    sentences = []
    for tokens in as_sentences(load_streams(text_folder)["valid"]):
        sentences.append(detokenise(" ".join(words[token] for token in tokens)))
    return sentences


def _best_stretch(model: Model, lead_in: LeadInSpec) -> Stream:
    """Return the stretch after which the model predicts other sentences of the same text best.

    The experiment's items play no part in the choice.
    """
    folder = Path(str(lead_in.text))
    sentences = _validation_sentences(folder)
    has_choice = lead_in.tries > 1
    probe_count = _PROBE_SENTENCES if has_choice else 0
    possible_starts = len(sentences) - probe_count - lead_in.sentences + 1
    if possible_starts < lead_in.tries:
        raise SimreaderError(
            f"The validation part of {folder} has {len(sentences)} sentences, which are too few "
            "for this `lead_in`. Lower its `sentences` or its `tries`."
        )

    starts = np.random.RandomState(1).permutation(possible_starts)[: lead_in.tries]
    stretches = [
        _encode_passage(model, sentences[start : start + lead_in.sentences]) for start in starts
    ]
    if not has_choice:
        return stretches[0]
    probes = [_encode_sentence(model, sentence) for sentence in sentences[-probe_count:]]
    return min(stretches, key=lambda stretch: _perplexity_after(model, stretch, probes))


def _perplexity_after(model: Model, stretch: Stream, probes: Sequence[Stream]) -> float:
    assert isinstance(model.network, Network | PretrainedNetwork)
    model.network.start_after(stretch)
    predictions = predict(model.network, probes, model.vocabulary.eos)
    return perplexity([prediction.surprisal for prediction in predictions])


def _encode_sentence(model: Model, sentence: str) -> Stream:
    return align(model, sentence.split()).encode(model.vocabulary)


def _encode_passage(model: Model, sentences: Sequence[str]) -> Stream:
    """Return the tokens of sentences in a row, as the model met sentences in training."""
    if isinstance(model.network, PretrainedNetwork):
        # After the newline, an item opens a line and needs no space before it.
        text = untokenise(" ".join(sentences)) + "\n"
        return np.array(model.network.tokenizer.encode(text, add_special_tokens=False), np.int32)
    eos = model.vocabulary.eos
    return np.concatenate([np.r_[eos, _encode_sentence(model, sentence)] for sentence in sentences])
