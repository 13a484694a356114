"""Reading a model's files, with errors that are the user's to fix. Code that a checkpoint carries is never run."""

from __future__ import annotations

import hashlib
import pickle
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers
from safetensors import SafetensorError
from transformers import AutoTokenizer, PretrainedConfig

from ..errors import InputError
from ..faults import is_out_of_memory
from ..hub_cache import snapshot
from ..modeling.checkpoint import refuse_new_encoder_weights
from .formats import check_format
from .output import file_digest

_WEIGHTS, _PICKLED_WEIGHTS = "model*.safetensors*", "pytorch_model*.bin*"
_TOKENIZER_FILES = ("*token*.json", "vocab.*", "merges.txt", "*.model", "*.codes", "knowledge.json")
_SENTENCE_FILES = ("modules.json", "*sentence*.json", "[0-9]*_*/config.json", f"[0-9]*_*/{_WEIGHTS}")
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
    """The model, and which of its weights were missing. Raises `InputError` unless its encoder is the stored one."""
    if not any((folder := model_folder(name, _WEIGHTS)).glob("model*.safetensors")):
        folder = model_folder(name, _PICKLED_WEIGHTS)
    with loading(name):
        model, info = model_class.from_pretrained(
            str(folder), trust_remote_code=False, output_loading_info=True, **settings
        )
        refuse_new_encoder_weights(model, info)
    if spare := sorted(key for key in info["unexpected_keys"] if "encoder.layer." in key):
        raise InputError(f"{name}: its config.json is another model's: it has no place for the weight {spare[0]}")
    return model, info


def hub_commit(name: str) -> str | None:
    """None for a folder."""
    return None if Path(name).exists() else model_folder(name).name


def model_digest(name: str) -> str:
    """A Hub model's commit, or a digest of a folder's config, weights, tokenizer and sentence-transformers modules."""
    read_config(name)
    if commit := hub_commit(name):
        return commit
    patterns = ("config.json", _WEIGHTS, _PICKLED_WEIGHTS, *_TOKENIZER_FILES, *_SENTENCE_FILES)
    files = sorted({file for pattern in patterns for file in Path(name).glob(pattern) if file.name[0] != "."})
    return hashlib.sha256(" ".join(f"{file.name} {file_digest(file)}" for file in files).encode()).hexdigest()


def load_tokenizer(name: str) -> Any:
    folder = model_folder(name, *_TOKENIZER_FILES)
    try:
        with loading(name):
            tokenizer = AutoTokenizer.from_pretrained(str(folder), trust_remote_code=False)
    except Exception as error:  # `tokenizers` reports a damaged file as a bare Exception.
        if isinstance(error, InputError) or is_out_of_memory(error):
            raise
        raise InputError(f"{name}: its tokenizer cannot be loaded; are its files there, and whole?") from error
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"{name}: its tokenizer has no vocabulary; are the tokenizer's files there?")
    if tokenizer.vocab_size > read_config(name).get("vocab_size", tokenizer.vocab_size):
        raise InputError(f"{name}: its tokenizer is another model's: it has more tokens than the model has embeddings")
    return tokenizer


def copy_tokenizer(name: str, target: Path) -> None:
    folder = model_folder(name, *_TOKENIZER_FILES)
    for file in {file for pattern in _TOKENIZER_FILES for file in folder.glob(pattern) if file.name[0] != "."}:
        shutil.copyfile(file, target / file.name)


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
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{name}: its weights are damaged, or a pickle with more than tensors, which is never run"
        ) from error
    except (OSError, ValueError, RuntimeError, EOFError, SafetensorError) as error:
        if is_out_of_memory(error):
            raise
        raise InputError(
            f"{name}: the model cannot be loaded: {(str(error).strip() or 'a file is cut off').splitlines()[0]}"
        ) from error
    finally:
        transformers.logging.set_verbosity(verbosity)
