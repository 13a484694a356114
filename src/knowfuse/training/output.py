"""The folder that a command writes."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from .locking import LOCK_FILE, locked

REPORT_FILE, RESULTS_FILE, COMPARISON_FILE = "infusion_report.json", "eval_results.json", "comparison.json"
VECTORS_REPORT, MODULES_FILE = "vectors_report.json", "modules.json"
PROMPTS_FILE = "config_sentence_transformers.json"
# A static model of sentence-transformers.
STATIC_FILES = (MODULES_FILE, PROMPTS_FILE, "model.safetensors", "tokenizer.json", VECTORS_REPORT)
_BLOCK = 1 << 20
_SCRATCH = ".scratch-"


def scratch_file(output_dir: str | Path) -> IO[bytes]:
    """A file that goes when the process does, on the disk where the output will be. Creates no folder."""
    # On Windows it has a name while it is open, and must not pass for other work.
    return tempfile.TemporaryFile(prefix=_SCRATCH, dir=_nearest_folder(Path(output_dir)))


def scratch_folder(output_dir: str | Path) -> tempfile.TemporaryDirectory[str]:
    """Hidden, and on that disk too."""
    return tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=_nearest_folder(Path(output_dir)))


def _nearest_folder(folder: Path) -> Path:
    """No scratch folder, which Windows could not delete with an open file in it."""
    around = (folder, *folder.absolute().parents)
    return next(each for each in around if each.exists() and not each.name.startswith(_SCRATCH))


def check_output_dir(path: str | Path) -> None:
    """Refuse a folder that holds other work or cannot be written, before any time is spent. Creates nothing."""
    folder = Path(path)
    try:
        scratch_file(folder).close()
    except OSError as error:
        raise InputError(f"{path}: cannot write a folder here: {error.strerror}") from error
    if held := sorted(entry.name for entry in folder.glob("[!.]*")):
        if "unfinished" not in held and {REPORT_FILE, RESULTS_FILE} & set(held):
            raise InputError(
                f"{path}: a run has already finished there. `knowfuse publish` uploads its model; for another run, "
                "choose a new or empty folder"
            )
        raise InputError(f"{path}: the folder already holds other work ({held[0]}); choose a new or empty one")


@contextmanager
def new_folder(path: str | Path) -> Iterator[None]:
    """For all the time that a command works towards this folder. Refuses one that has, or is getting, other work."""
    check_output_dir(path)
    with locked(Path(path, LOCK_FILE), path):
        # Another may have finished in between.
        check_output_dir(path)
        yield


@contextmanager
def new_files(path: Path, *beside: Path) -> Iterator[None]:
    """The same for a file, and for those that go with it."""
    _check_new_files(path, *beside)
    with locked(path.with_name(f".{path.name}{LOCK_FILE}"), path):
        _check_new_files(path, *beside)
        yield


def _check_new_files(*paths: Path) -> None:
    for path in paths:
        if path.exists():
            raise InputError(f"{path}: exists already; choose another output, or delete it")
        try:
            scratch_file(path.parent).close()
        except OSError as error:
            raise InputError(f"{path}: cannot write a file here: {error.strerror}") from error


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
    with whole_file(path) as partial:
        partial.write_text(json.dumps(value, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Write to the path that this gives. It takes `path`'s place once it is all on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        _settle(partial).replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Write to the folder that this gives. It gets `path`'s name once it is all on the disk."""
    with _hidden_folder(path.with_name(f".{path.name}.partial")) as partial:
        yield partial
        for file in partial.iterdir():
            _settle(file)
        partial.rename(path)


@contextmanager
def whole_model(output_dir: str | Path, last: str = "config.json") -> Iterator[Path]:
    """For a folder that has other files too. The file `last` moves in last, so no half of a model can be loaded."""
    draft = Path(output_dir, ".partial")
    # `save_model` takes any folder, and two that shared a draft would leave a mix of both.
    with locked(draft.with_name(f"{draft.name}{LOCK_FILE}"), output_dir), _hidden_folder(draft) as partial:
        yield partial
        for file in sorted(filter(Path.is_file, partial.rglob("*")), key=(partial / last).__eq__):
            (target := Path(output_dir, file.relative_to(partial))).parent.mkdir(parents=True, exist_ok=True)
            _settle(file).replace(target)


@contextmanager
def _hidden_folder(folder: Path) -> Iterator[Path]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _settle(file: Path) -> Path:
    """Without the flush, a machine that loses power may keep a file's new name and not its content."""
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())
    if file.suffix == ".safetensors":
        # The library makes files that only their owner can read.
        file.chmod(file.parent.stat().st_mode & 0o666)
    return file
