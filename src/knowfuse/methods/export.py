"""From one of our checkpoints to a stock BERT, with its adapters beside it if it has any."""

from __future__ import annotations

from pathlib import Path

import transformers

from ..errors import InputError
from ..hub.card import write_card
from ..modeling.modeling_adapter_fusion import BertWithAdapters
from ..modeling.modeling_structure import BertWithComposition
from ..training.checkpoints import load_checkpoint
from ..training.output import new_folder, whole_model
from ..training.sentence_modules import SentenceModules
from .adapter_fusion.adapterhub import save_setup
from .stock import save_stock_tokenizer, stock_model

SETUP_FOLDER = "adapter_setup"


def export(checkpoint: str | Path, output_dir: str | Path, to_adapters: bool = False) -> str | None:
    """Write the encoder with its MLM or task head. The prompts and the candidates stay behind.

    Returns a warning for the user if the stock model reads any text differently.

    Args:
        to_adapters: Write a model's adapters and fusion beside its backbone, for the `adapters` library.
    """
    with new_folder(output_dir):
        return _export(checkpoint, output_dir, to_adapters)


def _export(checkpoint: str | Path, output_dir: str | Path, to_adapters: bool) -> str | None:
    model, tokenizer = load_checkpoint(checkpoint)
    has_adapters = model.encoder_class is BertWithAdapters
    if to_adapters and not has_adapters:
        raise InputError(f"{checkpoint}: has no adapters; leave out --to_adapters")
    if model.encoder_class not in (transformers.BertModel, BertWithComposition) and not to_adapters:
        other_way = "; --to_adapters writes it for the `adapters` library" if has_adapters else ""
        raise InputError(f"{checkpoint}: a stock BERT has no place for this model's knowledge{other_way}")
    with whole_model(output_dir) as folder:
        stock_model(model).save_pretrained(folder)
        save_stock_tokenizer(tokenizer, folder)
        SentenceModules.of(checkpoint).write(folder)
        if to_adapters:
            save_setup(model.bert, folder / SETUP_FOLDER)
    write_card(output_dir)
    if getattr(model.config, "composition_gate", 0):
        return "A stock BERT cannot compose: it keeps the added characters, and reads other unknown ones as [UNK]."
    return None
