"""What the shortest study trains: its seeds, its sample of the text, and how much each corpus has."""

import random
from pathlib import Path

import pytest

from simreader.core import read_json
from simreader.core.specs import InputFile
from simreader.corpora.sampling import random_passages
from simreader.corpora.streams import as_sentences, load_streams
from simreader.corpora.vocabulary import Vocabulary
from support.helpers import plan_of, run_study, tiny_study

CORPORA = {
    "english": {"mix": {"en": 1}},
    "both": {"mix": {"en": 1, "nl": 1}},
    "german": {"mix": {"de": 1}},
}


def study_of(corpora, sentences=None, **groups):
    """Return a study with one contrast on all groups, and write texts of this many sentences."""
    texts = {}
    for name, count in (sentences or {"en": 400, "nl": 100, "de": 50}).items():
        Path(name).write_text("".join(f"The {name} cat saw {n} dogs.\n" for n in range(count)))
        texts[name] = {"language": name, "sources": name}
    network = {"architecture": "lstm", "size": 8}
    models = {
        name: group if "ngram" in group else network | group for name, group in groups.items()
    }
    study = tiny_study(texts=texts, corpora=corpora, models=models)
    study["experiments"]["cognates"]["models"] = list(groups)
    return study


def sizes(study):
    """Mix the study's corpora, and return the number of sentences in each by its name."""
    plan = run_study(study, "text", "corpus")
    corpus_of = {job.folder: job.spec.corpus for job in plan.of_step("train", "import")}
    counts = {}
    for model in plan.of_step("summary")[0].spec.models:
        languages = read_json(Path(corpus_of[model.folder], "corpus.json"))["languages"]
        counts[model.corpus] = sum(part["sentences"] for part in languages.values())
    return counts


def test_a_group_has_three_seeds_that_each_read_their_own_text():
    jobs = plan_of(study_of(CORPORA, m={"corpus": "both"})).of_step("train")
    assert [job.spec.seed for job in jobs] == [1, 2, 3]
    assert len({job.spec.corpus for job in jobs}) == 3


@pytest.mark.parametrize(("keep", "kept"), [(None, ["best", "last"]), ("best", ["best", "best"])])
def test_after_an_order_the_last_weights_are_kept(keep, kept):
    corpora = CORPORA | {"late": {"mix": {"nl": 1, "en": 1}, "order": ["nl", "en"]}}
    study = study_of(corpora, m={"corpus": ["both", "late"], "seed": 1})
    study["architectures"]["lstm"]["keep"] = keep
    assert [job.spec.schedule.keep for job in plan_of(study).of_step("train")] == kept


def test_corpora_that_are_compared_are_equally_large():
    study = study_of(CORPORA, a={"corpus": "english"}, b={"corpus": "both"})
    assert sizes(study) == {"english": 80, "both": 80}


def test_a_corpus_with_a_size_of_its_own_keeps_it():
    corpora = CORPORA | {"english": {"mix": {"en": 1}, "fraction": 1}}
    study = study_of(corpora, m={"corpus": ["english", "both"]})
    assert sizes(study) == {"english": 320, "both": 80}


def test_a_baseline_follows_the_networks_and_never_cuts_their_corpus():
    study = study_of(
        CORPORA, m={"corpus": "both"}, counts={"corpus": ["english", "german"], "ngram": 2}
    )
    assert sizes(study) == {"both": 80, "english": 40, "german": 40}


def test_a_corpus_that_one_experiment_cuts_is_cut_for_its_rivals_in_another():
    study = study_of(CORPORA, a={"corpus": "english"}, b={"corpus": "both"}, c={"corpus": "german"})
    first = study["experiments"]["cognates"]
    study["experiments"] = {
        "x": first | {"models": ["a", "b"]},
        "y": first | {"models": ["b", "c"]},
    }
    assert set(sizes(study).values()) == {40}


def test_the_words_that_occur_once_train_unk():
    plan = run_study(study_of(CORPORA, m={"corpus": "english", "seed": 1}), "text", "corpus")
    vocabulary = Vocabulary.load(Path(plan.of_step("train")[0].spec.corpus))
    assert vocabulary.share_unknown == pytest.approx(1 / 7)  # each sentence's number


def numbers_taken(**settings):
    """Prepare a text of sentences numbered 0 to 999, and return the numbers in its training part."""
    for name, numbers in {"a": range(500), "b": range(500, 1000)}.items():
        # Each sentence is there five times, so that a first draw falls short.
        Path(name).write_text("".join(f"It was {n} then.\n" * 5 for n in numbers))
    study = study_of({"c": {"mix": {"en": 1}}}, {"en": 3}, m={"corpus": "c"})
    study["texts"]["en"] |= {"sources": ["a", "b"], **settings}
    folder = Path(run_study(study, "text").of_step("text")[0].folder)
    words = Vocabulary.load(folder).words
    return [int(words[sentence[2]]) for sentence in as_sentences(load_streams(folder)["train"])]


@pytest.mark.parametrize("sentences", [100, 950])
def test_sentences_are_a_sample_of_all_sources_and_keep_their_order(sentences):
    numbers = numbers_taken(sentences=sentences)
    assert len(set(numbers)) == 0.8 * sentences
    assert numbers == sorted(numbers)
    assert 0.3 < sum(number >= 500 for number in numbers) / len(numbers) < 0.7
    assert max(numbers_taken(sentences=sentences, take="first")) < sentences


@pytest.mark.parametrize("seed", range(5))
def test_a_larger_draw_of_articles_begins_with_the_smaller_one(seed):
    chance = random.Random(seed)
    sources = []
    for number in range(30):
        Path(f"{number}.txt").write_text(f"It was {number} then.\n" * chance.randint(1, 9))
        sources.append(InputFile(identity="", path=f"{number}.txt", format="articles"))
    few = random_passages(sources, 20, seed)
    many = random_passages(sources, 60, seed)
    assert many[: len(few)] == few
    lengths = [len(passage.sentences) for _, passage in few]
    assert sum(lengths[:-1]) < 20 <= sum(lengths)
    assert len(random_passages(sources, 10_000, seed)) == 30
