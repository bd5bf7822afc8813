"""Small random Hugging Face models, which are made on the spot so that nothing is downloaded."""

import math

import pytest
import torch

transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")

SENTENCES = ["The baker didn't mend the “lantern”, sadly.", "Het café is 3,50 waard."]
SPECIAL_TOKENS = ["<s>", "</s>", "<|endoftext|>", "<|im_start|>"]
SMALL_CONFIG = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "initializer_range": 0.5,
    "bos_token_id": None,
    "eos_token_id": None,
    "pad_token_id": None,
}


def tokenizer_of(first=None, sentencepiece=False, chat=False, text=SENTENCES, **roles):
    """Train a BPE tokenizer. It puts the token `first` before every text, if that is given."""
    bpe = tokenizers.Tokenizer(tokenizers.models.BPE())
    if sentencepiece:
        bpe.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
        bpe.decoder = tokenizers.decoders.Metaspace()
    else:
        bpe.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
        bpe.decoder = tokenizers.decoders.ByteLevel(add_prefix_space=False)
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=290,
        special_tokens=SPECIAL_TOKENS,
        initial_alphabet=tokenizers.pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    bpe.train_from_iterator(text, trainer)
    if first:
        bpe.post_processor = tokenizers.processors.TemplateProcessing(
            f"{first} $A", special_tokens=[(first, SPECIAL_TOKENS.index(first))]
        )
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=bpe, **roles)
    tokenizer.chat_template = "{{ messages }}" if chat else None
    return tokenizer


def save_random_model(tokenizer, family="gpt2", auto_class="AutoModelForCausalLM", **settings):
    """Save a model and its tokenizer in the folder `model`, and return the model."""
    torch.manual_seed(0)
    settings = {"vocab_size": len(tokenizer)} | SMALL_CONFIG | settings
    config = transformers.AutoConfig.for_model(family, **settings)
    model = getattr(transformers, auto_class).from_config(config).eval()
    model.save_pretrained("model")
    tokenizer.save_pretrained("model")
    return model


@torch.no_grad()
def direct_surprisal(model, tokenizer, start_token, *pieces):
    """Return the bits of some pieces of text, each tokenized alone, straight from transformers."""
    ids = [tokenizer.convert_tokens_to_ids(start_token)]
    for piece in pieces:
        ids += tokenizer(piece, add_special_tokens=False).input_ids
    tokens = torch.tensor(ids)
    logits = model(tokens[None]).logits[0, :-1]
    nats = torch.nn.functional.cross_entropy(logits, tokens[1:], reduction="sum")
    return nats.item() / math.log(2)


def wordpiece_tokenizer(text=SENTENCES):
    """Return BERT's tokenizer with a few words, and with each letter as a piece."""
    letters = sorted(set("".join(text)) - {" "})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "The", "the", "bak", "##er", "lamp"]
    tokens += [*letters, *(f"##{letter}" for letter in letters)]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    return transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False)


def save_masked_model(tokenizer, family="bert", **settings):
    """Save a masked model and its tokenizer in the folder `model`, and return the model."""
    settings = {"intermediate_size": 32, "pad_token_id": tokenizer.pad_token_id} | settings
    return save_random_model(tokenizer, family, "AutoModelForMaskedLM", **settings)


@torch.no_grad()
def direct_pseudo_surprisal(model, tokenizer, text):
    """Return each token's bits by Kauf and Ivanova's rule, with the tokenizer's own words."""
    encoded = tokenizer(text)
    word_ids = encoded.word_ids()
    bits = []
    for place, word in enumerate(word_ids):
        if word is not None:
            row = torch.tensor(encoded.input_ids)
            row[[later for later in range(place, len(row)) if word_ids[later] == word]] = (
                tokenizer.mask_token_id
            )
            log_probs = model(row[None]).logits[0, place].log_softmax(0)
            bits.append(-log_probs[encoded.input_ids[place]].item() / math.log(2))
    return bits
