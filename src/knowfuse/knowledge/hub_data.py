"""Data sets on the Hub, as files in its cache.

Our own readers take them from there, so a file gives the same rows as on disk; `datasets` would turn 007 into 7.
"""

from __future__ import annotations

import glob
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..hub_cache import files_of, snapshot
from ..hub_errors import hub_errors
from .split_names import TRAIN, split_in

logger = logging.getLogger(__name__)

_REPO = r"(?P<repo>\w[\w.-]{0,95}/\w[\w.-]{0,95})"
_DATA_SET = re.compile(rf"{_REPO}(@(?P<revision>[^:\s]+))?(:(?P<split>[\w.-]+))?", re.ASCII)
_PLACE = re.compile(rf"hf://datasets/{_REPO}(@(?P<revision>[^/\s]+))?(/(?P<path>.*))?", re.ASCII)
_FILE_ENDING = re.compile(r".*\.[A-Za-z]\w{1,7}")
_NO_DATA = re.compile(
    r"(readme|licen[cs]e|citation|changelog|notice|dataset_infos?)(\.\w+)?|.*\.(md|py|ipynb|png|jpg|svg|pdf)"
)
_SHARD = re.compile(r"[-_]\d+(-of-\d+.*)?$")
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
            return cls(found["repo"], found["revision"], path=(found["path"] or "").strip("/"))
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
        if whole_folder and is_loose and (loose := [name for name in self._data_in("") if "/" not in name]):
            self.download(loose)
            return [self._folder]
        files = self.download(self.names(config, split))
        return files if self.path is None else [self._folder / self.path]

    def names(self, config: str | None, split: str) -> list[str]:
        """The files that the id names. Its own split comes before `split`."""
        if self.path is not None:
            return self._required([self.path] if self.path in self._files else self._data_in(self.path), self.path)
        chosen = self._config(config)
        folder = chosen.get("data_dir") or ""
        if not chosen.get("data_files"):
            by_split = _by_split(self._required(self._data_in(folder), "file of data"))
            if unnamed := by_split.pop("", None):
                logger.warning(f"{self.repo}: not read, since their names tell no split: {', '.join(unnamed[:10])}")
            return by_split[self._split_among(by_split, split)]
        declared = defaultdict[str, list[str]](list)
        for entry in _listed(chosen["data_files"]):
            name, paths = (entry["split"], entry["path"]) if isinstance(entry, Mapping) else ("train", entry)
            declared[str(name)] += [Path(folder, path.lstrip("/")).as_posix() for path in _listed(paths)]
        patterns = declared[self._split_among(declared, split)]
        return self._required(self._matching(patterns), " or ".join(patterns))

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
        configs = {str(each.get("config_name")): each for each in self._card.get("configs") or ()}
        defaults = [name for name, each in configs.items() if each.get("default") or name == "default"]
        if not (configs or wanted):
            return {}
        if (name := wanted or next(iter(configs if len(configs) == 1 else defaults), "")) not in configs:
            choice = ", ".join(configs) or "none, so leave the flag out"
            raise InputError(f"{self.repo}: choose a configuration with --dataset_config or --corpus_config: {choice}")
        return configs[name]

    def _matching(self, patterns: list[str]) -> list[str]:
        from fsspec.utils import glob_translate

        with hub_errors(f"{self.repo}: the data_files in its {_CARD} cannot be read"):
            wanted = re.compile("|".join(map(glob_translate, patterns)))
        return [name for name in self._files if name in patterns or (wanted.match(name) and _is_data(name))]

    def _data_in(self, folder: str) -> list[str]:
        return [name for name in self._files if Path(folder) in Path(name).parents and _is_data(name)]

    def _split_among(self, splits: Iterable[str], default: str) -> str:
        wanted, splits = self.split or default, list(splits)
        alike = [name for name in splits if split_in(name, whole=True) == split_in(wanted, whole=True) != ""]
        if not (found := [wanted] if wanted in splits else alike):
            raise InputError(
                f"{self.repo}: has no split {wanted!r}; name one of {', '.join(splits)}, as in {self.repo}:{splits[0]}"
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


def _by_split(names: list[str]) -> dict[str, list[str]]:
    """A file's name counts before its folders'. Under "" are those that belong to no split.

    Unless one is named for training, "lab_test.csv" is about lab tests, and only a whole name tells a split.
    """
    splits, has_train = defaultdict[str, list[str]](list), any(TRAIN.search(name.lower()) for name in names)
    for name in names:
        parts = [_SHARD.sub("", part.partition(".")[0]) for part in reversed(name.split("/"))]
        told = (split_in(part, whole=not has_train) or "train" * bool(TRAIN.search(part.lower())) for part in parts)
        splits[next(filter(None, told), "" if has_train else "train")].append(name)
    return splits


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
