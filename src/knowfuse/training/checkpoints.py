"""Opening one of our checkpoints with the installed classes, never with the code that it carries."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..errors import InputError
from ..modeling import MODEL_CLASSES
from .loading import load_model, load_tokenizer, read_config


def load_checkpoint(name_or_path: str | Path) -> tuple[Any, Any]:
    """The model, as the class that saved it, and its tokenizer."""
    name = str(name_or_path)
    config = read_config(name)
    if (saved_as := (config.get("architectures") or [""])[0]) not in MODEL_CLASSES:
        if config.get("knowfuse_infusions"):
            raise InputError(f"{name}: is a stock model already, which transformers loads as it is")
        raise InputError(f"{name}: not a knowfuse checkpoint; make one with `knowfuse infuse`")
    return load_whole(MODEL_CLASSES[saved_as], name)


def load_whole(model_class: Any, name: str) -> tuple[Any, Any]:
    """The model and its tokenizer. Raises `InputError` if any weight would be new."""
    model, info = load_model(model_class, name)
    if missing := sorted(info["missing_keys"]):
        raise InputError(f"{name}: the checkpoint is incomplete: it lacks {missing[0]}")
    return model, load_tokenizer(name)
