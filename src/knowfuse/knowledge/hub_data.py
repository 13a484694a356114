"""Data sets on the Hub, as files in its cache.

Our own readers take them from there, so a file gives the same rows as on disk; `datasets` would turn 007 into 7.
"""

from __future__ import annotations

import glob
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..hub_cache import snapshot
from ..hub_errors import hub_errors
from .split_names import TRAIN, split_in

_REPO = r"(?P<repo>\w[\w.-]{0,95}/\w[\w.-]{0,95})"
_DATA_SET = re.compile(rf"{_REPO}(@(?P<revision>[^:\s]+))?(:(?P<split>[\w.-]+))?", re.ASCII)
_PLACE = re.compile(rf"hf://datasets/{_REPO}(@(?P<revision>[^/\s]+))?(/(?P<path>.*))?", re.ASCII)
_FILE_ENDING = re.compile(r".*\.[A-Za-z]\w{1,7}")
_NO_DATA = re.compile(r"(readme|licen[cs]e|citation|changelog|notice|dataset_info).*|.*\.(md|py|ipynb|png|jpg|svg|pdf)")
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

    def files(self, config: str | None, split: str, whole_folder: bool = False) -> list[Path]:
        """Download a split's files, unless the cache has them. The id's own split comes before `split`.

        With `whole_folder`, a repository of loose files is given as one folder.
        """
        if self.path is not None:
            self._download([glob.escape(self.path), f"{glob.escape(self.path)}/*".lstrip("/")])
            return self._required([place] if (place := self._folder / self.path).exists() else [], self.path)
        if declared := self._declared_patterns(config):
            patterns = declared[self._split_among(declared, split)]
            # The client's * also crosses folders, and its **/ needs one.
            self._download([each.replace("**/", "*") for each in patterns])
            found = {file for each in patterns for file in self._folder.glob(re.sub(r"\*\*$", "**/*", each))}
            return self._required(sorted(filter(self._is_data, found)), " or ".join(patterns))
        self._download(None)
        found = set(self._required(list(filter(self._is_data, self._folder.rglob("*"))), "file of data"))
        if whole_folder and not self.split and any(file.parent == self._folder for file in found):
            return [self._folder]
        by_name = _by_split({file: file.relative_to(self._folder).as_posix() for file in sorted(found)})
        return by_name[self._split_among(by_name, split)]

    @cached_property
    def _folder(self) -> Path:
        """The snapshot, which is named by its commit."""
        return snapshot(self.repo, "dataset", self.revision, [_CARD, ".gitattributes"])

    @cached_property
    def _card(self) -> dict[str, Any]:
        from huggingface_hub import metadata_load

        with hub_errors(f"{self.repo}: its {_CARD} cannot be read"):
            return (metadata_load(card) if (card := self._folder / _CARD).exists() else None) or {}

    def _download(self, patterns: list[str] | None) -> None:
        snapshot(self.repo, "dataset", self._folder.name, patterns)

    def _declared_patterns(self, config: str | None) -> dict[str, list[str]]:
        """Each split's files, as the card's `configs` give them."""
        configs = {str(each.get("config_name")): each for each in self._card.get("configs") or ()}
        defaults = [name for name, each in configs.items() if each.get("default") or name == "default"]
        if not (configs or config):
            return {}
        if (name := config or next(iter(configs if len(configs) == 1 else defaults), None)) not in configs:
            choice = ", ".join(configs) or "none, so leave the flag out"
            raise InputError(f"{self.repo}: choose a configuration with --dataset_config or --corpus_config: {choice}")
        folder, patterns = configs[name or ""].get("data_dir") or ".", defaultdict[str, list[str]](list)
        for entry in _listed(configs[name or ""].get("data_files") or "**"):
            split, paths = (entry["split"], entry["path"]) if isinstance(entry, Mapping) else ("train", entry)
            patterns[str(split)] += [Path(folder, path.lstrip("/")).as_posix() for path in _listed(paths)]
        return patterns

    def _split_among(self, splits: Iterable[str], default: str) -> str:
        wanted, splits = self.split or default, list(splits)
        alike = [name for name in splits if split_in(name, whole=True) == split_in(wanted, whole=True) != ""]
        if not (found := [wanted] if wanted in splits else alike):
            raise InputError(
                f"{self.repo}: has no split {wanted!r}; name one of {', '.join(splits)}, as in {self.repo}:{splits[0]}"
            )
        return found[0]

    def _is_data(self, file: Path) -> bool:
        is_hidden = any(part.startswith(".") for part in file.relative_to(self._folder).parts)
        return file.is_file() and not is_hidden and not _NO_DATA.fullmatch(file.name.lower())

    def _required(self, files: list[Path], what: str) -> list[Path]:
        if not files or any(".." in file.relative_to(self._folder).parts for file in files):
            raise InputError(f"{self.repo}: has no {what} (or, offline, the cache has none)")
        return files


@dataclass
class Fetched:
    """`sources` has local paths in place of Hub ids, and `datasets` says which those were."""

    sources: list[Any] = field(default_factory=list)
    datasets: list[dict[str, Any]] = field(default_factory=list)


def fetch(sources: Iterable[Any], config: str | None, split: str = "train", whole_folder: bool = False) -> Fetched:
    fetched = Fetched()
    for source in sources:
        if data := HubData.parse(source):
            fetched.sources += data.files(config, split, whole_folder)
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


def _by_split(names: Mapping[Path, str]) -> dict[str, list[Path]]:
    """Files whose names tell no split are for training, unless another's says that it is."""
    splits, unnamed = defaultdict[str, list[Path]](list), list[Path]()
    for file, name in names.items():
        split = "train" if TRAIN.search(name.lower()) else split_in(name)
        (splits[split] if split else unnamed).append(file)
    return {"train": unnamed, **splits} if unnamed else splits


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
