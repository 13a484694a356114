"""Adapters and their fusion in the files of the `adapters` library, which is not needed to read or write them."""

from __future__ import annotations

import json
import pickle
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from ...errors import InputError
from ...training.output import write_json

ADAPTER_CONFIG, ADAPTER_WEIGHTS, ADAPTER_PICKLE = "adapter_config.json", "adapter.safetensors", "pytorch_adapter.bin"
_VERSION = "adapters.1.3.0"
# The settings that decide what an adapter computes, as Pfeiffer's have them.
_PFEIFFER = {
    "mh_adapter": False,
    "output_adapter": True,
    "non_linearity": "relu",
    "original_ln_before": True,
    "original_ln_after": True,
    "residual_before_ln": True,
    "adapter_residual_before_ln": False,
    "ln_before": False,
    "ln_after": False,
    "is_parallel": False,
    "scaling": 1.0,
    "use_gating": False,
    "inv_adapter": None,
    "leave_out": [],
    "phm_layer": False,
}
_FUSION = {
    **dict.fromkeys(("key", "query", "value", "value_before_softmax", "value_initialized", "regularization"), True),
    **dict.fromkeys(("query_before_ln", "residual_before", "temperature"), False),
    "dropout_prob": None,
}
# Unnamed, its folder would be called after all its adapters, which is soon too long. No slug has a hyphen.
_FUSION_NAME = "fusion-layer"
_THEIR_NAMES = {"down": "adapter_down.0", "up": "adapter_up"}


def slug(name: str) -> str:
    """A group's name as a folder's, and as a module's in `adapters`, where a dot or a comma would split it."""
    words = re.sub(r"\W+", "_", name.lower())[:60].strip("_")
    return f"{words}_group" if not words or hasattr(torch.nn.ModuleDict(), words) else words


def free_name(name: str, taken: Iterable[str]) -> str:
    """`name`, numbered if another has its slug."""
    slugs, candidate, number = set(map(slug, taken)), name, 1
    while slug(candidate) in slugs:
        number += 1
        candidate = f"{name[:50]} ({number})"
    return candidate


def save_adapter(encoder: Any, group: str, folder: Path, backbone: str = "") -> None:
    adapters = encoder.adapters_of(group)
    size, hidden_size = adapters[0].down.weight.shape
    # The library rounds the quotient down.
    reduction = hidden_size // size if hidden_size % size == 0 else hidden_size / (size + 0.5)
    folder.mkdir(parents=True, exist_ok=True)
    _save({_their_key(key, slug(group)): each for key, each in adapters.state_dict().items()}, folder / ADAPTER_WEIGHTS)
    about = _about(slug(group), encoder, backbone)
    # The folder may be passed on alone, and must still say under which licence.
    about["knowfuse_infusions"] = getattr(encoder.config, "knowfuse_infusions", [])
    write_json(folder / ADAPTER_CONFIG, {**about, "config": {**_PFEIFFER, "reduction_factor": reduction}})


def save_setup(encoder: Any, folder: Path) -> None:
    """All adapters and their fusion, as `save_adapter_setup` writes them."""
    names = list(map(slug, encoder.config.group_names))
    for group in encoder.config.group_names:
        save_adapter(encoder, group, folder / slug(group))
    setup: dict[str, Any] = {"type": "Stack", "children": [{"type": "single", "children": [name]} for name in names]}
    if len(names) > 1:
        setup |= {"type": "Fuse", "kwargs": {"name": _FUSION_NAME}}
        _save_fusion(encoder, names, folder / _FUSION_NAME)
    write_json(folder / "adapter_setup.json", {"adapter_setup": setup, "head_setup": None, "version": _VERSION})


def read_adapter(folder: Path, config: Any) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
    """What a saved adapter says about itself, and its weights as `adapters_of` has them."""
    try:
        about = json.loads((folder / ADAPTER_CONFIG).read_bytes())
        name, settings = about["name"], dict(about["config"])
        if (folder / ADAPTER_WEIGHTS).exists():
            stored = load_file(folder / ADAPTER_WEIGHTS)
        else:
            # The library's default format. This way of loading reads tensors and runs no code.
            stored = torch.load(folder / ADAPTER_PICKLE, map_location="cpu", weights_only=True)
    except (
        OSError,
        ValueError,
        KeyError,
        TypeError,
        RuntimeError,
        EOFError,
        SafetensorError,
        pickle.UnpicklingError,
    ) as error:
        raise InputError(f"{folder}: not a folder that `save_adapter` wrote: {str(error).splitlines()[:1]}") from error
    if settings.get("architecture") not in (None, "bottleneck"):
        raise InputError(f"{folder}: only Pfeiffer adapters (seq_bn) can join, and this is {settings['architecture']}")
    for key, expected in _PFEIFFER.items():
        if settings.get(key, expected) != expected:
            raise InputError(f"{folder}: only Pfeiffer adapters (seq_bn) can join, and this has {key}={settings[key]}")
    stored = {key.removeprefix("bert."): weight for key, weight in stored.items()}
    keys = [
        f"{layer}.{part}.{kind}"
        for layer in range(config.num_hidden_layers)
        for part in _THEIR_NAMES
        for kind in ("weight", "bias")
    ]
    if about.get("model_type") != "bert" or stored.keys() != {_their_key(key, name) for key in keys}:
        raise InputError(f"{folder}: not an adapter for a BERT with {config.num_hidden_layers} layers")
    weights = {key: stored[_their_key(key, name)] for key in keys}
    shapes = {tuple(weight.shape) for key, weight in weights.items() if key.endswith("down.weight")}
    if shapes != {(len(weights["0.down.weight"]), config.hidden_size)}:
        raise InputError(f"{folder}: expected one width in all layers and a backbone of {config.hidden_size}: {shapes}")
    return about, weights


def _save_fusion(encoder: Any, names: list[str], folder: Path) -> None:
    # Without the prefix, the library leaves the fusion of a model with a head as it started.
    weights = {
        f"bert.encoder.layer.{layer}.output.adapter_fusion_layer.{_FUSION_NAME}.{key}": weight
        for layer, output in enumerate(encoder.outputs)
        for key, weight in output.fusion.state_dict().items()
    }
    folder.mkdir()
    _save(weights, folder / "model_adapter_fusion.safetensors")
    about = _about(_FUSION_NAME, encoder)
    write_json(folder / "adapter_fusion_config.json", {**about, "adapter_names": names, "config": _FUSION})


def _their_key(key: str, name: str) -> str:
    layer, part, kind = key.split(".")
    return f"encoder.layer.{layer}.output.adapters.{name}.{_THEIR_NAMES[part]}.{kind}"


def _about(name: str, encoder: Any, backbone: str = "") -> dict[str, Any]:
    return {
        "name": name,
        "model_type": "bert",
        "model_class": "BertModel",
        "model_name": backbone,
        "hidden_size": encoder.config.hidden_size,
        "version": _VERSION,
    }


def _save(weights: dict[str, torch.Tensor], path: Path) -> None:
    save_file({key: weight.cpu().contiguous() for key, weight in weights.items()}, path)
