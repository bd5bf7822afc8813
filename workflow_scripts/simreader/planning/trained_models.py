"""Plans a study's groups of models: the training of its own, and the rest by their planners."""

from dataclasses import replace
from itertools import product

from simreader.config import model_groups
from simreader.config.load import Key
from simreader.core.limits import MODELS
from simreader.core.model_specs import (
    CorpusSpec,
    ModelEntry,
    NetworkSpec,
    NgramSpec,
    RateSearchSpec,
    RateTrialSpec,
    TrainingSpec,
)
from simreader.planning.adapted_models import plan_adapted
from simreader.planning.architectures import architectures_of, schedule_of, shape_of
from simreader.planning.builder import PlanBuilder, PlannedModel
from simreader.planning.corpora import CorpusPlanner
from simreader.planning.cost import count_parameters, ngram_cost, training_cost
from simreader.planning.imported_models import (
    plan_archived,
    plan_imported,
    plan_pretrained,
    plan_stored,
)
from simreader.planning.lossy_context import plan_lossy_context
from simreader.planning.naming import StoredModelNamer


class ModelPlanner:
    """The planner adds a study's texts and corpora at once, and its groups when it is asked."""

    def __init__(self, builder: PlanBuilder) -> None:
        self._builder = builder
        self._file = builder.file
        self._study = builder.study
        self._architectures = architectures_of(builder.study)
        self._corpus_planner = CorpusPlanner(builder)
        self._corpora = self._corpus_planner.corpora
        self._namer = StoredModelNamer(builder.study, self._corpora)

    def group(self, name: str, later: tuple[str, ...] = ()) -> list[PlannedModel]:
        """Plan the group with this name and those that it builds on, and return its models.

        `later` names the groups that are waiting for this one. Planning it twice adds no job.
        """
        group = self._study.models[name]
        chain = (name, *later)
        match group:
            case model_groups.TrainedModels():
                return self._plan_networks(name, group, chain)
            case model_groups.NgramModels():
                return self._plan_ngrams(name, group)
            case model_groups.LossyContextModels():
                originals = self._plan_earlier(("models", name, "like"), group.like, chain)
                return plan_lossy_context(self._builder, name, group, originals)
            case model_groups.AdaptedModels():
                originals = self._plan_earlier(("models", name, "like"), group.like, chain)
                return plan_adapted(self._builder, name, group, originals)
            case model_groups.StoredModel():
                return [plan_stored(self._builder, name, group, self._namer)]
            case model_groups.ExportedModel():
                return [plan_archived(self._builder, name, group, self._namer)]
            case model_groups.ImportedModel():
                return [plan_imported(self._builder, name, group)]
            case model_groups.PretrainedModel():
                return [plan_pretrained(self._builder, name, group)]

    def _plan_earlier(self, key: Key, name: str, later: tuple[str, ...]) -> list[PlannedModel]:
        """Plan the group that another one names at `key`."""
        self._file.require(key, name, self._study.models, "group of models")
        if name in later:
            raise self._file.error(key, "the stages go round in a circle")
        return self.group(name, later)

    def _require_corpora(self, group_name: str, corpus_names: list[str]) -> None:
        for corpus_name in corpus_names:
            key = ("models", group_name, "corpus")
            self._file.require(key, corpus_name, self._corpora, "corpus")

    def _plan_ngrams(self, name: str, group: model_groups.NgramModels) -> list[PlannedModel]:
        self._require_corpora(name, group.corpus)
        return [
            self._plan_ngram(name, corpus_name, order=order, seed=seed)
            for corpus_name, order, seed in product(group.corpus, group.ngram, group.seed)
        ]

    def _plan_ngram(self, group_name: str, corpus_name: str, order: int, seed: int) -> PlannedModel:
        if seed != 1 and not self._study.corpora[corpus_name].resample:
            raise self._file.error(
                ("models", group_name, "seed"),
                f"with `resample: false`, all seeds count the same sentences of '{corpus_name}'",
            )
        corpus = self._corpora[corpus_name]
        draw = self._corpus_planner.add_draw(corpus_name, corpus, seed)
        tokens = self._corpus_planner.tokens_in(corpus)
        spec = NgramSpec(corpus=str(draw.folder), order=order, seed=seed, corpus_label=draw.label)
        self._builder.add(spec, ngram_cost(order, tokens))
        entry = ModelEntry(
            folder=str(spec.folder),
            group=group_name,
            corpus=corpus_name,
            architecture=f"{order}-gram",
            size=order,
            seed=seed,
            model_type=f"{order}-gram",
            stage_corpora=(corpus_name,),
        )
        return PlannedModel(
            entry=entry,
            spec=spec,
            languages=frozenset(part.language for part in corpus.parts),
            parameters=round(tokens),
            corpus=corpus,
            texts=self._corpus_planner.texts_in(corpus_name),
            is_network=False,
        )

    def _plan_networks(
        self, name: str, grid: model_groups.TrainedModels, chain: tuple[str, ...]
    ) -> list[PlannedModel]:
        key = ("models", name)
        self._require_corpora(name, grid.corpus)
        for architecture_name in grid.architecture:
            self._file.require(
                (*key, "architecture"), architecture_name, self._architectures, "architecture"
            )
        if len(grid.corpus) * len(grid.architecture) * len(grid.size) * len(grid.seed) > MODELS:
            raise self._file.error(key, f"a group can have {MODELS:,} models")
        earlier = self._plan_earlier((*key, "after"), grid.after, chain) if grid.after else []
        models = []
        cells = product(grid.corpus, grid.architecture, grid.size, grid.seed)
        for corpus_name, architecture_name, size, seed in cells:
            model = self._plan_network(
                group_name=name,
                corpus_name=corpus_name,
                architecture_name=architecture_name,
                size=size,
                seed=seed,
                snapshots=grid.snapshots,
                earlier=earlier,
            )
            models.append(model)
        return models

    def _plan_network(
        self,
        *,
        group_name: str,
        corpus_name: str,
        architecture_name: str,
        size: int,
        seed: int,
        snapshots: int,
        earlier: list[PlannedModel],
    ) -> PlannedModel:
        """Plan one network. If it is a later stage, it starts from one of the `earlier` models."""
        key = ("models", group_name)
        architecture = self._architectures[architecture_name]
        shape = self._checked_shape((*key, "size"), architecture_name, size)
        search = self._plan_rate_search(architecture_name)
        start = None
        corpus = self._corpora[corpus_name]
        if earlier:
            start = self._starting_model((*key, "after"), earlier, shape, seed)
            corpus = self._corpus_planner.add_corpus(corpus_name, start)
        draw = self._corpus_planner.add_draw(corpus_name, corpus, seed)
        training = TrainingSpec(
            corpus=str(draw.folder),
            corpus_label=draw.label,
            shape=shape,
            schedule=schedule_of(architecture, self._study.corpora[corpus_name]),
            seed=seed,
            search=str(search.folder) if search else None,
            start=start.entry.folder if start else None,
            compute=self._builder.compute,
            snapshots=snapshots,
        )
        self._add_training(training, corpus)
        entry = ModelEntry(
            folder=str(training.folder),
            group=group_name,
            corpus=corpus_name,
            architecture=architecture_name,
            size=size,
            seed=seed,
            is_trained_network=True,
            stage_corpora=(corpus_name,),
        )
        model = PlannedModel(
            entry=entry,
            spec=training,
            languages=frozenset(part.language for part in corpus.parts),
            parameters=count_parameters(shape, self._estimate_vocabulary(corpus)),
            corpus=corpus,
            texts=self._corpus_planner.texts_in(corpus_name),
            tokens=self._corpus_planner.tokens_in(corpus),
        )
        return _with_history(model, start) if start else model

    def _checked_shape(self, key: Key, architecture_name: str, size: int) -> NetworkSpec:
        shape = shape_of(self._architectures[architecture_name], size)
        if shape.heads and size % shape.heads != 0:
            message = f"{size} cannot be divided among {architecture_name}'s {shape.heads} heads"
            raise self._file.error(key, message)
        return shape

    def _starting_model(
        self, key: Key, earlier: list[PlannedModel], shape: NetworkSpec, seed: int
    ) -> PlannedModel:
        """Return the one model of an earlier stage that a network of this shape and seed fits."""
        if not earlier[0].is_network:
            raise self._file.error(key, "n-grams and models with less memory are not trained on")
        if earlier[0].is_pretrained:
            raise self._file.error(key, "a Hugging Face model cannot be trained further")

        def fits(model: PlannedModel) -> bool:
            if not isinstance(model.spec, TrainingSpec):
                # A model from elsewhere is checked against the shape when it is opened.
                return True
            has_right_seed = model.spec.seed == seed or len(earlier) == 1
            return has_right_seed and model.spec.shape.layout == shape.layout

        fitting = [model for model in earlier if fits(model)]
        if len(fitting) != 1:
            raise self._file.error(
                key,
                f"that group must have one {shape.type} of {shape.layers} x {shape.size} with seed "
                f"{seed} to start from, and has {len(fitting)}",
            )
        return fitting[0]

    def _plan_rate_search(self, architecture_name: str) -> RateSearchSpec | None:
        """Plan the trials that pick an architecture's learning rate, if it has a search."""
        architecture = self._architectures[architecture_name]
        search = architecture.rate_search
        if search is None:
            return None
        key = ("architectures", architecture_name, "rate_search")
        self._file.require((*key, "corpus"), search.corpus, self._corpora, "corpus")
        shape = self._checked_shape((*key, "size"), architecture_name, search.size)
        schedule = schedule_of(architecture, self._study.corpora[search.corpus])
        epochs = search.epochs or architecture.epochs
        corpus = self._corpora[search.corpus]
        draw = self._corpus_planner.add_draw(search.corpus, corpus, search.seed)
        trial_folders = []
        for rate in sorted(architecture.rates):
            trial = RateTrialSpec(
                corpus=str(draw.folder),
                corpus_label=draw.label,
                shape=shape,
                schedule=replace(schedule, learning_rate=rate, epochs=epochs),
                seed=search.seed,
                compute=self._builder.compute,
            )
            self._add_training(trial, corpus)
            trial_folders.append(str(trial.folder))
        return self._builder.add(
            RateSearchSpec(type=architecture.type, trials=tuple(trial_folders))
        )

    def _add_training(self, training: TrainingSpec, corpus: CorpusSpec) -> None:
        cost = training_cost(
            training.shape,
            training.schedule,
            tokens=self._corpus_planner.tokens_in(corpus),
            words=self._estimate_vocabulary(corpus),
        )
        if training.snapshots:
            # One more snapshot can be taken wherever one text gives way to the next.
            snapshots_per_epoch = training.snapshots + len(corpus.parts) - 1
            copies = 1 + training.schedule.epochs * snapshots_per_epoch
            cost = replace(cost, disk_mb=cost.disk_mb * copies)
        self._builder.add(training, cost)

    def _estimate_vocabulary(self, corpus: CorpusSpec) -> int:
        # Real text has about this many types at most, by Heaps' law.
        most_types = 60 * self._corpus_planner.tokens_in(corpus) ** 0.5 + 2
        return round(sum(min(part.vocabulary, most_types) for part in corpus.parts))


def _with_history(model: PlannedModel, start: PlannedModel) -> PlannedModel:
    """Add to a later stage what the model that it starts from has read."""
    stage_corpora: tuple[str, ...] = ()
    if start.entry.stage_corpora:
        stage_corpora = start.entry.stage_corpora + model.entry.stage_corpora
    # Results go by corpus, and must not pool a stage with models that had no earlier one.
    history = f"{start.entry.corpus} + {model.entry.corpus}"
    # The languages of a model from elsewhere are not known, and then neither are this one's.
    languages = None
    if start.languages and model.languages:
        languages = start.languages | model.languages
    return replace(
        model,
        entry=replace(model.entry, corpus=history, stage_corpora=stage_corpora),
        languages=languages,
        texts=model.texts + start.texts,
        earlier_corpora=(*start.earlier_corpora, start.corpus) if start.corpus else (),
        tokens=model.tokens + start.tokens,
    )
