"""Files, folders and data sets as one stream of documents."""

from __future__ import annotations

import hashlib
import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..hub_data import HubData
from ..readers import is_path
from ..readers.frames import numbered
from ..records import clean, is_chinese
from ..skips import Skips
from .links import LinkedText, linked_text
from .options import CorpusOptions
from .streams import Rows, Unreadable, file_rows, hub_rows, is_readable

NAMES_KEPT = 20
_UNDECODED = re.compile("[\ud800-\udfff]")
_UNDECODED_REASON = "bytes of another encoding"
_ABOUT_A_FOLDER = ("readme", "license", "licence", "dataset_info", "dataset_infos")


@dataclass(repr=False)
class Corpus:
    """Iterating over it reads the sources anew, a document at a time, and counts what is skipped.

    Example:
        >>> list(Corpus.load(["广州简称穗。"]))
        ['广州简称穗。']
    """

    sources: list[tuple[str, Callable[[], Rows]]]
    options: CorpusOptions
    ignored_files: list[str] = field(default_factory=list)
    datasets: list[dict[str, Any]] = field(default_factory=list)
    text_columns: dict[str, None] = field(default_factory=dict)
    skips: Skips = field(default_factory=Skips)
    used: int = 0
    characters: int = 0
    _digest: str = ""

    @classmethod
    def load(cls, *sources: Any, **options: Any) -> Corpus:
        """Each source is a file, a folder, a Hub data set's name, or an iterable of texts or of records with one.

        `options` are the fields of `CorpusOptions`. Nothing is read yet.
        """
        if len(sources) == 1 and isinstance(sources[0], list | tuple) and all(map(_names_a_file, sources[0][:1])):
            sources = tuple(sources[0])
        if not sources:
            raise InputError("no corpus was given")
        corpus = cls([], CorpusOptions(**options))
        for source in sources:
            if data := HubData.parse(source):
                corpus._add_from_hub(data)
            elif is_path(source):
                corpus._add_path(str(source))
            else:
                records = source.to_dict("records") if hasattr(source, "iloc") else source
                corpus.sources.append((type(source).__name__, partial(numbered, records)))
        return corpus

    def _add_from_hub(self, data: HubData) -> None:
        self.datasets.append(data.about())
        names = data.names(self.options.corpus_config, "train")
        files = self._readable(data.repo, list(map(Path, names)), lambda file: True)
        self.sources += [(file.name, partial(hub_rows, data, file.as_posix(), self.options)) for file in files]

    def _add_path(self, name: str) -> None:
        path = Path(name).expanduser()
        if not path.exists():
            raise InputError(f"{name}: no such file or folder; a Hub data set is named owner/name")
        found = _files_in(path) if path.is_dir() else [path]
        files = self._readable(name, found, lambda file: file == path or not _is_about(file))
        self.sources += [(file.name, partial(file_rows, file, self.options)) for file in files]

    def _readable(self, name: str, found: list[Path], is_wanted: Callable[[Path], bool]) -> list[Path]:
        files = {file: None for file in found if is_readable(file, self.options) and is_wanted(file)}
        if not files:
            raise InputError(
                f"{name}: no txt, jsonl, csv, tsv, xlsx or parquet file; unpack it, or give --corpus_format"
            )
        self.ignored_files += [file.name for file in found if file not in files]
        return list(files)

    def __iter__(self) -> Iterator[str]:
        self.skips, self.used, self.characters = Skips(), 0, 0
        digest = hashlib.sha256()
        for text in (text for name, rows in self.sources for text in self._documents(name, rows())):
            self.used += 1
            self.characters += len(text)
            digest.update(f"{len(text)} {text}".encode())
            if isinstance(text, LinkedText):
                digest.update(repr(text.links).encode())
            yield text
            if self.characters >= (self.options.max_corpus_characters or float("inf")):
                break
        self._digest = digest.hexdigest()

    def _documents(self, name: str, rows: Rows) -> Iterator[str]:
        columns, counted_before = list[str](), (self.skips.counts[_UNDECODED_REASON], self.used)
        for place, row in rows:
            if isinstance(row, Unreadable):
                self.skips.add(str(row), f"{name}, {place}")
                continue
            columns = columns or self._text_columns(row, f"{name}, {place}")
            linked = linked_text(row, columns, f"{name}, {place}")
            for text in [linked] if linked else list(filter(None, map(clean, _texts(row, columns)))) or [""]:
                if not text:
                    self.skips.add("no text", f"{name}, {place}")
                elif _UNDECODED.search(text):
                    self.skips.add(_UNDECODED_REASON, f"{name}, {place}")
                else:
                    yield text
        if self.skips.counts[_UNDECODED_REASON] - counted_before[0] > self.used - counted_before[1]:
            raise InputError(f"{name}: most of its rows cannot be decoded; name its encoding with --corpus_encoding")

    def _text_columns(self, row: Any, place: str) -> list[str]:
        """The outermost that fits: SQuAD's layout has its passages under `context`, and below them answers' `text`."""
        wanted = self.options.text_columns
        keys: dict[str, str] = {}
        for level in _keys_by_depth(row):
            keys |= {key.strip().casefold(): key for key in level}
            found = [keys[name] for name in wanted if name in keys][: None if self.options.text_column else 1]
            if len(found) == (len(wanted) if self.options.text_column else 1):
                self.text_columns |= dict.fromkeys(found)
                return found
        if not keys or (len(keys) == 1 and not self.options.text_column):
            return list(keys.values())
        missing = next(name for name in wanted if name not in keys)
        shown = ", ".join(key[:30] for key in list(keys.values())[:NAMES_KEPT])
        raise InputError(f"{place}: no column {missing!r}; name the text's with --text_column, one of: {shown}")

    @property
    def name(self) -> str:
        return self.sources[0][0]

    def require_text(self) -> None:
        """After a pass."""
        if not self.used:
            raise InputError(f"{self.name}: the corpus has no text ({str(self.skips) or 'it is empty'})")

    def require_chinese(self, counts: Mapping[str, int]) -> None:
        """`counts` are those of the characters that were read."""
        if not any(map(is_chinese, counts)):
            why = f"skipped rows: {self.skips}" if self.skips.counts else f"{self.characters:,} characters were read"
            raise InputError(
                f"{self.name}: the corpus has no Chinese in it ({why}); "
                "if it should, check --corpus_encoding and --text_column"
            )

    def digest(self) -> str:
        """That of the last whole pass. Reads all of the text if there was none."""
        if not self._digest:
            deque(self, maxlen=0)
        return self._digest

    def summary(self) -> dict[str, Any]:
        """What the last pass read."""
        return {
            **self.skips.summary(self.used),
            "characters": self.characters,
            "text_columns": list(self.text_columns),
            "num_sources": len(self.sources),
            "sources": [name for name, _ in self.sources[:NAMES_KEPT]],
            "num_ignored_files": len(self.ignored_files),
            "ignored_files": self.ignored_files[:NAMES_KEPT],
        }


def _names_a_file(source: Any) -> bool:
    """A list of strings may be files or texts."""
    if not isinstance(source, str):
        return is_path(source)
    is_there = os.path.exists(source)  # noqa: PTH110  (`Path` raises for a long text)
    return (
        is_there or (not source.startswith("http") and bool(HubData.parse(source))) or _has_known_ending(Path(source))
    )


def _has_known_ending(path: Path) -> bool:
    return bool(path.suffix) and is_readable(path, CorpusOptions())


def _files_in(folder: Path) -> list[Path]:
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return [file for file in files if not any(part.startswith(".") for part in file.relative_to(folder).parts)]


def _is_about(file: Path) -> bool:
    """Whether it describes its folder, and is no part of the corpus."""
    return file.stem.lower() in _ABOUT_A_FOLDER


def _keys_by_depth(row: Any) -> Iterator[list[str]]:
    values = [row]
    while values:
        records = [value for value in values if isinstance(value, Mapping)]
        yield [str(key) for record in records for key in record]
        lists = [value for value in values if isinstance(value, list)] + [record.values() for record in records]
        values = [item for items in lists for item in items]


def _texts(value: Any, columns: list[str]) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, columns)
    elif isinstance(value, Mapping):
        named = [value[column] for column in columns if column in value]
        yield from _texts(named or [each for each in value.values() if not isinstance(each, str)], columns)
