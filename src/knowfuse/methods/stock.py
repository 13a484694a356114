"""Our model or tokenizer as a stock BERT's, which needs no custom code."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import transformers
from tokenizers.normalizers import BertNormalizer

from ..knowledge.records import is_chinese
from ..tokenization import StructureTokenizer
from ..tokenization.plain_text import plain_copy
from ..training.loading import without_checkpoint_keys
from .vocabulary import as_tokenizer


def stock_model(model: Any) -> Any:
    """The stock class with the same head, holding those of the weights that it has a place for."""
    stock_class = next(
        base
        for base in type(model).__mro__
        if base.__module__.startswith("transformers.") and "BertFor" in base.__name__
    )
    ours = model.config_class().to_dict().keys() - transformers.BertConfig().to_dict().keys()
    settings = {key: value for key, value in without_checkpoint_keys(model.config.to_dict()).items() if key not in ours}
    stock = stock_class(transformers.BertConfig(**settings))
    stock.bert.pooler = model.bert.pooler
    weights = model.state_dict()
    stock.load_state_dict({name: weights[name] for name in stock.state_dict()})
    return stock


def save_stock_tokenizer(tokenizer: Any, folder: Path) -> None:
    backend = plain_copy(tokenizer)
    if isinstance(tokenizer, StructureTokenizer) and backend.normalizer:
        # `BertTokenizer` brings its own rules, which do not set the newest ideographs apart. Added tokens always are.
        added = filter(is_chinese, tokenizer.tables["added"])
        backend.add_tokens([each for each in added if backend.normalizer.normalize_str(each) == each])
    as_tokenizer(transformers.PreTrainedTokenizerFast, backend, tokenizer).save_pretrained(folder)
    # Named here as both major versions of transformers know it, whichever of them is saving.
    settings: dict[str, Any] = {"tokenizer_class": "PreTrainedTokenizerFast"}
    if isinstance(normalizer := backend.normalizer, BertNormalizer):
        settings = {
            "tokenizer_class": "BertTokenizer",
            "do_lower_case": normalizer.lowercase,
            "strip_accents": normalizer.strip_accents,
            "tokenize_chinese_chars": normalizer.handle_chinese_chars,
        }
        backend.model.save(str(folder))
    path = folder / "tokenizer_config.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | settings, indent=2), encoding="utf-8")
