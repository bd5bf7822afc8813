"""Opens a Hugging Face model, checks that it is causal, and finds the token that starts a text."""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from simreader.core import SimreaderError

_WINDOW_SETTINGS = ("max_position_embeddings", "max_seq_len")  # the second is MPT's
_UNLIMITED_WINDOW = 8192  # tokens that BLOOM or Mamba reads at once, which only memory bounds


def load_causal(source: str, revision: str) -> tuple[Any, Any]:
    """Load a causal language model, and return its tokenizer and network."""
    transformers = _import_transformers()
    options = {"revision": revision, "trust_remote_code": False}
    try:
        _check_config_is_causal(source, transformers.AutoConfig.from_pretrained(source, **options))
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, **options)
        model, loading_info = transformers.AutoModelForCausalLM.from_pretrained(
            source,
            dtype=torch.float32,
            output_loading_info=True,
            ignore_mismatched_sizes=True,
            **options,
        )
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise SimreaderError(f"The model {source} could not be loaded: {reason}") from error
    model.eval()
    _check_sees_no_later_word(source, model)
    _check_has_all_weights(source, loading_info)
    if not tokenizer("a word", add_special_tokens=False)["input_ids"]:
        raise SimreaderError(f"{source} lacks the files of its tokenizer.")
    return tokenizer, model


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


def _check_config_is_causal(source: str, config: Any) -> None:
    if config.is_encoder_decoder:
        raise _not_causal(source, "it has an encoder and a decoder")
    if any(name.endswith("ForMaskedLM") for name in config.architectures or ()):
        raise _not_causal(source, "it is a masked one, which sees later words")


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


def cached_commit(source: str, revision: str) -> str | None:
    """Return the commit of a model that was just loaded from the hub. A folder has none."""
    from huggingface_hub import try_to_load_from_cache

    if Path(source).is_dir():
        return None
    # The hub's cache keeps each commit's files in a folder of that name.
    config_path = try_to_load_from_cache(source, "config.json", revision=revision)
    return Path(config_path).parent.name if isinstance(config_path, str) else None
