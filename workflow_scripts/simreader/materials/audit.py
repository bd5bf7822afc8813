"""The stimulus audit: what in a set of items could mislead, judged by the vocabularies."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simreader.core.tables import write_table
from simreader.corpora.subwords import WORD_START
from simreader.corpora.vocabulary import Vocabulary, stored_tokeniser
from simreader.materials.audit_specs import Audit, AuditedItems
from simreader.materials.datasets import read_materials
from simreader.materials.lexicon import Lexicon, unknown_tokens
from simreader.materials.stimuli import COLUMNS, lacking_conditions, parse_marks

type Finding = tuple[str, str, str]  # its kind, where, and the details

_NOTABLE_T = 2.5  # about p < 0.02 over 20 items or more


def write_audit(spec: Audit) -> None:
    findings, counts = audit(spec)
    write_table(spec.table("audit"), findings, spec.notes)
    write_table(spec.table("counts"), counts, spec.notes)


def audit(
    spec: Audit, untrained: Mapping[Any, str] | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The findings, and the training counts of each measured word and the rarest before it.

    `untrained` gives the corpus of each model that is not there yet.
    """
    findings: list[Finding] = []
    counts: list[pd.DataFrame] = []
    for stimuli in spec.sets:
        items = read_materials(stimuli.sheet, COLUMNS).cells
        items = items.assign(condition=items["condition"].str.casefold()).drop_duplicates(
            list(COLUMNS)
        )
        items, name = items[items["condition"] != spec.filler], stimuli.name
        findings += _design_faults(name, items, spec.conditions)
        words = [
            [w for places in m.regions for w in m.words[places]]
            for m in map(parse_marks, items["sentence"])
        ]
        lengths = items.assign(value=[len("".join(each)) for each in words])
        findings += _differences("length", name, lengths, spec.conditions, "letters")
        corpora = (
            replace(c, model=(untrained or {}).get(c.model, c.model)) for c in stimuli.corpora
        )
        stimuli = replace(stimuli, corpora=tuple(corpora))
        findings += _vocabulary_findings(stimuli, items, spec.conditions, counts_into=counts)
    table = pd.DataFrame(findings, columns=["finding", "where", "details"])
    return table, pd.concat(counts, ignore_index=True) if counts else pd.DataFrame()


def _design_faults(name: str, items: pd.DataFrame, conditions: Sequence[str]) -> Iterator[Finding]:
    for item, condition in lacking_conditions(items, conditions):
        yield "missing condition", name, f"item {item} lacks '{condition}'"
    if "context" in items:
        has_context = (items["context"] != "").groupby(items["item"], sort=False)
        if partly := [str(item) for item, has in has_context if has.any() and not has.all()]:
            yield "uneven context", name, f"only some conditions have one, in {', '.join(partly)}"
    said = items.get("context", "") + items["sentence"].str.casefold().str.split().str.join(" ")
    for _, same in items[said.duplicated(keep=False)].groupby(said, sort=False):
        places = (
            f"item {item} ({condition})"
            for item, condition in same[["item", "condition"]].to_numpy()
        )
        yield "duplicate", name, f"{' and '.join(places)} are the same sentence"


def _differences(
    kind: str, where: str, items: pd.DataFrame, conditions: Sequence[str], unit: str
) -> Iterator[Finding]:
    values = (
        items.groupby(["item", "condition"])["value"].mean().unstack().reindex(columns=conditions)
    )
    for first, second in combinations(conditions, 2):
        difference = (values[first] - values[second]).dropna()
        if abs(difference.mean()) > _NOTABLE_T * difference.sem() + 1e-9:
            size = f"{difference.mean():+.2f} {unit} (SE {difference.sem():.2f})"
            yield f"conditions differ in {kind}", where, f"{first} - {second}: {size}"


def _vocabulary_findings(
    stimuli: AuditedItems,
    items: pd.DataFrame,
    conditions: Sequence[str],
    counts_into: list[pd.DataFrame],
) -> Iterator[Finding]:
    unknown: dict[str, set[str]] = {}
    for corpus in stimuli.corpora:
        folder = Path(corpus.model)
        lexicon = Lexicon(
            Vocabulary.for_reading(folder, stimuli.language), stored_tokeniser(folder)
        )
        text = [*items["sentence"], *items.get("context", [])]
        tokens = [
            lexicon.tokens_of(each.replace("[", "").replace("]", "").split()) for each in text
        ]
        numbers = lexicon.vocabulary.encode(
            t for sentence in tokens for word in sentence for t in word
        )
        counts = {key: np.array(each) for key, each in lexicon.vocabulary.counts.items()}
        # Unless the study says, the items are in the language that has met most of their words.
        language = stimuli.language or max(
            counts, key=lambda key: np.count_nonzero(counts[key][numbers]), default=""
        )
        where = next(
            (f"texts.{name}" for name, its in corpus.texts if its == language),
            f"models.{corpus.name}",
        )
        lacking = (
            token for sentence in tokens for token in unknown_tokens(lexicon.vocabulary, sentence)
        )
        unknown.setdefault(where, set()).update(token.lstrip(WORD_START) for token in lacking)
        if language in counts:
            table = pd.DataFrame(_counted(items, lexicon, language))
            counts_into.append(table.assign(corpus=corpus.name)[["corpus", *table]])
            frequency = table.assign(value=np.log2(1 + table[f"count_{language}"]))
            place, unit = f"corpora.{corpus.name}", f"in log2 of the count in {language}"
            yield from _differences("frequency", place, frequency, conditions, unit)
    for where, words in unknown.items():
        if words:
            listed = json.dumps(sorted(words), ensure_ascii=False)
            yield "unknown words", where, f"extra_words: {listed}"


def _counted(items: pd.DataFrame, lexicon: Lexicon, language: str) -> Iterator[dict[str, object]]:
    vocabulary = lexicon.vocabulary

    def count(tokens: Sequence[str], language: str) -> int:
        """Of a word's rarest token."""
        if unknown_tokens(vocabulary, [tokens]):
            return 0
        return min(vocabulary.counts[language][vocabulary.index[token]] for token in tokens)

    for item, condition, sentence in items[list(COLUMNS)].to_numpy():
        marked = parse_marks(sentence)
        tokens = lexicon.tokens_of(marked.words)
        for place in (n for places in marked.regions for n in range(places.start, places.stop)):
            rarest = min(range(place), key=lambda n: count(tokens[n], language), default=None)
            row = {"item": item, "condition": condition, "word": marked.words[place]}
            row |= {f"count_{each}": count(tokens[place], each) for each in vocabulary.counts}
            row["rarest_before"] = "" if rarest is None else marked.words[rarest]
            yield row | {
                f"rarest_count_{each}": math.nan if rarest is None else count(tokens[rarest], each)
                for each in vocabulary.counts
            }
