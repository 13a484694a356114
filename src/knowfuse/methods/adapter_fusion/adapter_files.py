"""A checkpoint's `adapters/` folder. Each adapter is saved there as it is finished."""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Any

from safetensors.torch import save_file

from ...training.loading import model_folder
from ...training.output import whole_folder, write_json
from .adapterhub import read_adapter, save_adapter, slug

ADAPTERS_FOLDER = "adapters"
RECORD_FILE, TAILS_FILE, TAIL_WEIGHTS = "training.json", "tails.json", "tails.safetensors"


def restore_group(output_dir: str, encoder: Any, group: str) -> dict[str, Any] | None:
    """Load a finished group's adapter, and return its record."""
    if not (folder := Path(output_dir, ADAPTERS_FOLDER, slug(group))).is_dir():
        return None
    encoder.adapters_of(group).load_state_dict(read_adapter(folder, encoder.config)[1])
    return json.loads((folder / RECORD_FILE).read_bytes())


def save_group(output_dir: str, predictor: Any, record: dict[str, Any], tails: dict[str, Any], backbone: str) -> None:
    with whole_folder(Path(output_dir, ADAPTERS_FOLDER, slug(record["name"]))) as partial:
        save_adapter(predictor.encoder, record["name"], partial, backbone)
        save_file({key: each.cpu() for key, each in predictor.classifier.state_dict().items()}, partial / TAIL_WEIGHTS)
        write_json(partial / TAILS_FILE, tails)
        write_json(partial / RECORD_FILE, record)


def carry_over(checkpoint: str, groups: list[str], output_dir: Path) -> None:
    """Copy the files of the groups that the backbone already had, so that they can still be asked."""
    for group, folder in group_folders(checkpoint, groups).items():
        shutil.copytree(
            folder, output_dir / ADAPTERS_FOLDER / slug(group), copy_function=shutil.copyfile, dirs_exist_ok=True
        )


def group_folders(checkpoint: str, groups: list[str]) -> dict[str, Path]:
    """Those of the groups that the checkpoint has files for."""
    adapters = model_folder(checkpoint, f"{ADAPTERS_FOLDER}/*") / ADAPTERS_FOLDER if groups else Path()
    return {group: adapters / slug(group) for group in groups if (adapters / slug(group)).is_dir()}
