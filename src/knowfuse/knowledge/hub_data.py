"""Data sets on the Hub, as files in its cache.

Our own readers take them from there, so a file gives the same rows as on disk; `datasets` would turn 007 into 7.
"""

from __future__ import annotations

import glob
import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ..errors import InputError
from ..hub_cache import files_of, snapshot
from ..hub_errors import hub_errors
from .split_names import split_in

logger = logging.getLogger(__name__)

_REPO = r"(?P<repo>\w[\w.-]{0,95}/\w[\w.-]{0,95})"
_DATA_SET = re.compile(rf"{_REPO}(@(?P<revision>[^:\s]+))?(:(?P<split>[\w.-]+))?", re.ASCII)
_REVISION = r"(?P<revision>refs/(convert/\w+|pr/\d+)|[^/\s]+)"
_PLACE = re.compile(rf"hf://datasets/{_REPO}(@{_REVISION})?(/(?P<path>.*))?", re.ASCII)
_FILE_ENDING = re.compile(r".*\.[A-Za-z]\w{1,7}")
_NO_DATA = re.compile(
    r"(readme|licen[cs]e|citation|changelog|notice|dataset_infos?)(\.\w+)?|.*\.(md|py|ipynb|png|jpg|svg|pdf)"
)
_CARD = "README.md"


@dataclass(frozen=True)
class HubData:
    """`owner/name@revision:split` is a data set, and `hf://datasets/owner/name@revision/path` a file or folder."""

    repo: str
    revision: str | None = None
    split: str | None = None
    path: str | None = None

    @classmethod
    def parse(cls, source: Any) -> HubData | None:
        """None for whatever is a local path, or more likely a mistyped one."""
        if not isinstance(source, str):
            return None
        if source.startswith(("http://", "https://")):
            raise InputError(f"{source}: download it first or, if it is on the Hub, give its id: owner/name")
        if source.startswith("hf:"):
            if not (found := _PLACE.fullmatch(source)):
                raise InputError(f"{source}: a file on the Hub is named hf://datasets/owner/name@revision/path")
            revision = found["revision"] and unquote(found["revision"])
            return cls(found["repo"], revision, path=(found["path"] or "").strip("/"))
        if not (found := _DATA_SET.fullmatch(source)) or Path(source).exists():
            return None
        is_bare = not (found["revision"] or found["split"])
        is_mistyped = is_bare and (_FILE_ENDING.fullmatch(source) or Path(source).parent.is_dir())
        return None if is_mistyped else cls(**found.groupdict())

    def about(self) -> dict[str, Any]:
        """For reports and cards."""
        stated = self._card.get("license_name") or self._card.get("license")
        stated = ", ".join(map(str, stated)) if isinstance(stated, list) else stated
        return {"id": self.repo, "revision": self._folder.name, "license": stated and str(stated)}

    def paths(self, config: str | None, split: str, whole_folder: bool = False) -> list[Path]:
        """Download what the id names, unless the cache has it.

        With `whole_folder`, a repository of loose files is given as one folder.
        """
        is_loose = self.path is None and not (self.split or config or self._card.get("configs"))
        if whole_folder and is_loose and len(loose := [name for name in self._data_in("") if "/" not in name]) > 1:
            self.download(loose)
            return [self._folder]
        files = self.download(self.names(config, split))
        return files if self.path is None else [self._folder / self.path]

    def names(self, config: str | None, split: str) -> list[str]:
        """The files that the id names. Its own split comes before `split`."""
        if self.path is not None:
            return self._required([self.path] if self.path in self._files else self._data_in(self.path), self.path)
        chosen = self._config(config)
        splits = self._splits(chosen)
        if chosen.get("data_files"):
            wanted = self._split_among(splits, split)
            return self._required(splits[wanted], f"file for the split {wanted!r} where its {_CARD} says")
        others = self._in_no_split(chosen, splits)
        wanted = self._split_among(self._required(list(splits), "file of data"), split, others)
        if others:
            logger.warning(f"{self.repo}: not read, since `datasets` puts them in no split: {', '.join(others[:10])}")
        if wanted == "train":
            self._refuse_held_out(splits[wanted])
        return splits[wanted]

    def first_paths(self, config: str | None) -> list[Path]:
        """Files that show what kind of data this is. A graph's own may be in no split, beside its test file."""
        if self.path is None and not self.split:
            chosen = self._config(config)
            splits = self._splits(chosen)
            if "train" not in splits and (others := self._in_no_split(chosen, splits)):
                return self.download(others)
        return self.paths(config, "train")

    def download(self, names: list[str]) -> list[Path]:
        snapshot(self.repo, "dataset", self._folder.name, list(map(glob.escape, names)))
        return [self._folder / name for name in names]

    @cached_property
    def _folder(self) -> Path:
        return snapshot(self.repo, "dataset", self.revision, [_CARD, ".gitattributes"])

    @cached_property
    def _files(self) -> list[str]:
        return files_of(self.repo, "dataset", self._folder)

    @cached_property
    def _card(self) -> dict[str, Any]:
        from huggingface_hub import metadata_load

        card = self._folder / _CARD
        with hub_errors(f"{self.repo}: its {_CARD} cannot be read"):
            return (metadata_load(card) if card.exists() else None) or {}

    def _config(self, wanted: str | None) -> dict[str, Any]:
        # Imported here, as below, to keep local files quick to start.
        from .hub_splits import configurations

        names = self._data_in("")
        with hub_errors(f"{self.repo}: the configs in its {_CARD} cannot be read"):
            configs = configurations(self._card, names, self.revision)
            name = str(wanted or configs.get_default_config_name())
        if not (configs or wanted):
            return {}
        # YAML makes a number of a name such as 2020.
        if name not in (by_name := {str(key): each for key, each in configs.items()}):
            choice = ", ".join(by_name) or "none, so leave the flag out"
            raise InputError(f"{self.repo}: choose a configuration with --dataset_config or --corpus_config: {choice}")
        return by_name[name]

    def _splits(self, config: dict[str, Any]) -> dict[str, list[str]]:
        from .hub_splits import files_by_split

        with hub_errors(f"{self.repo}: its splits cannot be told"):
            return files_by_split(config, self._files, _is_data)

    def _in_no_split(self, config: dict[str, Any], splits: dict[str, list[str]]) -> list[str]:
        taken = {name for names in splits.values() for name in names}
        return [name for name in self._data_in(config.get("data_dir") or "") if name not in taken]

    def _refuse_held_out(self, trained: list[str]) -> None:
        """`datasets` lets a folder's name count before a file's, and knows only English names in lower case."""
        for name in trained:
            if split := next(filter(None, (split_in(part, whole=True) for part in name.split("/"))), ""):
                raise InputError(
                    f"{self.repo}: `datasets` trains on {name}, which is named like {split} data; give the files that "
                    f"you mean, as in {self._place_of(trained[-1])}"
                )

    def _place_of(self, name: str) -> str:
        return f"hf://datasets/{self.repo}{f'@{self.revision}' if self.revision else ''}/{name}"

    def _data_in(self, folder: str) -> list[str]:
        return [name for name in self._files if Path(folder) in Path(name).parents and _is_data(name)]

    def _split_among(self, splits: Iterable[str], default: str, others: Sequence[str] = ()) -> str:
        """`others` are the files that are in no split."""
        wanted = self.split or default
        splits = sorted(splits)
        alike = [name for name in splits if split_in(name, whole=True) == split_in(wanted, whole=True) != ""]
        if not (found := [wanted] if wanted in splits else alike):
            or_file = f", or a file that is in none, as in {self._place_of(others[0])}" if others else ""
            raise InputError(
                f"{self.repo}: has no split {wanted!r}; name one of {', '.join(splits)}, as in {self.repo}:{splits[0]}"
                + or_file
            )
        return found[0]

    def _required(self, names: list[str], what: str) -> list[str]:
        if not names:
            raise InputError(f"{self.repo}: has no {what}")
        return names


@dataclass
class Fetched:
    """`sources` has local paths in place of Hub ids, and `datasets` says which those were."""

    sources: list[Any] = field(default_factory=list)
    datasets: list[dict[str, Any]] = field(default_factory=list)


def fetch(sources: Iterable[Any], config: str | None, split: str = "train", whole_folder: bool = False) -> Fetched:
    fetched = Fetched()
    for source in sources:
        if data := HubData.parse(source):
            fetched.sources += data.paths(config, split, whole_folder)
            fetched.datasets += [] if data.about() in fetched.datasets else [data.about()]
        else:
            fetched.sources.append(source)
    return fetched


def first_paths(sources: Iterable[str], config: str | None) -> list[Path]:
    """For a guess at what the sources hold."""
    paths = []
    for source in sources:
        data = HubData.parse(source)
        paths += data.first_paths(config) if data else [Path(source).expanduser()]
    return paths


def local_file(source: str | Path, config: str | None = None, split: str = "train") -> Path:
    """For a flag that takes one file."""
    first, *others = fetch([source], config, split).sources
    if others:
        raise InputError(f"{source}: has several files; name one, as in hf://datasets/owner/name/{first.name}")
    return Path(first).expanduser()


def with_split(given: Any, split: str) -> Any:
    """The same sources, of which each data set that names no split now names this one."""
    if isinstance(given, list | tuple):
        return [with_split(each, split) for each in given]
    data = HubData.parse(given)
    return f"{given}:{split}" if data and data.path is None and not data.split else given


def _is_data(name: str) -> bool:
    return not (re.search(r"(^|/)\.", name) or _NO_DATA.fullmatch(Path(name).name.lower()))
