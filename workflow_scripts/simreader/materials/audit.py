"""The stimulus audit: what in a set of items could mislead, judged by the vocabularies."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simreader.core.tables import write_table
from simreader.corpora.subwords import WORD_START
from simreader.corpora.vocabulary import Vocabulary, stored_tokeniser
from simreader.materials.audit_specs import Audit, AuditedCorpus, AuditedItems
from simreader.materials.lexicon import Lexicon, unknown_tokens
from simreader.materials.stimuli import COLUMNS, lacking_conditions, parse_marks, read_sentences

_NOTABLE_T = 2.5  # This is about p < 0.02 over 20 items or more.
_ROUNDING_ERROR = 1e-9


class AuditFinding(NamedTuple):
    """A finding is one row of the audit's table."""

    kind: str
    where: str  # the file of items, or the key of the study file that it concerns
    details: str


def write_audit(spec: Audit) -> None:
    """Audit an experiment's items, and write the findings and the words' counts."""
    findings, counts = audit(spec)
    write_table(spec.table("audit"), findings, spec.notes)
    write_table(spec.table("counts"), counts, spec.notes)


def audit(
    spec: Audit, untrained: Mapping[Any, str] | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the findings, and the training counts of each measured word and the rarest before it.

    `untrained` maps the folder of each model that is not there yet to that of its corpus, which has
    the same vocabulary.
    """
    findings: list[AuditFinding] = []
    count_tables: list[pd.DataFrame] = []
    for stimuli in spec.sets:
        items = _read_items(stimuli, spec.filler)
        conditions = spec.conditions or _crossed_conditions(items)
        findings += design_faults(stimuli.name, items, conditions)
        lengths = items.assign(length=[_measured_letters(text) for text in items["sentence"]])
        findings += _confounds(
            lengths, conditions, quantity="length", unit="letters", where=stimuli.name
        )
        of_vocabularies, counts = _audit_vocabularies(stimuli, items, conditions, untrained or {})
        findings += of_vocabularies
        count_tables += counts

    findings_table = pd.DataFrame(findings, columns=["finding", "where", "details"])
    if not count_tables:
        return findings_table, pd.DataFrame()
    return findings_table, pd.concat(count_tables, ignore_index=True)


def _read_items(stimuli: AuditedItems, filler: str | None) -> pd.DataFrame:
    """Return each item's sentence in each condition once, without the fillers."""
    items = read_sentences(stimuli.sheet).cells
    items = items.assign(condition=items["condition"].str.casefold())
    items = items.drop_duplicates(list(COLUMNS))
    return items[items["condition"] != filler]


def _crossed_conditions(items: pd.DataFrame) -> tuple[str, ...]:
    """Return the conditions that share an item with another, which those of fillers do not."""
    has_versions = items.groupby("item")["condition"].transform("nunique") > 1
    return tuple(items.loc[has_versions, "condition"].unique())


def design_faults(
    file_name: str, items: pd.DataFrame, conditions: Sequence[str]
) -> Iterator[AuditFinding]:
    """Yield missing conditions, contexts that only some conditions have, and repeated sentences."""
    for item, condition in lacking_conditions(items, conditions):
        yield AuditFinding("missing condition", file_name, f"item {item} lacks '{condition}'")

    if "context" in items:
        uneven = []
        for item, has_context in (items["context"] != "").groupby(items["item"], sort=False):
            if has_context.any() and not has_context.all():
                uneven.append(str(item))
        if uneven:
            details = f"only some conditions have one, in {', '.join(uneven)}"
            yield AuditFinding("uneven context", file_name, details)

    sentences = items["sentence"].str.casefold().str.split().str.join(" ")
    passages = items.get("context", "") + sentences
    for _, copies in items[passages.duplicated(keep=False)].groupby(passages, sort=False):
        places = [
            f"item {item} ({condition})"
            for item, condition in copies[["item", "condition"]].to_numpy()
        ]
        yield AuditFinding("duplicate", file_name, f"{' and '.join(places)} are the same sentence")


def _measured_letters(sentence: str) -> int:
    """Count the characters of the words in brackets, without the spaces between them."""
    marked = parse_marks(sentence)
    return sum(len("".join(marked.words[region])) for region in marked.regions)


def _confounds(
    table: pd.DataFrame, conditions: Sequence[str], *, quantity: str, unit: str, where: str
) -> Iterator[AuditFinding]:
    """Yield each pair of conditions that differ in the column `quantity`, by a paired t-test."""
    means = table.groupby(["item", "condition"])[quantity].mean()
    by_condition = means.unstack().reindex(columns=conditions)
    for first, second in combinations(conditions, 2):
        differences = (by_condition[first] - by_condition[second]).dropna()
        mean = differences.mean()
        standard_error = differences.sem()
        if abs(mean) > _NOTABLE_T * standard_error + _ROUNDING_ERROR:
            details = f"{first} - {second}: {mean:+.2f} {unit} (SE {standard_error:.2f})"
            yield AuditFinding(f"conditions differ in {quantity}", where, details)


def _audit_vocabularies(
    stimuli: AuditedItems,
    items: pd.DataFrame,
    conditions: Sequence[str],
    untrained: Mapping[Any, str],
) -> tuple[list[AuditFinding], list[pd.DataFrame]]:
    """Return confounds with frequency and unknown words, and each corpus's table of counts."""
    findings: list[AuditFinding] = []
    count_tables = []
    unknown_words_by_key: dict[str, set[str]] = defaultdict(set)
    for corpus in stimuli.corpora:
        folder = Path(untrained.get(corpus.model, corpus.model))
        vocabulary = Vocabulary.for_reading(folder, stimuli.language)
        lexicon = Lexicon(vocabulary=vocabulary, tokeniser=stored_tokeniser(folder))
        tokens = _all_tokens(items, lexicon)
        language = stimuli.language or _likeliest_language(vocabulary, tokens)

        unknown = {token.lstrip(WORD_START) for token in unknown_tokens(vocabulary, [tokens])}
        unknown_words_by_key[_key_for_extra_words(corpus, language)] |= unknown

        if language in vocabulary.counts:
            counts = pd.DataFrame(_count_rows(items, lexicon, language))
            counts.insert(0, "corpus", corpus.name)
            count_tables.append(counts)
            findings += _confounds(
                counts.assign(frequency=np.log2(1 + counts[f"count_{language}"])),
                conditions,
                quantity="frequency",
                unit=f"in log2 of the count in {language}",
                where=f"corpora.{corpus.name}",
            )

    for key, words in unknown_words_by_key.items():
        if words:
            # The user can paste this into the study file.
            setting = f"extra_words: {json.dumps(sorted(words), ensure_ascii=False)}"
            findings.append(AuditFinding("unknown words", key, setting))
    return findings, count_tables


def _all_tokens(items: pd.DataFrame, lexicon: Lexicon) -> list[str]:
    """Return the tokens of all the sentences and contexts, in one list."""
    tokens: list[str] = []
    for text in [*items["sentence"], *items.get("context", [])]:
        words = text.replace("[", "").replace("]", "").split()
        for tokens_of_word in lexicon.tokens_of(words):
            tokens += tokens_of_word
    return tokens


def _likeliest_language(vocabulary: Vocabulary, tokens: Sequence[str]) -> str:
    """Return the language whose text has most of these tokens, or "" if none was counted."""
    numbers = vocabulary.encode(tokens)

    def tokens_met_in(language: str) -> int:
        return int(np.count_nonzero(np.array(vocabulary.counts[language])[numbers]))

    return max(vocabulary.counts, key=tokens_met_in, default="")


def _key_for_extra_words(corpus: AuditedCorpus, language: str) -> str:
    """Return the key of the corpus's text in this language, or else that of its models."""
    for text_name, text_language in corpus.texts:
        if text_language == language:
            return f"texts.{text_name}"
    return f"models.{corpus.name}"


def _count_rows(
    items: pd.DataFrame, lexicon: Lexicon, language: str
) -> Iterator[dict[str, object]]:
    """Yield a row for each measured word, with its counts and those of the rarest word before it.

    `language` decides which word is the rarest. The counts are given for every language.
    """
    vocabulary = lexicon.vocabulary
    for item, condition, sentence in items[list(COLUMNS)].to_numpy():
        marked = parse_marks(sentence)
        counts = [_word_counts(vocabulary, tokens) for tokens in lexicon.tokens_of(marked.words)]
        counts_in_language = [of_word[language] for of_word in counts]
        for region in marked.regions:
            for position in range(region.start, region.stop):
                if position == 0:
                    rarest_word = ""
                    rarest_counts = dict.fromkeys(vocabulary.counts, math.nan)
                else:
                    rarest = int(np.argmin(counts_in_language[:position]))
                    rarest_word = marked.words[rarest]
                    rarest_counts = counts[rarest]
                yield {
                    "item": item,
                    "condition": condition,
                    "word": marked.words[position],
                    **_as_columns("count", counts[position]),
                    "rarest_before": rarest_word,
                    **_as_columns("rarest_count", rarest_counts),
                }


def _word_counts(vocabulary: Vocabulary, tokens: Sequence[str]) -> dict[str, float]:
    """Return how often a word's rarest token occurs in the training text of each language."""
    if unknown_tokens(vocabulary, [tokens]):
        return dict.fromkeys(vocabulary.counts, 0)
    numbers = [vocabulary.index[token] for token in tokens]
    return {
        language: min(counts[number] for number in numbers)
        for language, counts in vocabulary.counts.items()
    }


def _as_columns(prefix: str, counts: Mapping[str, float]) -> dict[str, float]:
    return {f"{prefix}_{language}": count for language, count in counts.items()}
