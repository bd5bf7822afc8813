"""Plans the jobs that lead to models: texts, corpora, rate searches and training."""

import math
from dataclasses import replace
from itertools import product
from typing import Any

from simreader.config import model_groups as groups
from simreader.config import schema
from simreader.config.load import Key
from simreader.core import model_specs as specs
from simreader.core.hashing import METHOD_VERSIONS, digest
from simreader.core.limits import MODELS
from simreader.core.model_specs import Corpus, ModelEntry, NetworkSpec, Text, Training
from simreader.corpora.formats.detect import cleaning_of
from simreader.models.architectures import ARCHITECTURES, TRAINABLE
from simreader.planning import cost as costs
from simreader.planning.builder import PlanBuilder, PlannedModel
from simreader.planning.exposure import limiting_texts
from simreader.planning.imported_models import plan_import
from simreader.planning.lossy_context import plan_forgetful
from simreader.training.optimisers import OPTIMISERS


class ModelPlanner:
    def __init__(self, builder: PlanBuilder) -> None:
        self._builder = builder
        self._file = builder.file
        self._study = builder.study
        self._architectures = {
            name: schema.Architecture.model_validate({"type": name}) for name in TRAINABLE
        } | builder.study.architectures
        self._known: dict[str, object] = {}  # the settings that each architecture's name stands for
        self._tokens: dict[Text | Corpus, float] = {}  # in each one's training part, roughly
        self._costs: dict[Corpus, costs.JobCost] = {}
        self._texts = builder.texts = {name: self._text(name) for name in builder.study.texts}
        self._limits = limiting_texts(builder.study)
        self._corpora = {name: self._corpus(name) for name in builder.study.corpora}

    def group(self, name: str, later: tuple[str, ...] = ()) -> list[PlannedModel]:
        """`later` holds the stages that are waiting for this one."""
        grid, key = self._study.models[name], ("models", name)
        if isinstance(grid, groups.Forgetful):
            bases = self._earlier((*key, "like"), grid.like, (name, *later))
            return plan_forgetful(self._builder, name, grid, bases)
        if not isinstance(grid, groups.Grid | groups.Ngrams):
            return [plan_import(self._builder, name, grid, self._describe)]
        for corpus in grid.corpus:
            self._file.require((*key, "corpus"), corpus, self._corpora, "corpus")
        if isinstance(grid, groups.Ngrams):
            return [
                self._ngram(name, *each) for each in product(grid.corpus, grid.ngram, grid.seed)
            ]
        for kind in grid.architecture:
            self._file.require((*key, "architecture"), kind, self._architectures, "architecture")
        cells = (grid.corpus, grid.architecture, grid.size, grid.seed)
        if len(grid.corpus) * len(grid.architecture) * len(grid.size) * len(grid.seed) > MODELS:
            raise self._file.error(key, f"a group can have {MODELS:,} models")
        earlier = self._earlier((*key, "after"), grid.after, (name, *later)) if grid.after else []
        entries = (ModelEntry("", name, *cell) for cell in product(*cells))
        return [self._model(entry, earlier, grid.snapshots) for entry in entries]

    def _earlier(self, key: Key, name: str, later: tuple[str, ...]) -> list[PlannedModel]:
        self._file.require(key, name, self._study.models, "group of models")
        if name in later:
            raise self._file.error(key, "the stages go round in a circle")
        return self.group(name, later)

    def _ngram(self, group: str, name: str, order: int, seed: int) -> PlannedModel:
        corpus, settings = self._corpora[name], self._study.corpora[name]
        if seed != 1 and not settings.resample:
            message = f"with `resample: false`, all seeds count the same sentences of '{name}'"
            raise self._file.error(("models", group, "seed"), message)
        tokens, spec = (
            self._tokens[corpus],
            specs.Ngram(self._add_draw(name, corpus, seed), order, seed),
        )
        self._builder.add(spec, costs.counting(order, tokens))
        entry = ModelEntry(
            folder=str(spec.folder),
            group=group,
            corpus=name,
            architecture=f"{order}-gram",
            size=order,
            seed=seed,
            model_type=f"{order}-gram",
        )
        read = tuple((text, self._texts[text].language) for text in sorted(settings.mix))
        languages = frozenset(language for _, language in read)
        return PlannedModel(entry, spec, languages, round(tokens), corpus, read, is_network=False)

    def _describe(self, record: dict[str, Any], group: str) -> dict[str, Any]:
        """A stored model's corpus, architecture and seed, under this study's names if it has any.

        Results are pooled by these, so models that differ must not get the same.
        """
        settings = record["corpus"]["settings"]
        settings = {name: value for name, value in settings.items() if name != "draw"}
        key = digest(["corpus", METHOD_VERSIONS["corpus"], settings])
        mix = "-".join(
            f"{part['language']}{round(100 * part['share'])}" for part in settings["parts"]
        )
        names = (name for name, corpus in self._corpora.items() if corpus.key == key)
        corpus = next(names, f"{mix}-{key}")
        if record["shape"]["type"] == "ngram":
            kind = f"{record['shape']['size']}-gram"
            return {
                "corpus": corpus,
                "architecture": kind,
                "seed": record["seed"],
                "model_type": kind,
            }
        shape = NetworkSpec(**record["shape"])
        options = tuple(map(tuple, record["schedule"].get("options", ())))
        schedule = specs.Schedule(**record["schedule"] | {"options": options})
        is_ordered = settings["presentation"] != "shuffled"
        if is_ordered and not any(known.keep for known in self._architectures.values()):
            schedule = replace(schedule, keep="best")  # there it follows from the corpus
        own = replace(shape, size=0), schedule
        grids = (each for each in self._study.models.values() if isinstance(each, groups.Grid))
        for kind in (k for grid in grids for k in grid.architecture if k in self._architectures):
            self._known.setdefault(kind, (self._shape(kind, 0, ()), self._schedule(kind, None)))
        fallback = f"{shape.type} of {group}" if shape.type in self._known else shape.type
        kind = next((name for name, each in self._known.items() if each == own), fallback)
        self._known[kind] = own
        corpus += f" after {record['after']}" if record.get("after") else ""
        return {"corpus": corpus, "architecture": kind, "seed": record["seed"]}

    def _model(
        self, entry: ModelEntry, earlier: list[PlannedModel], snapshots: int
    ) -> PlannedModel:
        assert entry.size
        kind, key = entry.architecture, ("models", entry.group)
        shape, search = self._shape(kind, entry.size, (*key, "size")), self._search(kind)
        start = self._start(earlier, shape, entry.seed, (*key, "after")) if earlier else None
        corpus = self._corpus(entry.corpus, start) if start else self._corpora[entry.corpus]
        training = Training(
            corpus=self._add_draw(entry.corpus, corpus, entry.seed),
            shape=shape,
            schedule=self._schedule(kind, entry.corpus),
            seed=entry.seed,
            search=str(search.folder) if search else None,
            start=start.entry.folder if start else None,
            compute=self._builder.compute,
            snapshots=snapshots,
        )
        cost = self._add_training(training, corpus)
        texts = {name: self._texts[name] for name in self._study.corpora[entry.corpus].mix}
        languages = frozenset(text.language for text in texts.values())
        # Results go by corpus, and must not pool a stage with models that had no earlier one.
        history = f"{start.entry.corpus} + {entry.corpus}" if start else entry.corpus
        entry = replace(entry, folder=str(training.folder), corpus=history)
        known = start.languages and start.languages | languages if start else languages
        read = tuple((name, texts[name].language) for name in sorted(texts))
        read += start.texts if start else ()
        return PlannedModel(
            entry=entry,
            spec=training,
            languages=known,
            parameters=costs.parameters(shape, cost.words),
            corpus=corpus,
            texts=read,
            earlier_corpora=(*start.earlier_corpora, start.corpus)
            if start and start.corpus
            else (),
            tokens=self._tokens[corpus] + (start.tokens if start else 0),
        )

    def _start(
        self, earlier: list[PlannedModel], shape: NetworkSpec, seed: int, key: Key
    ) -> PlannedModel:
        """A model from elsewhere is checked against the shape when it is opened."""
        if not earlier[0].is_network:
            raise self._file.error(key, "n-grams and models with less memory are not trained on")
        if earlier[0].is_pretrained:
            raise self._file.error(key, "a Hugging Face model cannot be trained further")

        def fits(spec: Training) -> bool:
            return spec.shape.layout == shape.layout and (spec.seed == seed or len(earlier) == 1)

        fitting = [m for m in earlier if not isinstance(m.spec, Training) or fits(m.spec)]
        if len(fitting) != 1:
            raise self._file.error(
                key,
                f"that group must have one {shape.type} of {shape.layers} x {shape.size} with seed "
                f"{seed} to start from, and has {len(fitting)}",
            )
        return fitting[0]

    def _text(self, name: str) -> Text:
        text = self._study.texts[name]
        sources = {("texts", name, "sources", n): source for n, source in enumerate(text.sources)}
        found = [self._builder.find(key, s.path, "text", s.format) for key, s in sources.items()]
        files = [
            replace(file, encoding=source.encoding)
            for source, each in zip(text.sources, found, strict=True)
            for file in each.files
        ]
        files = [replace(file, cleaning=cleaning_of(file)) for file in files]
        language = text.language.partition("-")[0]
        is_turkish = text.lowercase and language in ("tr", "tur", "az", "aze")
        # Generated sentences come in random order as it is.
        is_generated = all(file.format == "generated" for file in files)
        spec = Text(
            language=text.language,
            sources=tuple(files),
            sentences=text.sentences,
            max_sentence_tokens=text.max_sentence_tokens,
            min_article_words=text.min_article_words,
            tokeniser=specs.Tokeniser(text.lowercase, turkish=is_turkish),
            seed=text.seed,
            notes=self._builder.notes_of([each.files for each in found]),
            is_sample=bool(text.sentences) and text.take == "sample" and not is_generated,
        )
        available = sum(each.tokens for each in found)
        tokens = min(available, (text.sentences or math.inf) * costs.TOKENS_IN_A_SENTENCE)
        self._tokens[spec] = 0.8 * tokens
        cost = costs.preparation(tokens)
        if spec.is_sample:
            cost = replace(cost, seconds=costs.preparation(available).seconds)
        return self._builder.add(spec, cost)

    def _corpus(self, name: str, start: PlannedModel | None = None) -> Corpus:
        corpus, key = self._study.corpora[name], ("corpora", name, "mix")
        for text in corpus.mix:
            self._file.require((*key, text), text, self._texts, "text")
        mixed = [self._study.texts[text] for text in corpus.mix]
        ways = {(text.lowercase, text.subwords) for text in mixed}
        if len(ways) > 1:
            raise self._file.error(
                key, "the texts of one corpus must agree on `lowercase` and `subwords`"
            )
        total = sum(corpus.mix.values())
        parts = [
            specs.CorpusPart(
                text=str(self._texts[text].folder),
                language=self._texts[text].language,
                share=round(corpus.mix[text] / total, 9),
                vocabulary=self._study.texts[text].vocabulary,
                extra_words=tuple(sorted(set(self._study.texts[text].extra_words))),
                min_count=self._study.texts[text].min_count,
            )
            for text in corpus.order or corpus.mix
        ]
        ordered = corpus.order is not None and len(parts) > 1
        if not ordered:
            parts.sort(key=lambda part: (-part.share, part.text))
        presentation = corpus.batches if ordered else "shuffled"
        fraction = corpus.fraction or 1.0
        limits = [self._texts[text] for text in self._limits[name]]
        # All the models of one corpus have its vocabulary, so their next stages can share theirs.
        inherited = (start.corpus or start.spec) if start else None
        spec = Corpus(
            parts=tuple(parts),
            presentation=presentation,
            unit=corpus.shares,
            seed=corpus.seed,
            fraction=fraction,
            augment=corpus.augment,
            no_larger_than=tuple(sorted({str(text.folder) for text in limits})),
            size=corpus.size,
            subwords=ways.pop()[1],
            inherits=str(inherited.folder) if inherited else None,
            separate=corpus.entries == "separate" and len({p.language for p in parts}) > 1,
        )
        if start and (spec.separate or start.needs_language):
            raise self._file.error(
                ("corpora", name), "`entries: separate` cannot be used in training by stages"
            )
        texts = [self._texts[text] for text in sorted(corpus.mix)]
        available = [self._tokens[text] for text in texts]
        tokens = sum(available) / len(texts) * fraction
        tokens = min([tokens, *(self._tokens[text] for text in limits)])
        if corpus.size:
            each = {"sentences": costs.TOKENS_IN_A_SENTENCE, "words": 1.5 if spec.subwords else 1}
            tokens = corpus.size * each.get(corpus.shares, 1)
        self._tokens[spec] = tokens * (1 + corpus.augment)
        self._costs[spec] = costs.preparation(sum(available) + self._tokens[spec])
        return self._builder.add(spec, self._costs[spec])

    def _drawn(self, name: str, corpus: Corpus, seed: int) -> Corpus:
        """What a model of this seed reads. For its vocabulary, `corpus` can stand for it."""
        return replace(corpus, draw=seed) if self._study.corpora[name].resample else corpus

    def _add_draw(self, name: str, corpus: Corpus, seed: int) -> str:
        return str(self._builder.add(self._drawn(name, corpus, seed), self._costs[corpus]).folder)

    def _add_training(self, spec: Training, corpus: Corpus) -> costs.JobCost:
        tokens = self._tokens[corpus]
        # Real text has about this many types at most, by Heaps' law.
        words = round(sum(min(part.vocabulary, 60 * tokens**0.5 + 2) for part in corpus.parts))
        cost = costs.training_cost(spec.shape, spec.schedule, tokens, words)
        kept = spec.schedule.epochs * (spec.snapshots + len(corpus.parts) - 1)
        if spec.snapshots:
            cost = replace(cost, disk_mb=cost.disk_mb * (1 + kept))
        self._builder.add(spec, cost)
        return cost

    def _shape(self, kind: str, size: int, key: Key) -> NetworkSpec:
        architecture = self._architectures[kind]
        row = ARCHITECTURES[architecture.type]
        own = {option: architecture.setting(option) for option in row.options}
        if size % (heads := own.get("heads", 1)):
            raise self._file.error(key, f"{size} cannot be divided among {kind}'s {heads} heads")
        window = architecture.setting("bptt") if row.has_window else None
        layers = architecture.setting("layers")
        return NetworkSpec(
            architecture.type,
            size,
            layers,
            architecture.dropout,
            window=window,
            tied=architecture.tied,
            **own,
        )

    def _schedule(self, kind: str, corpus: str | None) -> specs.Schedule:
        """Return how an architecture is trained on one of the study's corpora, or on any."""
        architecture = self._architectures[kind]
        plain = {"batch_size", "epochs", "clip", "patience", "decay", "optimiser"}
        keep: str = architecture.keep or "best"
        if corpus:
            keep = architecture.keep_on(self._study.corpora[corpus])
        own = OPTIMISERS[architecture.optimiser].options
        return specs.Schedule(
            None if architecture.rate_search else architecture.setting("learning_rate"),
            architecture.setting("bptt"),
            **architecture.model_dump(include=plain),
            keep=keep,
            options=tuple((option, architecture.setting(option)) for option in sorted(own)),
        )

    def _search(self, kind: str) -> specs.RateChoice | None:
        architecture, key = self._architectures[kind], ("architectures", kind, "rate_search")
        if (search := architecture.rate_search) is None:
            return None
        self._file.require((*key, "corpus"), search.corpus, self._corpora, "corpus")
        corpus, shape = self._corpora[search.corpus], self._shape(kind, search.size, (*key, "size"))
        schedule = self._schedule(kind, search.corpus)
        schedule = replace(schedule, epochs=search.epochs or architecture.epochs)
        drawn, compute = self._add_draw(search.corpus, corpus, search.seed), self._builder.compute
        trial = specs.RateCandidate(drawn, shape, schedule, search.seed, compute=compute)
        schedules = (replace(schedule, learning_rate=rate) for rate in sorted(architecture.rates))
        trials = [replace(trial, schedule=each) for each in schedules]
        for trial in trials:
            self._add_training(trial, corpus)
        pick = specs.RateChoice(architecture.type, tuple(str(trial.folder) for trial in trials))
        return self._builder.add(pick)
