"""From a checkpoint's folder to one commit on the Hub. The folder itself is only read."""

from __future__ import annotations

import hashlib
import inspect
import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import transformers
from transformers.dynamic_module_utils import custom_object_save

from .. import modeling, tokenization
from ..errors import InputError
from ..training.checkpoints import load_whole
from ..training.output import file_digest
from .card import Card
from .compared import read_comparison
from .contents import is_model_file, left_out, may_hold_text, model_files, text_held
from .options import PublishOptions
from .outputs import outputs_of
from .privacy import check_for_leaks, is_about_the_run, scrub
from .repository import Existing, Repository
from .saved import CARD_FILE, Saved
from .snippet import Address
from .stranger import check_as_stranger

logger = logging.getLogger(__name__)

TAG_LENGTH = 10
MIND_THE_LICENCE = "Publish only what the knowledge's licence allows. UMLS content may not be redistributed."
_OUR_CODE = {file.name for each in (modeling, tokenization) for file in Path(inspect.getfile(each)).parent.glob("*.py")}


@dataclass
class Publication:
    """`files` has each file's size, and `left_out` each one's reason. After a dry run, `url` and `commit` are None.

    `revision` is the tag that the card's snippet pins. It is a digest of the files.
    """

    repo_id: str
    visibility: str
    revision: str
    files: dict[str, int]
    left_out: dict[str, str]
    url: str | None = None
    commit: str | None = None

    @property
    def outcome(self) -> str:
        if self.url:
            return f"Published {self.url} ({self.visibility}): commit {self.commit}, tag {self.revision}"
        return (
            f"Nothing was uploaded. Without --dry_run this goes to {self.repo_id}, if that is new or {self.visibility}."
        )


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
    saved = Saved(folder)
    if not (saved.infusions or saved.results):
        raise InputError(f"{folder}: does not say what went into it; infuse it with this knowfuse, or use `hf upload`")
    again = f"The model is safe in {folder}. Once that is settled, `knowfuse publish` completes it"
    repository = Repository(repo_id, options.public, token, again)
    with tempfile.TemporaryDirectory() as scratch:
        yield Upload(saved, repository, options, Path(scratch, "checkpoint"), dry_run)


class Upload:
    """A copy of the model's files as they will be on the Hub."""

    def __init__(
        self, saved: Saved, repository: Repository, options: PublishOptions, copy: Path, dry_run: bool
    ) -> None:
        self.saved, self.repository, self.options, self.copy, self.dry_run = saved, repository, options, copy, dry_run
        compared = read_comparison(Path(options.comparison).expanduser(), saved) if options.comparison else None
        names = model_files(saved.folder, options.without_text or saved.has_umls)
        if not any(name.startswith("model") for name in names):
            raise InputError(f"{saved.folder}: has no model.safetensors, and weights in a pickle are never published")
        self.text_held = list(text_held(saved, names))
        if options.without_text and self.text_held:
            file, what = self.text_held[0]
            other_way = "" if saved.task else "; `knowfuse export` writes a model without it"
            raise InputError(f"--without_text: this model needs {file}, which holds {what}{other_way}")
        self.existing = Existing() if dry_run else repository.look_up()
        model, tokenizer = load_whole(getattr(transformers, saved.auto_class), str(saved.folder))
        self.expected = outputs_of(model, tokenizer)
        try:
            self._copy(names)
            # The installed code and not the folder's, so that no one else's is run or passed on.
            for each in (model, model.config, tokenizer):
                if type(each).__module__.startswith("knowfuse."):
                    custom_object_save(each, copy)
            names = sorted([*names, *(file.name for file in copy.glob("*.py"))])
            license = {"license": options.license} if options.license else {}
            address = Address(repository.id, "TAG")
            card = Card(
                saved, address, self.text_held, compared, license, options.knowledge_license, self.existing.license
            )
            contents = " ".join([card.merged(), *(f"{name} {file_digest(copy / name)}" for name in names)])
            tag = f"v-{hashlib.sha256(contents.encode()).hexdigest()[:TAG_LENGTH]}"
            (copy / CARD_FILE).write_text(replace(card, address=Address(repository.id, tag)).merged(), encoding="utf-8")
        except OSError as error:
            raise InputError(f"{saved.folder}: cannot be copied for publishing: {error}") from error
        files = {name: (copy / name).stat().st_size for name in (CARD_FILE, *names)}
        check_for_leaks(copy, files, saved.folder, repository.token)
        self.publication = Publication(repository.id, repository.visibility, tag, files, left_out(saved.folder, files))

    def finish(self) -> Publication:
        publication, saved = self.publication, self.saved
        for notice in self._notices():
            logger.warning(notice)
        check_as_stranger(self.copy, saved.auto_class, self.expected, str(saved.folder))
        logger.info("It loads without knowfuse, and gives the same outputs.")
        if not self.dry_run:
            files = {name: self.copy / name for name in publication.files}
            commit = self.repository.commit(files, _is_replaced, self.options.commit_message, publication.revision)
            publication.url, publication.commit = commit.commit_url.rpartition("/commit/")[0], commit.oid
        return publication

    def _copy(self, names: list[str]) -> None:
        for name in names:
            (self.copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.saved.folder / name, self.copy / name)
            if is_about_the_run(name):
                scrub(self.copy / name)

    def _notices(self) -> Iterator[str]:
        audience = "Everyone" if self.options.public else "Those with access to the private repository"
        for file, what in self.text_held:
            yield f"{file} holds, as text, {what}. {audience} will be able to read that."
        if self.text_held:
            yield MIND_THE_LICENCE
        if any(may_hold_text(name) and name not in self.publication.files for name in self.existing.files):
            yield "Its earlier commits and tags keep their text. To take that off the Hub, delete the repository."
        if CARD_FILE in self.existing.files:
            yield "The folder's card replaces the repository's, of which only the licence is kept."
        if self.saved.has_umls:
            yield "UMLS content may not be redistributed, so its names stay here. Check your licence for the weights."
        code = (name for name in self.publication.files if name.endswith(".py"))
        if differing := [name for name in code if not _is_same(self.copy / name, self.saved.folder / name)]:
            yield f"The folder's code differs from the installed knowfuse's, which goes up: {', '.join(differing)}."


def _is_same(file: Path, other: Path) -> bool:
    return other.is_file() and file.read_bytes() == other.read_bytes()


def _is_replaced(name: str) -> bool:
    return (is_model_file(name) and not name.startswith("LICEN")) or name in _OUR_CODE
