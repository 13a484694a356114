"""The folder that a command writes."""

from __future__ import annotations

import hashlib
import json
import tempfile
from pathlib import Path
from typing import IO, Any

from ..errors import InputError

REPORT_FILE, RESULTS_FILE, COMPARISON_FILE = "infusion_report.json", "eval_results.json", "comparison.json"
_BLOCK = 1 << 20


def scratch_file(output_dir: str | Path) -> IO[bytes]:
    """A file that goes when the process does, on the disk where the output will be. Creates no folder."""
    return tempfile.TemporaryFile(dir=_nearest_folder(Path(output_dir)))


def scratch_folder(output_dir: str | Path) -> tempfile.TemporaryDirectory[str]:
    """Hidden, and on that disk too."""
    return tempfile.TemporaryDirectory(prefix=".", dir=_nearest_folder(Path(output_dir)))


def _nearest_folder(folder: Path) -> Path:
    return next(each for each in (folder, *folder.absolute().parents) if each.exists())


def check_output_dir(path: str | Path, resume_from: str | None = None) -> None:
    """Refuse a folder that holds other work or cannot be written, before any time is spent. Creates nothing."""
    folder = Path(path)
    try:
        scratch_file(folder).close()
    except OSError as error:
        raise InputError(f"{path}: cannot write a folder here: {error.strerror}") from error
    if resume_from and not Path(resume_from, "trainer_state.json").is_file():
        raise InputError(f"--resume_from_checkpoint: {resume_from} is not an intermediate checkpoint")
    held = sorted(entry.name for entry in folder.glob("[!.]*"))
    if resume_from and Path(resume_from).resolve().parent == folder.resolve():
        held = [name for name in held if not name.startswith("checkpoint-") and name != "runs"]
    if held:
        what = "a finished infusion" if REPORT_FILE in held else held[0]
        raise InputError(f"{path}: the folder already holds other work ({what}); choose a new or empty one")


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file:
            while block := file.read(_BLOCK):
                digest.update(block)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    return digest.hexdigest()


def write_json(path: Path, value: Any) -> None:
    """Whole or not at all, since the presence of such a file says that a step is done."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(json.dumps(value, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")
    partial.replace(path)
