"""`--push_to_hub`, for every trainer."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from transformers.trainer_utils import TrainOutput

from ..errors import InputError
from ..training.resuming import ResumingTrainer
from .card import write_card
from .publishing import publish
from .repository import Repository
from .saved import CONFIG_FILE
from .upload import CARRIES_UMLS, MIND_THE_LICENCE, Publication

logger = logging.getLogger(__name__)


class PublishingTrainer(ResumingTrainer):
    """Publishes as `knowfuse publish` does. The stock `Trainer` uploads its whole folder, to a public repository."""

    _to_create: Repository | None = None

    @property
    def holds_text(self) -> bool:
        """Whether what goes up will have the user's knowledge as text."""
        raise NotImplementedError

    def init_hf_repo(self, token: str | None = None, private: bool | None = None) -> None:
        """`Trainer.__init__` calls this, when not all that went into the model is noted yet. So it creates nothing."""
        if self.is_world_process_zero():
            self._to_create = Repository(self._repo_name, self.args.public, token or self.args.hub_token)
            self._to_create.look_up()

    def _create_repository(self) -> None:
        """Before training, so that a missing permission or a licence that forbids the upload costs no time."""
        if not (repository := self._to_create):
            return
        has_umls = any(each["has_umls"] for each in getattr(self.model.config, "knowfuse_infusions", ()))
        if has_umls and getattr(self.processing_class, "tables", {}).get("ids"):
            raise InputError(f"--push_to_hub: {CARRIES_UMLS}; leave the flag out")
        repository.create()
        self._to_create = None
        logger.info(f"The finished model goes to {repository.id} ({repository.visibility}).")
        if self.holds_text:
            logger.warning(f"It will hold your knowledge's names, senses or tables as text. {MIND_THE_LICENCE}")

    def train(self) -> TrainOutput:
        self._create_repository()
        return super().train()

    def create_model_card(self, **kwargs: Any) -> None:
        if self.args.should_save:
            write_card(self.args.output_dir)

    def push_to_hub(
        self,
        commit_message: str | None = None,
        blocking: bool = True,
        token: str | None = None,
        revision: None = None,
        private: bool | None = None,
        **options: Any,
    ) -> Publication | None:
        """Save the model and publish it, which always blocks. `options` are the fields of `PublishOptions`."""
        self.args.require(revision is None, "hub_revision", "left out: models go to the main branch, with a tag")
        self.save_model(_internal_call=True)
        options |= {"commit_message": commit_message} if commit_message else {}
        return self._publish(token, options if private is None else {**options, "public": not private})

    @contextmanager
    def whole_run(self) -> Iterator[None]:
        """For training and saving the model and its report. The card follows, and the upload of the finished folder."""
        self._create_repository()
        with self.workspace.held(to_the_end=True):
            yield
            if Path(self.args.output_dir, CONFIG_FILE).exists():
                self.create_model_card()
        if self.args.push_to_hub:
            self._publish(None, {})

    def _publish(self, token: str | None, options: dict[str, Any]) -> Publication | None:
        if not self.is_world_process_zero():
            return None
        settings = {"token": token or self.args.hub_token, **self.args.publish_options, **options}
        publication = publish(self.args.output_dir, self._repo_name, **settings)
        logger.info(publication.outcome)
        return publication

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        """Intermediate checkpoints stay here."""

    @property
    def _repo_name(self) -> str:
        return self.args.hub_model_id or Path(self.args.output_dir).resolve().name
