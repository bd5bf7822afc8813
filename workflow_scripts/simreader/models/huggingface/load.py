"""Opens a Hugging Face model, checks that it is causal, and finds the token that starts a text."""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from simreader.core import SimreaderError

_WINDOW_NAMES = ("max_position_embeddings", "max_seq_len")  # the second is MPT's
_WITHOUT_LIMIT = 8192  # tokens that BLOOM or Mamba reads at once, which only memory bounds


def load_causal(source: str, revision: str) -> tuple[Any, Any]:
    """Load a causal language model, and return its tokenizer and network."""
    try:
        import transformers
    except ImportError as error:
        raise SimreaderError(
            "Hugging Face models need `transformers`: install simreader's extra `huggingface`."
        ) from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    options = {"revision": revision, "trust_remote_code": False}
    refusal = f"{source} is not a causal language model"
    try:
        config = transformers.AutoConfig.from_pretrained(source, **options)
        if config.is_encoder_decoder:
            raise SimreaderError(f"{refusal}: it has an encoder and a decoder.")
        if any(name.endswith("ForMaskedLM") for name in config.architectures or ()):
            raise SimreaderError(f"{refusal}: it is a masked one, which sees later words.")
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, **options)
        model, loading = transformers.AutoModelForCausalLM.from_pretrained(
            source,
            dtype=torch.float32,
            output_loading_info=True,
            ignore_mismatched_sizes=True,
            **options,
        )
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise SimreaderError(f"The model {source} could not be loaded: {reason}") from error
    probe = model.eval()(torch.tensor([[5, 6], [5, 7]])).logits[:, 0]
    if not torch.allclose(probe[0], probe[1], atol=1e-3):
        raise SimreaderError(f"{refusal}: it sees later words, as a masked one does.")
    if lacking := sorted(
        {*loading["missing_keys"], *(each[0] for each in loading["mismatched_keys"])}
    ):
        raise SimreaderError(
            f"{source} lacks {len(lacking)} of its weights, or has them in another shape, such as "
            f"{lacking[0]}. They would be filled in at random."
        )
    if not tokenizer("a word", add_special_tokens=False)["input_ids"]:
        raise SimreaderError(f"{source} lacks the files of its tokenizer.")
    return tokenizer, model


def boundary_tokens(
    source: str, tokenizer: Any, config: Any, rows: int, named: str | None
) -> tuple[int, int]:
    """The numbers of the tokens that began and ended a text in pretraining."""
    known = tokenizer.get_vocab()
    bare, full = (tokenizer("a", add_special_tokens=each)["input_ids"] for each in (False, True))
    added = full[0] if full[0] != bare[0] else None
    # A chat model's own bos and eos open and close a turn.
    between = known.get("<|endoftext|>") if tokenizer.chat_template else None
    starts = [added, between, tokenizer.bos_token_id, getattr(config, "bos_token_id", None)]
    ends = [between, tokenizer.eos_token_id, tokenizer.sep_token_id]

    def usable(numbers: list[Any]) -> list[int]:
        return [n for n in numbers if isinstance(n, int) and 0 <= n < min(rows, len(tokenizer))]

    if not (first := usable([known.get(named)] if named else starts + ends)):
        fault = (
            f"no token '{named}'" if named else "no start token or end token that it was trained on"
        )
        raise SimreaderError(f"{source} has {fault}. Name one of its own with `start_token`.")
    return first[0], usable([*ends, first[0]])[0]


def window_of(config: Any) -> int:
    """Return how many tokens a model can read at once."""
    limits = [getattr(config, name, None) for name in _WINDOW_NAMES]
    return next((limit for limit in limits if limit and limit > 0), _WITHOUT_LIMIT)


def commit_of(source: str, revision: str) -> str | None:
    """What the revision of a model that was just loaded stands for. A folder has none."""
    from huggingface_hub import try_to_load_from_cache

    if Path(source).is_dir():
        return None
    found = try_to_load_from_cache(source, "config.json", revision=revision)
    return Path(found).parent.name if isinstance(found, str) else None
