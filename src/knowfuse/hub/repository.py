"""The model repository that a checkpoint goes to."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_session, get_token
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status, validate_repo_id

from ..errors import InputError
from ..hub_errors import LOG_IN, hub_errors


@dataclass
class Existing:
    """What a repository has now. `license` and `tags` are those parts of its card's metadata."""

    commit: str | None = None
    files: list[str] = field(default_factory=list)
    license: dict[str, Any] = field(default_factory=dict)
    tags: list[str] = field(default_factory=list)


class Repository:
    """`name` is `owner/name`, or a name of the token's owner. `advice` ends the message of any failure."""

    def __init__(self, name: str, public: bool, token: str | None = None, advice: str = "") -> None:
        try:
            validate_repo_id(name)
        except HFValidationError as error:
            raise InputError(f"{name!r} cannot be a repository's name; expected owner/name. {error}") from error
        self.name, self.is_public, self.token, self.advice = name, public, token or get_token(), advice

    @cached_property
    def id(self) -> str:
        if "/" in self.name:
            return self.name
        api = self.api()
        with self._errors():
            return f"{api.whoami()['name']}/{self.name}"

    def api(self) -> HfApi:
        if not self.token:
            raise InputError(f"{self.name}: publishing needs a token with write access; {LOG_IN}")
        return HfApi(token=self.token)

    @property
    def visibility(self) -> str:
        return "public" if self.is_public else "private"

    def look_up(self) -> Existing:
        """Raises `InputError` if it exists with the other visibility, which is never changed."""
        api, repo_id = self.api(), self.id
        with self._errors():
            try:
                info = api.model_info(repo_id)
            except RepositoryNotFoundError:
                return Existing()
        if not info.private and not self.is_public:
            raise InputError(f"{repo_id}: exists and is public; add --public to publish there, or choose another name")
        if info.private and self.is_public:
            raise InputError(
                f"{repo_id}: exists and is private. Leave out --public, or make it public in its settings on the Hub, "
                "which shows all of its earlier commits too"
            )
        metadata = info.card_data.to_dict() if info.card_data else {}
        license = {key: value for key, value in metadata.items() if key.startswith("license")}
        files = [each.rfilename for each in info.siblings or ()]
        return Existing(info.sha, files, license, metadata.get("tags") or [])

    def check_card(self, card: str) -> None:
        """Only the Hub knows which licences it accepts. The client asks it too, but when the repository exists."""
        url = f"{self.api().endpoint}/api/validate-yaml"
        asked = {"content": card, "repoType": "model"}
        with self._errors():
            response = get_session().post(url, json=asked, headers=build_hf_headers(token=self.token))
            if response.status_code != HTTPStatus.BAD_REQUEST:
                return hf_raise_for_status(response)
            reasons = "; ".join(error["message"] for error in response.json()["errors"])
        raise InputError(
            f"{self.name}: not published, as the Hub refuses the card's metadata: {reasons}. Correct --license, or the "
            "header of the folder's README.md"
        )

    def create(self) -> Existing:
        api, repo_id = self.api(), self.id
        with self._errors():
            api.create_repo(repo_id, private=not self.is_public, exist_ok=True)
        return self.look_up()

    def commit(self, files: Mapping[str, Path], is_replaced: Callable[[str], bool], message: str, tag: str) -> Any:
        """One commit, which also deletes what an earlier model left, and then its tag. Safe to repeat."""
        existing, api = self.create(), self.api()
        operations: list[Any] = [
            *(CommitOperationAdd(name, path) for name, path in files.items()),
            *(CommitOperationDelete(name) for name in existing.files if name not in files and is_replaced(name)),
        ]
        with self._errors():
            commit = api.create_commit(self.id, operations, commit_message=message, parent_commit=existing.commit)
            api.create_tag(self.id, tag=tag, revision=commit.oid, exist_ok=True)
        return commit

    def _errors(self) -> AbstractContextManager[None]:
        return hub_errors(f"{self.name}: not published", self.advice)
