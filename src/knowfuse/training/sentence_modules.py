"""What makes an encoder a sentence-transformers model: its later modules, its prompts and its maximum length.

They pass from a model to every model that is made from it. Only files are read, so that library is not needed.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

import torch
from safetensors.torch import save

from ..errors import InputError
from .loading import loading, model_folder
from .output import MODULES_FILE, PROMPTS_FILE

ENCODER_FILE = "sentence_bert_config.json"
# Early versions named that file after the encoder's family.
_ANY_ENCODER_FILE = "sentence_*_config.json"
_SETTINGS, _WEIGHTS, _PICKLE = "*config.json", "model.safetensors", "pytorch_model.bin"
# All that `SentenceModules.write` writes.
SENTENCE_FILES = re.compile(
    "|".join(
        [
            *map(re.escape, (MODULES_FILE, PROMPTS_FILE, ENCODER_FILE)),
            r"\d+_\w+/([^/]+/)*([^/]*config\.json|model\.safetensors)",
        ]
    )
)
# Before `pooling_mode`, each mode had a flag. Their vectors are joined in this order.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_WAY_OUT = f"To do without its sentence-transformers modules, give a copy of its folder that has no {MODULES_FILE}"


@dataclass(frozen=True)
class Embedding:
    """How a model says that it is to be used as an embedder.

    Args:
        pooling: The modes whose vectors are joined, such as `("mean",)` or `("cls",)`.
        pools_prompt: Whether a prompt's tokens are pooled too.
        default_prompt, query_prompt, document_prompt: What goes before a text. Empty if nothing does.
        max_length: In tokens. None if the tokenizer's holds.
    """

    pooling: tuple[str, ...]
    pools_prompt: bool
    default_prompt: str
    query_prompt: str
    document_prompt: str
    max_length: int | None


@dataclass(frozen=True)
class SentenceModules:
    """`files` has each file's content by its path in a checkpoint, and is empty for a plain encoder."""

    files: Mapping[str, bytes] = field(default_factory=dict)

    @classmethod
    def of(cls, name_or_path: str | Path) -> SentenceModules:
        """From a folder or a Hub id. Raises `InputError` for modules that a checkpoint could not keep."""
        name = str(name_or_path)
        folder = model_folder(name, MODULES_FILE, PROMPTS_FILE, _ANY_ENCODER_FILE)
        if not (folder / MODULES_FILE).exists():
            return cls()
        encoder, *later = _listed_modules(name, folder)
        files = {PROMPTS_FILE: folder / PROMPTS_FILE, ENCODER_FILE: folder / ENCODER_FILE}
        if not files[ENCODER_FILE].exists():
            files[ENCODER_FILE] = min(folder.glob(_ANY_ENCODER_FILE), default=files[ENCODER_FILE])
        with loading(name):
            contents = {path: _settings_in(file) for path, file in files.items() if file.exists()}
            for at, module in enumerate(later, 1):
                # Named as the library names it, which is how publishing knows a module's files.
                path = f"{at}_{_class_of(module)}"
                contents |= {f"{path}/{file}": content for file, content in _module_files(name, module).items()}
                module["path"] = path
        return cls({**contents, MODULES_FILE: json.dumps([encoder, *later], indent=2).encode()})

    def write(self, folder: Path) -> None:
        for path, content in self.files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)

    def embedding(self) -> Embedding | None:
        """None if no module pools."""
        modules = json.loads(self.files.get(MODULES_FILE, b"[]"))
        path = next((each["path"] for each in modules if _class_of(each) == "Pooling"), None)
        if path is None:
            return None
        pooling = self._settings(f"{path}/config.json")
        flagged = [mode for flag, mode in _POOLING_FLAGS.items() if pooling.get(flag)]
        modes = pooling.get("pooling_mode") or flagged or "mean"
        about = self._settings(PROMPTS_FILE)
        prompts = about.get("prompts") or {}
        default = prompts.get(about.get("default_prompt_name")) or ""
        return Embedding(
            pooling=(modes,) if isinstance(modes, str) else tuple(modes),
            pools_prompt=pooling.get("include_prompt", True),
            default_prompt=default,
            query_prompt=prompts.get("query") or default,
            document_prompt=prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or default,
            max_length=self._settings(ENCODER_FILE).get("max_seq_length"),
        )

    def _settings(self, path: str) -> dict[str, Any]:
        return json.loads(self.files.get(path, b"{}"))


def _listed_modules(name: str, folder: Path) -> list[dict[str, Any]]:
    try:
        modules = json.loads((folder / MODULES_FILE).read_bytes())
        foreign = [each["type"] for each in modules if not re.fullmatch(r"sentence_transformers(\.\w+)+", each["type"])]
        # Windows' rules know both kinds of slash, and drives.
        paths = [PureWindowsPath(each["path"]) for each in modules]
        is_first = _class_of(modules[0]).endswith("Transformer") and not paths[0].parts
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{name}: its {MODULES_FILE} is damaged. {_WAY_OUT}") from error
    if foreign:
        raise InputError(f"{name}: its module {foreign[0]} is other code, which no checkpoint carries. {_WAY_OUT}")
    if not is_first:
        raise InputError(f"{name}: its first module is not the encoder beside its config.json. {_WAY_OUT}")
    if any(not path.parts or path.anchor or ".." in path.parts for path in paths[1:]):
        raise InputError(f"{name}: its {MODULES_FILE} names a module that is in no folder of the model. {_WAY_OUT}")
    return modules


def _module_files(name: str, module: Mapping[str, Any]) -> dict[str, bytes]:
    """Its settings and weights, and those of any modules within it. A pickle is fetched only for want of better."""
    path = module["path"]
    folder = model_folder(name, f"{path}/{_SETTINGS}", f"{path}/*{_WEIGHTS}") / path
    if not (folder / _WEIGHTS).exists():
        folder = model_folder(name, f"{path}/*{_PICKLE}") / path
    files = {file.with_name(_WEIGHTS): _as_safetensors(file) for file in folder.rglob(_PICKLE) if _is_only_copy(file)}
    files |= {file: file.read_bytes() for file in folder.rglob(_WEIGHTS)}
    files |= {file: _settings_in(file) for file in folder.rglob(_SETTINGS) if not file.name.startswith(".")}
    needed = {"Pooling": ["config.json"], "Dense": ["config.json", _WEIGHTS]}.get(_class_of(module), [])
    if lacking := [file for file in needed if folder / file not in files]:
        raise InputError(f"{name}: its module {path} lacks {lacking[0]}. {_WAY_OUT}")
    return {file.relative_to(folder).as_posix(): content for file, content in files.items()}


def _is_only_copy(pickle: Path) -> bool:
    return not pickle.with_name(_WEIGHTS).exists()


def _as_safetensors(pickle: Path) -> bytes:
    # This way of loading reads tensors and runs no code.
    weights = torch.load(pickle, map_location="cpu", weights_only=True)
    return save({key: weight.clone().contiguous() for key, weight in weights.items()}, {"format": "pt"})


def _settings_in(file: Path) -> bytes:
    """Checked now, so that a damaged one costs no training."""
    content = file.read_bytes()
    try:
        json.loads(content).keys()
    except (ValueError, AttributeError) as error:
        raise ValueError(f"{file.name} of its sentence-transformers modules is damaged") from error
    return content


def _class_of(module: Mapping[str, Any]) -> str:
    return module["type"].rpartition(".")[2]
