"""Publishing a checkpoint, or static vectors."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers
from transformers.dynamic_module_utils import custom_object_save

from ..errors import InputError
from ..training.checkpoints import load_whole
from ..training.output import VECTORS_REPORT
from .card import Card
from .compared import read_comparison
from .contents import CARRIED, TABLES_FILE, model_files, text_held
from .options import PublishOptions
from .outputs import outputs_of
from .repository import Repository
from .saved import Saved
from .snippet import Address
from .static import StaticUpload
from .stranger import check_as_stranger
from .upload import CARRIES_UMLS, Publication, Upload


def publish(
    folder: str | Path, repo_id: str, *, dry_run: bool = False, token: str | None = None, **options: Any
) -> Publication:
    """Check that the model loads without knowfuse, and upload it. `options` are the fields of `PublishOptions`.

    Example:
        >>> publish("out", "user/name").url
        'https://huggingface.co/user/name'
    """
    with staged(folder, repo_id, PublishOptions(**options), dry_run, token) as upload:
        return upload.finish()


@contextmanager
def staged(
    folder: str | Path, repo_id: str, options: PublishOptions, dry_run: bool, token: str | None = None
) -> Iterator[Upload]:
    if (path := Path(folder).expanduser()).is_file():
        raise InputError(
            f"{folder}: is a file, and a model is a folder. `knowfuse vectors convert` makes one from a file of vectors"
        )
    kind = StaticUpload if (path / VECTORS_REPORT).is_file() else CheckpointUpload
    again = f"The model is safe in {folder}. Once that is settled, `knowfuse publish` completes it"
    repository = Repository(repo_id, options.public, token, again)
    with tempfile.TemporaryDirectory() as scratch:
        yield kind(path, repository, options, Path(scratch, "checkpoint"), dry_run)


class CheckpointUpload(Upload):
    def choose_files(self) -> list[str]:
        self.saved = saved = Saved(self.folder)
        options = self.options
        if not (saved.infusions or saved.results):
            raise InputError(
                f"{self.folder}: does not say what went into it; infuse it with this knowfuse, or use `hf upload`"
            )
        self.compared = read_comparison(Path(options.comparison).expanduser(), saved) if options.comparison else None
        names = model_files(saved.folder, options.without_text or saved.has_umls)
        if not any(name.startswith("model") for name in names):
            raise InputError(f"{saved.folder}: has no model.safetensors, and weights in a pickle are never published")
        self.text_held = list(text_held(saved, names))
        carries_all = (TABLES_FILE, CARRIED) in self.text_held
        if saved.has_umls and carries_all:
            raise InputError(f"{self.folder}: {CARRIES_UMLS}")
        if options.without_text and self.text_held:
            file, what = self.text_held[0]
            other_way = "" if saved.task or carries_all else "; `knowfuse export` writes a model without it"
            raise InputError(f"--without_text: this model needs {file}, which holds {what}{other_way}")
        return names

    def prepare(self) -> list[str]:
        model, tokenizer = load_whole(getattr(transformers, self.saved.auto_class), str(self.folder))
        self.expected = outputs_of(model, tokenizer)
        # The installed code and not the folder's, so that no one else's is run or passed on.
        for each in (model, model.config, tokenizer):
            if type(each).__module__.startswith("knowfuse."):
                custom_object_save(each, self.copy)
        return [file.name for file in self.copy.glob("*.py")]

    def card(self, address: Address) -> str:
        licenses = self.license, self.options.knowledge_license, self.existing.license
        return Card(self.saved, address, self.text_held, self.compared, *licenses).merged()

    def check(self) -> None:
        check_as_stranger(self.copy, self.saved.auto_class, self.expected, str(self.folder))

    def notices(self) -> Iterator[str]:
        yield from super().notices()
        if self.saved.has_umls:
            yield "UMLS content may not be redistributed, so its names stay here. Check your licence for the weights."
        code = (name for name in self.publication.files if name.endswith(".py"))
        if differing := [name for name in code if not _is_same(self.copy / name, self.folder / name)]:
            yield f"The folder's code differs from the installed knowfuse's, which goes up: {', '.join(differing)}."


def _is_same(file: Path, other: Path) -> bool:
    return other.is_file() and file.read_bytes() == other.read_bytes()
