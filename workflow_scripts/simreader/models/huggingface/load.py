"""Loads a Hugging Face model's files, checks them, and finds its special tokens and its window."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from simreader.core import SimreaderError

_WINDOW_SETTINGS = ("max_position_embeddings", "max_seq_len")  # the second is MPT's
# With one of these, some layers attend only to nearby tokens. The second is GPT-Neo's.
_SPAN_SETTINGS = ("sliding_window", "window_size", "attention_chunk_size")
_UNLIMITED_WINDOW = 8192  # tokens that BLOOM or Mamba reads at once, which only memory bounds


def is_masked_model(source: str, revision: str) -> bool:
    """Say whether a model is a masked one, from its configuration alone."""
    config = _load_config(source, revision)
    # Several families, such as BERT's, can be configured to read from left to right.
    is_decoder = any(getattr(config, name, False) for name in ("is_decoder", "causal"))
    has_masked_form = type(config) in _import_transformers().MODEL_FOR_MASKED_LM_MAPPING
    return has_masked_form and not is_decoder


def load_causal(source: str, revision: str) -> tuple[Any, Any]:
    """Load a causal language model, and return its tokenizer and network."""
    if is_masked_model(source, revision):
        raise _not_causal(source, "it is a masked one, which sees later words")
    tokenizer, model = _load(source, revision, "AutoModelForCausalLM")
    _check_sees_no_later_word(source, model)
    return tokenizer, model


def load_masked(source: str, revision: str) -> tuple[Any, Any]:
    """Load a masked language model, and return its tokenizer and network."""
    tokenizer, model = _load(source, revision, "AutoModelForMaskedLM")
    if tokenizer.mask_token_id is None:
        raise SimreaderError(f"{source} is a masked model, but its tokenizer has no mask token.")
    return tokenizer, model


def _load_config(source: str, revision: str) -> Any:
    if revision != "main" and Path(source).is_dir():
        raise SimreaderError(f"{source} is a folder, so it has no revision '{revision}'.")
    with _naming_the_model(source):
        config = _import_transformers().AutoConfig.from_pretrained(
            source, revision=revision, trust_remote_code=False
        )
    if config.is_encoder_decoder:
        raise _not_causal(source, "it has an encoder and a decoder")
    return config


def _load(source: str, revision: str, auto_class: str) -> tuple[Any, Any]:
    transformers = _import_transformers()
    options = {"revision": revision, "trust_remote_code": False}
    with _naming_the_model(source):
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, **options)
        model, loading_info = getattr(transformers, auto_class).from_pretrained(
            source,
            dtype=torch.float32,
            output_loading_info=True,
            ignore_mismatched_sizes=True,
            **options,
        )
    _check_has_all_weights(source, loading_info)
    if set(tokenizer("a word", add_special_tokens=False)["input_ids"]) <= {tokenizer.unk_token_id}:
        raise SimreaderError(f"{source} lacks the files of its tokenizer.")
    _fuse_activations(model, transformers.activations.NewGELUActivation)
    return tokenizer, model.eval()


@contextmanager
def _naming_the_model(source: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise SimreaderError(f"The model {source} could not be loaded: {reason}") from error


def _fuse_activations(model: Any, stepwise_gelu: type) -> None:
    """Give GPT-2 torch's own form of its activation, which takes one pass in the place of eight."""
    for name, module in list(model.named_modules()):
        if isinstance(module, stepwise_gelu):
            model.set_submodule(name, torch.nn.GELU(approximate="tanh"))


def _import_transformers() -> Any:
    try:
        import transformers
    except ImportError as error:
        raise SimreaderError(
            "Hugging Face models need `transformers`: install simreader's extra `huggingface`."
        ) from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


def _not_causal(source: str, reason: str) -> SimreaderError:
    return SimreaderError(f"{source} is not a causal language model: {reason}.")


def _check_sees_no_later_word(source: str, model: Any) -> None:
    """Require the same first prediction for two texts that differ only in their second token."""
    first_logits = model(torch.tensor([[5, 6], [5, 7]])).logits[:, 0]
    if not torch.allclose(first_logits[0], first_logits[1], atol=1e-3):
        raise _not_causal(source, "it sees later words, as a masked one does")


def _check_has_all_weights(source: str, loading_info: dict[str, Any]) -> None:
    mismatched = {name for name, *_shapes in loading_info["mismatched_keys"]}
    lacking = sorted(mismatched.union(loading_info["missing_keys"]))
    if lacking:
        raise SimreaderError(
            f"{source} lacks {len(lacking)} of its weights, or has them in another shape, such as "
            f"{lacking[0]}. They would be filled in at random."
        )


def boundary_tokens(
    source: str, tokenizer: Any, config: Any, output_size: int, start_token: str | None
) -> tuple[int, int]:
    """Return the ids of the tokens that began and ended a text in pretraining.

    `start_token` is the user's choice of the first. If the model has only one of the two, that one
    does for both.
    """
    ids_by_name = tokenizer.get_vocab()
    # A chat model's own bos and eos open and close a turn, and this token stands between texts.
    separator = ids_by_name.get("<|endoftext|>") if tokenizer.chat_template else None
    end_candidates = [separator, tokenizer.eos_token_id, tokenizer.sep_token_id]
    if start_token:
        start_candidates = [ids_by_name.get(start_token)]
    else:
        start_candidates = [
            _token_added_in_front(tokenizer),
            separator,
            tokenizer.bos_token_id,
            getattr(config, "bos_token_id", None),
            *end_candidates,
        ]
    # A token that was added to the tokenizer after pretraining has no row in the model.
    limit = min(output_size, len(tokenizer))
    start_id = _first_usable(start_candidates, limit)
    if start_id is None:
        if start_token:
            fault = f"no token '{start_token}'"
        else:
            fault = "no start token or end token that it was trained on"
        raise SimreaderError(f"{source} has {fault}. Name one of its own with `start_token`.")
    end_id = _first_usable(end_candidates, limit)
    return start_id, start_id if end_id is None else end_id


def _token_added_in_front(tokenizer: Any) -> int | None:
    """Return the id of the special token that the tokenizer puts before a text, if it puts one."""
    plain = tokenizer("a", add_special_tokens=False)["input_ids"]
    with_specials = tokenizer("a", add_special_tokens=True)["input_ids"]
    return with_specials[0] if with_specials[0] != plain[0] else None


def _first_usable(candidates: list[Any], limit: int) -> int | None:
    for token_id in candidates:
        if isinstance(token_id, int) and 0 <= token_id < limit:
            return token_id
    return None


def context_window(config: Any) -> int:
    """Return how many tokens a model can read at once."""
    for setting in _WINDOW_SETTINGS:
        limit = getattr(config, setting, None)
        if limit and limit > 0:
            return limit
    return _UNLIMITED_WINDOW


def attention_span(config: Any) -> int:
    """Return over how many tokens all of a model's layers attend."""
    spans = [getattr(config, setting, None) for setting in _SPAN_SETTINGS]
    limits = [span for span in spans if isinstance(span, int) and span > 0]
    return min([context_window(config), *limits])


def masked_window(tokenizer: Any, model: Any) -> int:
    """Return how many tokens a masked model can read at once, with its special tokens."""
    embeddings = getattr(model.base_model, "embeddings", None)
    # RoBERTa's positions begin after that of its padding.
    padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
    unused = 0 if padding is None else padding + 1
    return min(context_window(model.config) - unused, tokenizer.model_max_length)


def tokens_around_a_text(tokenizer: Any) -> tuple[list[int], list[int]]:
    """Return the special tokens that a tokenizer puts before a text, and those after it."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    ids, is_special = encoded["input_ids"], encoded["special_tokens_mask"]
    return ids[: is_special.index(0)], ids[len(ids) - is_special[::-1].index(0) :]


def cached_commit(source: str, revision: str) -> str | None:
    """Return the commit of a model that was just loaded from the hub. A folder has none."""
    from huggingface_hub import try_to_load_from_cache

    if Path(source).is_dir():
        return None
    # The hub's cache keeps each commit's files in a folder of that name.
    config_path = try_to_load_from_cache(source, "config.json", revision=revision)
    return Path(config_path).parent.name if isinstance(config_path, str) else None
