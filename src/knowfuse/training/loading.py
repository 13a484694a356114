"""Reading a model's files, with errors that are the user's to fix. Code that a checkpoint carries is never run."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers
from safetensors import SafetensorError
from transformers import AutoTokenizer, PretrainedConfig

from ..errors import InputError
from ..hub_cache import snapshot
from .formats import check_format
from .output import file_digest

_TOKENIZER_FILES = ("*token*.json", "vocab.*", "merges.txt", "*.model", "*.codes", "knowledge.json")
_ABOUT_THE_OLD_CHECKPOINT = (
    "model_type",
    "architectures",
    "auto_map",
    "custom_pipelines",
    "dtype",
    "torch_dtype",
    "knowfuse_task",
)


def model_folder(name: str, *patterns: str) -> Path:
    """The folder itself or, for `owner/name@revision`, one in the cache that has its config and these files.

    transformers can download too, but it takes a file that the Hub failed to send for one that does not exist.
    """
    if Path(name).exists():
        return Path(name)
    repo, _, revision = name.partition("@")
    below = [] if any("/" in pattern for pattern in patterns) else ["*/*"]
    return snapshot(repo, "model", revision or None, ["config.json", *patterns], below)


def load_model(model_class: Any, name: str, **settings: Any) -> tuple[Any, dict[str, Any]]:
    """The model, and which of its weights were missing."""
    if not any((folder := model_folder(name, "model*.safetensors*")).glob("model*.safetensors")):
        folder = model_folder(name, "pytorch_model*.bin*")
    with loading(name):
        return model_class.from_pretrained(str(folder), trust_remote_code=False, output_loading_info=True, **settings)


def hub_commit(name: str) -> str | None:
    """None for a folder."""
    return None if Path(name).exists() else model_folder(name).name


def model_digest(name: str) -> str:
    """A Hub model's commit, or a digest of a folder's files but its card."""
    read_config(name)
    if commit := hub_commit(name):
        return commit
    files = (file for file in sorted(Path(name).iterdir()) if file.is_file() and file.name != "README.md")
    return hashlib.sha256(" ".join(f"{file.name} {file_digest(file)}" for file in files).encode()).hexdigest()


def load_tokenizer(name: str) -> Any:
    folder = model_folder(name, *_TOKENIZER_FILES)
    try:
        with loading(name):
            tokenizer = AutoTokenizer.from_pretrained(str(folder), trust_remote_code=False)
    except (TypeError, ImportError) as error:  # How transformers 4 reports a missing vocabulary.
        raise InputError(f"{name}: its tokenizer cannot be loaded; are the tokenizer's files there?") from error
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"{name}: its tokenizer has no vocabulary; are the tokenizer's files there?")
    return tokenizer


def read_config(name: str) -> dict[str, Any]:
    folder = model_folder(name)
    with loading(name):
        stored, _ = PretrainedConfig.get_config_dict(str(folder))
    if not stored:
        raise InputError(f"{name}: not a model: it has no config.json")
    check_format(name, "checkpoint", stored.get("knowfuse_format_version"))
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
        raise InputError(f"{name}: the model cannot be loaded: {str(error).strip().splitlines()[0]}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
