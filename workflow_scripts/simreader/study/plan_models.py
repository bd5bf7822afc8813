"""Plans the jobs that lead to models: texts, corpora, rate searches and training."""

import math
from dataclasses import replace
from itertools import product
from pathlib import Path

from simreader.files import read_json
from simreader.study import schema
from simreader.study.draft import Draft, PlannedModel, gather_notes
from simreader.study.load import Key
from simreader.study.specs import (
    MODEL_FILES,
    Copy,
    Corpus,
    Import,
    ModelEntry,
    Part,
    Pick,
    Schedule,
    Shape,
    Text,
    Tokeniser,
    Training,
    Trial,
)
from simreader.study.work import (
    IMPORTED_PARAMETERS,
    TOKENS_IN_A_SENTENCE,
    Work,
    parameters,
    preparation,
    training_work,
)


class ModelPlanner:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._file = draft.file
        self._study = draft.study
        self._architectures = {
            name: schema.Architecture.model_validate({"type": name})
            for name in schema.PAPER_DEFAULTS
        } | draft.study.architectures
        self._tokens: dict[Text | Corpus, float] = {}  # in each one's training part, roughly
        self._texts = draft.texts = {name: self._text(name) for name in draft.study.texts}
        self._corpora = {name: self._corpus(name) for name in draft.study.corpora}

    def group(self, name: str) -> list[PlannedModel]:
        grid, key = self._study.models[name], ("models", name)
        if not isinstance(grid, schema.Grid):
            return [self._imported(name, grid)]
        for corpus in grid.corpus:
            self._file.require((*key, "corpus"), corpus, self._corpora, "corpus")
        for kind in grid.architecture:
            self._file.require((*key, "architecture"), kind, self._architectures, "architecture")
        models = []
        for corpus, kind, size, seed in product(
            grid.corpus, grid.architecture, grid.size, grid.seed
        ):
            search = self._search(kind)
            training = Training(
                corpus=str(self._corpora[corpus].folder),
                shape=self._shape(kind, size, (*key, "size")),
                schedule=self._schedule(kind),
                seed=seed,
                search=str(search.folder) if search else None,
                compute=self._draft.compute,
            )
            work = self._add_training(training, self._corpora[corpus], search)
            texts = [self._texts[text] for text in self._study.corpora[corpus].mix]
            models.append(
                PlannedModel(
                    ModelEntry(str(training.folder), name, corpus, kind, size, seed),
                    training,
                    frozenset(text.language for text in texts),
                    tuple(note for text in texts for note in text.notes),
                    parameters(training.shape, work.words),
                )
            )
        return models

    def _imported(self, name: str, group: schema.Imported | schema.Stored) -> PlannedModel:
        draft, key = self._draft, ("models", name)
        spec: Import | Copy
        if isinstance(group, schema.Stored):
            found = [
                draft.find_one((*key, "folder"), f"{group.folder}/{file}", "model")
                for file in MODEL_FILES
            ]
            spec = Copy(tuple(each.files[0] for each in found))
            notes = tuple(read_json(Path(spec.files[-1].path)).get("notes", ()))
        else:
            found = [
                draft.find_one((*key, part), getattr(group, part), part)
                for part in ("weights", "vocabulary")
            ]
            notes = gather_notes(found)
            weights, vocabulary = (each.files[0] for each in found)
            spec = Import(weights, vocabulary, group.lowercase, group.nonlinearity, notes)
        draft.add(spec, [each.download for each in found])
        return PlannedModel(
            ModelEntry(str(spec.folder), name, name, name, None, 0),
            spec,
            None,
            notes,
            IMPORTED_PARAMETERS,
        )

    def _text(self, name: str) -> Text:
        text = self._study.texts[name]
        found = [
            self._draft.find(("texts", name, "sources", index), source.path, "text", source.format)
            for index, source in enumerate(text.sources)
        ]
        spec = Text(
            language=text.language,
            sources=tuple(file for each in found for file in each.files),
            sentences=text.sentences,
            max_sentence_tokens=text.max_sentence_tokens,
            min_article_words=text.min_article_words,
            tokeniser=Tokeniser(text.lowercase),
            seed=text.seed,
            notes=gather_notes(found),
        )
        tokens = min(
            sum(each.tokens for each in found), (text.sentences or math.inf) * TOKENS_IN_A_SENTENCE
        )
        self._tokens[spec] = 0.8 * tokens
        return self._draft.add(spec, [each.download for each in found], preparation(tokens))

    def _corpus(self, name: str) -> Corpus:
        corpus, key = self._study.corpora[name], ("corpora", name, "mix")
        for text in corpus.mix:
            self._file.require((*key, text), text, self._texts, "text")
        if len({self._texts[text].tokeniser for text in corpus.mix}) > 1:
            raise self._file.error(key, "the texts of one corpus must agree on `lowercase`")
        total = sum(corpus.mix.values())
        parts = [
            Part(
                text=str(self._texts[text].folder),
                language=self._texts[text].language,
                share=round(corpus.mix[text] / total, 9),
                vocabulary=self._study.texts[text].vocabulary,
                extra_words=tuple(sorted(set(self._study.texts[text].extra_words))),
            )
            for text in corpus.order or corpus.mix
        ]
        ordered = corpus.order is not None and len(parts) > 1
        if not ordered:
            parts.sort(key=lambda part: (-part.share, part.text))
        presentation = corpus.batches if ordered else "shuffled"
        spec = Corpus(
            tuple(parts), presentation, corpus.shares, corpus.seed, corpus.fraction, corpus.augment
        )
        texts = [self._texts[text] for text in sorted(corpus.mix)]
        available = [self._tokens[text] for text in texts]
        self._tokens[spec] = sum(available) / len(texts) * corpus.fraction * (1 + corpus.augment)
        return self._draft.add(spec, texts, preparation(sum(available) + self._tokens[spec]))

    def _add_training(self, spec: Training, corpus: Corpus, search: Pick | None = None) -> Work:
        tokens = self._tokens[corpus]
        # Real text has about this many types at most, by Heaps' law.
        words = round(sum(min(part.vocabulary, 60 * tokens**0.5 + 2) for part in corpus.parts))
        work = training_work(spec.shape, spec.schedule, tokens, words)
        self._draft.add(spec, [corpus, search], work)
        return work

    def _shape(self, kind: str, size: int, key: Key) -> Shape:
        architecture = self._architectures[kind]
        heads = architecture.setting("heads")
        if heads and size % heads:
            raise self._file.error(key, f"{size} cannot be divided among {kind}'s {heads} heads")
        window = architecture.setting("bptt") if architecture.type == "transformer" else None
        layers = architecture.setting("layers")
        return Shape(architecture.type, size, layers, architecture.dropout, heads, window)

    def _schedule(self, kind: str) -> Schedule:
        architecture = self._architectures[kind]
        return Schedule(
            None if architecture.rate_search else architecture.setting("learning_rate"),
            architecture.setting("bptt"),
            **architecture.model_dump(
                include={"batch_size", "epochs", "clip", "patience", "decay"}
            ),
        )

    def _search(self, kind: str) -> Pick | None:
        architecture, key = self._architectures[kind], ("architectures", kind, "rate_search")
        if (search := architecture.rate_search) is None:
            return None
        self._file.require((*key, "corpus"), search.corpus, self._corpora, "corpus")
        corpus, shape = self._corpora[search.corpus], self._shape(kind, search.size, (*key, "size"))
        schedule = replace(self._schedule(kind), epochs=search.epochs or architecture.epochs)
        trials = [
            Trial(
                str(corpus.folder),
                shape,
                replace(schedule, learning_rate=rate),
                search.seed,
                compute=self._draft.compute,
            )
            for rate in sorted(search.rates)
        ]
        for trial in trials:
            self._add_training(trial, corpus)
        pick = Pick(architecture.type, tuple(str(trial.folder) for trial in trials))
        return self._draft.add(pick, trials)
