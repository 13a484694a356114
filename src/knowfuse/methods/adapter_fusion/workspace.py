"""The output folder while an infusion runs. Each adapter is saved as it is finished, so a crash costs one at most."""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Any

from safetensors.torch import save_file

from ...errors import InputError
from ...training.loading import model_folder
from ...training.output import check_output_dir, write_json
from .adapterhub import read_adapter, save_adapter, slug

ADAPTERS_FOLDER = "adapters"
UNFINISHED_FILE = "unfinished.json"
RECORD_FILE, TAILS_FILE, TAIL_WEIGHTS = "training.json", "tails.json", "tails.safetensors"


class Workspace:
    """`unfinished.json` says which job the folder belongs to, and goes when the report is written."""

    def __init__(self, output_dir: str) -> None:
        self.folder = Path(output_dir)
        self.marker = self.folder / UNFINISHED_FILE
        if not self.marker.is_file():
            check_output_dir(output_dir)

    def check_is_for(self, job: dict[str, Any]) -> None:
        """Adapters of another graph, backbone or setting must not join this job's."""
        if not self.marker.is_file() or not any(self.folder.glob(f"{ADAPTERS_FOLDER}/[!.]*")):
            return
        begun = json.loads(self.marker.read_bytes())
        for name, value in json.loads(json.dumps(job)).items():
            if begun.get(name) != value:
                what = (
                    f"another {name}"
                    if name in ("graph", "backbone", "grouping")
                    else f"{name} {begun.get(name)}, not {value}"
                )
                raise InputError(
                    f"{self.folder}: holds an unfinished run with {what}; repeat its command, or choose a new folder"
                )

    def begin(self, job: dict[str, Any]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_json(self.marker, job)

    def end(self) -> None:
        self.marker.unlink()

    def restore(self, encoder: Any, group: str) -> dict[str, Any] | None:
        """Load a finished group's adapter, and return its record."""
        folder = self._folder_of(group)
        if not folder.is_dir():
            return None
        encoder.adapters_of(group).load_state_dict(read_adapter(folder, encoder.config)[1])
        return json.loads((folder / RECORD_FILE).read_bytes())

    def save(self, predictor: Any, record: dict[str, Any], tails: dict[str, Any], backbone: str) -> None:
        folder = self._folder_of(record["name"])
        partial = folder.with_name(f".{folder.name}")
        save_adapter(predictor.encoder, record["name"], partial, backbone)
        save_file({key: each.cpu() for key, each in predictor.classifier.state_dict().items()}, partial / TAIL_WEIGHTS)
        write_json(partial / TAILS_FILE, tails)
        write_json(partial / RECORD_FILE, record)
        partial.rename(folder)

    def _folder_of(self, group: str) -> Path:
        return self.folder / ADAPTERS_FOLDER / slug(group)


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
