"""From one of our checkpoints to a stock BERT that needs no custom code."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers.normalizers import BertNormalizer

from ..errors import InputError
from ..tokenization.plain_text import plain_copy
from .backbone import without_checkpoint_keys
from .checkpoints import load_checkpoint
from .output import check_output_dir
from .vocabulary import as_tokenizer


def export(checkpoint: str | Path, output_dir: str | Path) -> None:
    """Write the encoder with its MLM or task head. The prompts and the candidates stay behind."""
    check_output_dir(output_dir)
    model, tokenizer = load_checkpoint(checkpoint)
    if model.encoder_class is not transformers.BertModel:
        raise InputError(f"{checkpoint}: a stock BERT has no place for this model's knowledge")
    _stock_model(model).save_pretrained(output_dir)
    _save_stock_tokenizer(tokenizer, Path(output_dir))


def _stock_model(model: Any) -> Any:
    stock_class = next(
        base
        for base in type(model).__mro__
        if base.__module__.startswith("transformers.") and "BertFor" in base.__name__
    )
    ours = model.config_class().to_dict().keys() - transformers.BertConfig().to_dict().keys()
    settings = {key: value for key, value in without_checkpoint_keys(model.config.to_dict()).items() if key not in ours}
    with torch.device("meta"):
        stock = stock_class(transformers.BertConfig(**settings))
    for name, _ in list(stock.named_children()):
        setattr(stock, name, getattr(model, name))
    return stock


def _save_stock_tokenizer(tokenizer: Any, folder: Path) -> None:
    backend = plain_copy(tokenizer)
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
