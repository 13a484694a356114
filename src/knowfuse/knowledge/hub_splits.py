"""Which of a data set's files make a configuration and a split. `datasets` is asked, and sees only their names.

So nothing is downloaded to find out, and the answer is the same offline.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

from datasets.data_files import get_data_patterns, resolve_pattern, sanitize_patterns
from datasets.load import infer_module_for_data_files_list
from datasets.utils.metadata import MetadataConfigs
from fsspec.implementations.memory import MemoryFileSystem

PARQUET_EXPORT = "refs/convert/parquet"
_ABOUT_FILES = ("config_name", "data_files", "data_dir", "default")
# The Hub cuts a large split short, or spreads it over several folders.
_EXPORTED = re.compile(r"(?P<config>[^/]+)/(partial-)?(?P<split>[^/]+?)(-part\d+)?/\d{4}\.parquet")


def configurations(card: Mapping[str, Any], names: Sequence[str], revision: str | None) -> MetadataConfigs:
    """Those of the card or, in the Hub's export to Parquet, one for each folder."""
    listed = card.get("configs") or []
    exported = [found for name in names if (found := _EXPORTED.fullmatch(name))]
    is_all = len(exported) == len(names)
    # A commit of the export is known by its layout alone.
    has_splits = any(found["split"] in ("train", "validation", "test") for found in exported)
    if is_all and (revision == PARQUET_EXPORT or (has_splits and not listed)):
        listed = _exported_configurations(exported)
    elif revision == PARQUET_EXPORT:
        folders = dict.fromkeys(name.partition("/")[0] for name in names if "/" in name)
        listed = [{"config_name": folder, "data_dir": folder} for folder in folders]
    # The rest describes the columns, in terms that depend on the version of `datasets`.
    kept = [{key: each[key] for key in _ABOUT_FILES if key in each} for each in listed]
    return MetadataConfigs.from_dataset_card_data({"configs": kept})


def _exported_configurations(files: list[re.Match[str]]) -> list[dict[str, Any]]:
    paths: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for found in files:
        paths[found["config"]][found["split"]].append(found.string)
    return [
        {"config_name": config, "data_files": [{"split": split, "path": each} for split, each in splits.items()]}
        for config, splits in paths.items()
    ]


def files_by_split(
    config: Mapping[str, Any], names: Sequence[str], is_data: Callable[[str], bool]
) -> dict[str, list[str]]:
    """`config` is one of `configurations`, or empty. A file that it names is data, whatever `is_data` says."""
    declared = sanitize_patterns(config["data_files"]) if config.get("data_files") else {}
    named = {pattern for patterns in declared.values() for pattern in patterns}
    with _empty_files([name for name in names if name in named or is_data(name)]) as root:
        base = posixpath.join(root, _within(config.get("data_dir") or ""))
        patterns = declared or _patterns_by_name(base)
        return {str(split): _of_one_format(_matching(each, base, root)) for split, each in patterns.items()}


@contextmanager
def _empty_files(names: Sequence[str]) -> Iterator[str]:
    files = MemoryFileSystem()
    root = f"memory://{uuid4().hex}"
    paths = [f"{root}/{name}" for name in names]
    for path in paths:
        files.pipe_file(path, b"")
    try:
        yield root
    finally:
        for path in paths:
            files.rm_file(path)


def _patterns_by_name(base: str) -> dict[str, list[str]]:
    try:
        return get_data_patterns(base)
    except FileNotFoundError:
        return {}


def _within(path: str) -> str:
    """`datasets` would follow a card's address to anywhere."""
    if "://" in path or "::" in path:
        raise ValueError(f"{path} is not in the repository")
    return posixpath.normpath(f"/{path}").strip("/")


def _matching(patterns: Sequence[str], base: str, root: str) -> list[str]:
    found = []
    for pattern in patterns:
        with suppress(FileNotFoundError):
            found += resolve_pattern(posixpath.join(base, _within(pattern)), base)
    return list(dict.fromkeys(path.partition(f"{root.removeprefix('memory://')}/")[2] for path in found))


def _of_one_format(names: list[str]) -> list[str]:
    """A repository often has the same rows in two. Formats that only we read, such as OBO, stay."""
    # To tell an archive's format, `datasets` would open it.
    files = [name for name in names if ".zip" not in name.lower()]
    formats = {name: infer_module_for_data_files_list([name])[0] for name in files}
    chosen = infer_module_for_data_files_list(files)[0]
    return [name for name in names if formats.get(name) in (None, chosen)]
