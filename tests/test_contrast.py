import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import ITEMS, ROOT, plan_of, run_study, tiny_study
from plain import plain_scores
from simreader.core.errors import SimreaderError
from simreader.core.model_specs import Tokeniser
from simreader.core.specs import InputFile, TableSpec
from simreader.core.tables import read_table
from simreader.corpora.registry import RESOURCES
from simreader.corpora.tokenise import tokenise
from simreader.corpora.vocabulary import Vocabulary
from simreader.experiments.contrast.figure import summarise_effects
from simreader.materials.stimuli import parse_marks, read_items
from simreader.models.store import load_model
from simreader.runner.preflight import preflight
from simreader.study.load import load_study

TABLES = Path("results/tiny/tables")


def study_of(items, **settings):
    Path("items.tsv").write_text(items)
    study = tiny_study()
    study["experiments"]["cognates"] |= {"stimuli": "items.tsv", **settings}
    return study


def test_an_effect_is_the_difference_at_the_marked_words_alone():
    run_study(study_of(ITEMS.replace("the [piano]", "[the piano]").replace("control", "Control")))
    row = read_table(TABLES / "cognates.effects.tsv").iloc[0]
    model = load_model(Path("results/models", row.model))
    cognate, control = (
        plain_scores(
            model.network, model.vocabulary.encode(f"the king bought the {word}".split()), 0
        )[0]
        for word in ("piano", "chair")
    )
    assert row["item"] == "1"
    assert row.effect == pytest.approx(control[4] - cognate[3] - cognate[4], abs=1e-4)


def test_an_item_that_one_model_cannot_read_is_dropped_for_all():
    items = ITEMS.replace("queen sold the [rope]", "koning sold the [rope]")
    study = study_of(items.replace("[desk].", "[desk] zzqx."))
    study["corpora"]["english"] = {"mix": {"en": 1}}
    study["models"]["grid"] |= {"corpus": ["both", "english"], "architecture": "srn"}
    run_study(study)
    assert list(read_table(TABLES / "cognates.effects.tsv")["item"]) == ["1", "3", "1", "3"]
    dropped = read_table(TABLES / "cognates.dropped.tsv")
    assert dropped[["what", "why"]].to_numpy().tolist() == [["item 2", "unknown words: koning"]]
    study["experiments"]["cognates"]["unknown"] = "keep"
    run_study(study)
    assert len(read_table(TABLES / "cognates.effects.tsv")) == 6


def test_with_every_item_dropped_the_fit_and_the_figure_say_so():
    run_study(study_of(ITEMS.replace("The", "Zzqx")))
    assert list(read_table(TABLES / "cognates.fit.tsv").message) == ["there are no rows to fit"]
    assert read_table(Path("results/tiny/figures/cognates.tsv")).empty


def test_labels_stay_text_and_users_columns_reach_formulas():
    labels = ['"); stop("', "=1+1", "$x^$"]
    lines = ITEMS.splitlines()
    items = [lines[0] + "\tNoun Kind"] + [f"{s}\t{labels[n // 2]}" for n, s in enumerate(lines[1:])]
    study = study_of("\n".join(items), title=r"$\bad$", fit={"formula": "effect ~ noun_kind"})
    study["corpora"] = {"$x^$": study["corpora"]["both"]}
    study["models"]["grid"]["corpus"] = "$x^$"
    run_study(study)
    terms = read_table(TABLES / "cognates.fit.tsv").term
    assert list(terms) == ["(Intercept)", "noun_kind=1+1", "noun_kind$x^$"]
    assert "\t'=1+1\t" in (TABLES / "cognates.effects.tsv").read_text()
    assert Path("results/tiny/figures/cognates.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[lamp]", "lamp", "row 4: no word is marked"),
        ("[lamp]", "[lamp", "row 4: the brackets do not pair up"),
        ("[lamp]", "[lamp]s", "row 4: a bracket stands inside a word"),
        ("2\tcontrol", "1\tcontrol", "row 5: item 1 is there twice as 'control'"),
        ("the [lamp]", "[the] [lamp]", "row 4: most sentences have 1 regions"),
        ("control", "controls", "no row has the condition 'control'. Did you mean 'controls'"),
    ],
)
def test_faulty_items_are_found_before_training(old, new, message):
    with pytest.raises(SimreaderError, match=f"items.tsv.*{message}"):
        preflight(plan_of(study_of(ITEMS.replace(old, new))), ["score"])


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        ({"formula": "effect ~ architectur"}, "formula: there is no column 'architectur'. Did you"),
        ({"by": "colour"}, "by: there is no column 'colour'"),
        ({"reference": {"architecture": "gru"}}, "reference: `architecture` is never 'gru'"),
    ],
)
def test_faulty_fits_are_found_before_training(fit, message):
    with pytest.raises(SimreaderError, match=f"config.yaml, experiments.cognates.fit.{message}"):
        preflight(plan_of(study_of(ITEMS, fit=fit)), ["score"])


def test_a_point_is_the_mean_over_items_after_averaging_seeds():
    cell = {"corpus": "c", "architecture": "a", "size": 8}
    effects = pd.DataFrame({**cell, "item": list("112233"), "effect": [0, 2, 12, -8, 6, 6]})
    row = summarise_effects(effects, list(cell)).iloc[0]
    assert (row.effect, row["items"], row.seeds) == (3, 3, 2)
    assert row.se == pytest.approx(np.std([1, 2, 6], ddof=1) / math.sqrt(3))


def up_to_the_mark(sentence):
    marked = parse_marks(sentence)
    return marked.words[: marked.regions[0].stop]


def test_franks_items(shared):
    english, dutch = (
        read_items(
            TableSpec(
                InputFile(
                    "", str(next(shared.glob(f"data/frank2016-items/*{name}*"))), "omitted-verb"
                )
            )
        ).cells
        for name in ("english", "dutch")
    )
    assert len(english) == len(dutch) == 32
    assert up_to_the_mark(dutch.sentence[10])[-5:] == ["miste", "beschutte", "kookte", "voor", "de"]
    assert up_to_the_mark(dutch.sentence[11])[-4:] == ["miste", "kookte", "voor", "de"]
    known = set((shared / "data/gulordava-vocab/vocab.txt").read_text().split())
    unreadable = [not known.issuperset(up_to_the_mark(each)) for each in english.sentence]
    assert set(english["item"][unreadable]) == {"7", "13"}


@pytest.mark.slow
def test_our_first_items_suit_the_texts_that_they_were_written_for(mirror):
    study = load_study(ROOT / "studies/pilot.yaml", {}).content
    study["texts"]["en"]["cleaning"] = study["texts"]["wikipedia"]["cleaning"] = 1
    study["corpora"] = {name: each | {"resample": False} for name, each in study["corpora"].items()}
    plan = run_study(study, "download", "text", "corpus")
    nl, en, _, _, l1, l2, _ = (Vocabulary.load(Path(job.folder)) for job in plan.of_step("corpus"))
    relatives = tokenise(
        re.sub(r"[][]|.*\t", "", (RESOURCES / "stimuli/relatives-en.tsv").read_text()),
        Tokeniser(True),
    )
    assert set(relatives) <= set(l1.words) & set(l2.words)
    items = {
        name: read_items(TableSpec(InputFile("", str(RESOURCES / f"stimuli/{name}.tsv")))).cells
        for name in ("cognates-en", "illusion-en", "illusion-nl")
    }
    for name, table in items.items():
        assert table["item"].nunique() >= (40 if name == "cognates-en" else 16)
        tokens = tokenise(
            " ".join(table.sentence).replace("[", "").replace("]", ""), Tokeniser(True)
        )
        assert set(tokens) <= set((nl if name.endswith("nl") else en).words)
    words = [up_to_the_mark(sentence)[-1] for sentence in items["cognates-en"].sentence]
    cognates, controls = words[::2], words[1::2]
    assert len(set(cognates) & set(nl.words)) > 0.95 * len(cognates)
    # The Dutch text quotes a few English titles.
    assert all(nl.counts["nl"][nl.index[word]] < 10 for word in set(controls) & set(nl.words))
    assert all(abs(len(a) - len(b)) <= 1 for a, b in zip(cognates, controls, strict=True))
    counts = np.array(en.counts["en"])
    ratios = np.log2(counts[en.encode(cognates)] / counts[en.encode(controls)])
    assert abs(ratios).max() < 0.45
    assert abs(ratios.mean()) < 0.05

    homographs = read_items(
        TableSpec(InputFile("", str(RESOURCES / "stimuli/homographs-en.tsv")))
    ).cells
    words = [up_to_the_mark(sentence)[-1].lower() for sentence in homographs.sentence]
    assert set(words[::2]) <= set(nl.words)
    assert not set(words[1::2]) & set(nl.words)
    assert list(map(len, words[::2])) == list(map(len, words[1::2]))
    assert abs(np.log2(counts[en.encode(words[::2])] / counts[en.encode(words[1::2])])).max() < 0.45
    for language, vocabulary in (("en", en), ("nl", nl)):
        datives = read_table(RESOURCES / f"stimuli/datives-{language}.tsv").groupby("pool").sentence
        primes, tests = (set(tokenise(" ".join(pool), Tokeniser(True))) for _, pool in datives)
        assert primes | tests <= set(vocabulary.words)
        assert primes & tests <= {"the", "a", "to", "de", "een", "aan", "."}
