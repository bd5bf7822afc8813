"""Opens a Hugging Face model of either sort, and keeps a study's copy of it under `results/`."""

from pathlib import Path

from simreader.core import SimreaderError
from simreader.core.files import writing_folder
from simreader.core.model_specs import HuggingFaceSpec, SpaceCorrection
from simreader.models.huggingface.load import cached_commit, is_masked_model
from simreader.models.huggingface.masked import MaskedNetwork
from simreader.models.huggingface.mirror import copy_from_mirror
from simreader.models.huggingface.model import PretrainedNetwork
from simreader.models.record import PRETRAINED_FOLDER, BasicShape, HuggingFaceOrigin, ModelRecord


def open_pretrained(
    source: str | Path,
    space_correction: SpaceCorrection = True,
    revision: str = "main",
    start_token: str | None = None,
) -> PretrainedNetwork | MaskedNetwork:
    """Load a model by its name on the hub or from a folder. A masked one has no correction."""
    if not is_masked_model(str(source), revision):
        return PretrainedNetwork(
            source, space_correction=space_correction, revision=revision, start_token=start_token
        )
    if start_token:
        raise SimreaderError(f"{source} is a masked model, so it takes no start token.")
    return MaskedNetwork(source, revision)


def fetch_model(spec: HuggingFaceSpec) -> None:
    """Keep a copy with the results, for machines without internet and against later changes."""
    if copy_from_mirror(spec.folder):
        return
    _check_is_as_declared(spec)
    pretrained = open_pretrained(
        spec.source,
        space_correction=spec.space_correction,
        revision=spec.revision,
        start_token=spec.start_token,
    )
    is_causal = isinstance(pretrained, PretrainedNetwork)
    # The report's methods would otherwise claim a correction that was not made.
    if is_causal and spec.space_correction and not pretrained.space_correction:
        raise SimreaderError(
            f"{spec.source} marks no leading spaces, so there is nothing to correct. "
            "Give it `space_correction: false`."
        )
    with writing_folder(spec.folder / PRETRAINED_FOLDER) as scratch:
        pretrained.model.save_pretrained(scratch)
        pretrained.tokenizer.save_pretrained(scratch)
    config = pretrained.model.config
    record = ModelRecord(
        status="trained",
        shape=BasicShape(type=config.model_type, size=config.get_text_config().hidden_size),
        vocabulary_size=len(pretrained.tokenizer),
        huggingface=HuggingFaceOrigin(
            name=Path(spec.source).name,
            commit=cached_commit(spec.source, spec.revision),
            start_token=str(pretrained.start_token) if is_causal else None,
            parameters=sum(parameter.numel() for parameter in pretrained.parameters()),
            window=pretrained.window,
        ),
        space_correction=spec.space_correction,
    )
    record.save(spec.folder)


def _check_is_as_declared(spec: HuggingFaceSpec) -> None:
    """Refuse a model of another sort than the study says, since its experiments rest on that."""
    is_masked = is_masked_model(spec.source, spec.revision)
    if is_masked and not spec.masked:
        raise SimreaderError(
            f"{spec.source} is a masked model, which sees later words and gives no surprisal. For "
            "a contrast or suites, give it `masked: true`."
        )
    if spec.masked and not is_masked:
        raise SimreaderError(f"{spec.source} is not a masked model. Remove its `masked: true`.")
