"""Opening one of our checkpoints with the installed classes, never with the code that it carries."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..errors import InputError
from ..modeling import MODEL_CLASSES
from .loading import load_tokenizer, loading, read_config


def load_checkpoint(name_or_path: str | Path) -> tuple[Any, Any]:
    """The model, as the class that saved it, and its tokenizer."""
    name = str(name_or_path)
    saved_as = (read_config(name).get("architectures") or [""])[0]
    if saved_as not in MODEL_CLASSES:
        raise InputError(f"{name}: not a knowfuse checkpoint; make one with `knowfuse infuse`")
    with loading(name):
        model, info = MODEL_CLASSES[saved_as].from_pretrained(name, output_loading_info=True)
    if missing := sorted(info["missing_keys"]):
        raise InputError(f"{name}: the checkpoint is incomplete: it lacks {missing[0]}")
    return model, load_tokenizer(name)
