"""Reading a model's files, with errors that are the user's to fix. Code that a checkpoint carries is never run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers
from safetensors import SafetensorError
from transformers import AutoTokenizer, PretrainedConfig

from ..errors import InputError

_ABOUT_THE_OLD_CHECKPOINT = (
    "model_type",
    "architectures",
    "auto_map",
    "custom_pipelines",
    "dtype",
    "torch_dtype",
    "knowfuse_task",
)


def load_tokenizer(name: str) -> Any:
    try:
        with loading(name):
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (TypeError, ImportError) as error:  # How transformers 4 reports a missing vocabulary.
        raise InputError(f"{name}: its tokenizer cannot be loaded; are the tokenizer's files there?") from error
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"{name}: its tokenizer has no vocabulary; are the tokenizer's files there?")
    return tokenizer


def read_config(name: str) -> dict[str, Any]:
    with loading(name):
        stored, _ = PretrainedConfig.get_config_dict(name)
    if not stored:
        raise InputError(f"{name}: not a model: it has no config.json")
    return stored


def without_checkpoint_keys(config: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in config.items() if key not in _ABOUT_THE_OLD_CHECKPOINT and key[0] != "_"}


def public_name(name: str) -> str:
    """Reports get published, so a folder goes by its last part."""
    return Path(name).resolve().name if Path(name).is_dir() else name


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Failures become one line, and reports on missing weights are left to the caller, who knows which matter."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        where = "the folder's model" if Path(name).is_dir() else "no such folder, and the Hub model"
        raise InputError(f"{name}: {where} cannot be loaded: {str(error).strip().splitlines()[0]}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
