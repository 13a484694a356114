"""From a model's folder to one commit on the Hub. The folder itself is only read."""

from __future__ import annotations

import hashlib
import inspect
import logging
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .. import modeling, tokenization
from ..errors import InputError
from ..training.output import STATIC_FILES, VECTORS_REPORT, file_digest
from ..training.sentence_modules import SENTENCE_FILES
from .contents import is_model_file, left_out, may_hold_text
from .options import PublishOptions
from .privacy import check_for_leaks, is_about_the_run, scrub
from .repository import Existing, Repository
from .saved import CARD_FILE, SENTENCE_TAG
from .snippet import Address

logger = logging.getLogger(__name__)

TAG_LENGTH = 10
MIND_THE_LICENCE = "Publish only what the knowledge's licence allows. UMLS content may not be redistributed."
CARRIES_UMLS = "UMLS content may not be redistributed, and this model carries it as text"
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


class Upload:
    """A copy of the model's files as they will be on the Hub. Each kind of model has its subclass.

    `text_held` has each file that holds the user's knowledge as text, and what that is.
    """

    text_held: list[tuple[str, str]]

    def __init__(
        self, folder: Path, repository: Repository, options: PublishOptions, copy: Path, dry_run: bool
    ) -> None:
        self.folder, self.repository, self.options, self.copy, self.dry_run = folder, repository, options, copy, dry_run
        self.license = {"license": options.license} if options.license else {}
        names = self.choose_files()
        self.existing = Existing() if dry_run else repository.look_up()
        try:
            self._copy(names)
            names = sorted([*names, *self.prepare()])
            card = self.card(Address(repository.id, "TAG"))
            contents = " ".join([card, *(f"{name} {file_digest(copy / name)}" for name in names)])
            tag = f"v-{hashlib.sha256(contents.encode()).hexdigest()[:TAG_LENGTH]}"
            (copy / CARD_FILE).write_text(self.card(Address(repository.id, tag)), encoding="utf-8")
        except OSError as error:
            raise InputError(f"{folder}: cannot be copied for publishing: {error}") from error
        files = {name: (copy / name).stat().st_size for name in (CARD_FILE, *names)}
        check_for_leaks(copy, files, folder, repository.token)
        self.publication = Publication(repository.id, repository.visibility, tag, files, left_out(folder, files))

    def choose_files(self) -> list[str]:
        """Also sets `text_held`, and refuses what must not go up."""
        raise NotImplementedError

    def prepare(self) -> list[str]:
        """Returns the names of the files that it adds to the copy."""
        return []

    def card(self, address: Address) -> str:
        raise NotImplementedError

    def check(self) -> None:
        """Raises `InputError` unless the copy works without knowfuse."""
        raise NotImplementedError

    def finish(self) -> Publication:
        publication = self.publication
        for notice in self.notices():
            logger.warning(notice)
        if not self.dry_run:
            self.repository.check_card((self.copy / CARD_FILE).read_text(encoding="utf-8"))
        self.check()
        logger.info("It loads without knowfuse, and gives the same outputs.")
        if not self.dry_run:
            files = {name: self.copy / name for name in publication.files}
            commit = self.repository.commit(files, self._is_replaced, self.options.commit_message, publication.revision)
            publication.url, publication.commit = commit.commit_url.rpartition("/commit/")[0], commit.oid
        return publication

    def notices(self) -> Iterator[str]:
        audience = "Everyone" if self.options.public else "Those with access to the private repository"
        for file, what in self.text_held:
            yield f"{file} holds, as text, {what}. {audience} will be able to read that."
        if self.text_held:
            yield MIND_THE_LICENCE
        if any(may_hold_text(name) and name not in self.publication.files for name in self.existing.files):
            yield "Its earlier commits and tags keep their text. To take that off the Hub, delete the repository."
        if CARD_FILE in self.existing.files:
            yield "The folder's card replaces the repository's, of which only the licence is kept."

    def _copy(self, names: list[str]) -> None:
        for name in names:
            (self.copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.folder / name, self.copy / name)
            if is_about_the_run(name):
                scrub(self.copy / name)

    def _is_replaced(self, name: str) -> bool:
        """The files of sentence-transformers are the user's own, unless we published them."""
        if SENTENCE_FILES.fullmatch(name) and SENTENCE_TAG in self.existing.tags:
            return True
        if name in STATIC_FILES and VECTORS_REPORT in self.existing.files:
            return True
        return (is_model_file(name) and not name.startswith("LICEN")) or name in _OUR_CODE
