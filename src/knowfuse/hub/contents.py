"""Which of a folder's files are the model's. Only those are published, so an unknown file never is."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from ..training.sentence_modules import SentenceModules
from .saved import Saved, read_json

TABLES_FILE = "knowledge.json"
CARRIED = "all entities, with their names, aliases, types, descriptions and facts"
_TOKENIZER = r"(tokenizer|tokenizer_config|special_tokens_map|added_tokens|vocab)\.json|(vocab|merges)\.txt"
_TAILS = re.compile(r"adapters/[^/]+/tails\.(json|safetensors)")
_OF_THE_MODEL = re.compile(
    "|".join(
        [
            r"config\.json|model(-\d+-of-\d+)?\.safetensors|model\.safetensors\.index\.json",
            rf"{_TOKENIZER}|(sentencepiece\.bpe|spiece|spm)\.model|knowledge\.json",
            r"LICEN[CS]E(\.md|\.txt)?|(infusion_report|eval_results)\.json|(groups|frequencies)\.png",
            r"(adapters|adapter_setup)/[^/]+/(adapter(_fusion)?_config\.json|(adapter|model_adapter_fusion)\.safetensors)",
            rf"adapter_setup/adapter_setup\.json|{_TAILS.pattern}",
        ]
    )
)
_WHY_NOT = {
    r"checkpoint-\d+/": "an intermediate checkpoint",
    r"unfinished/": "only for resuming",
    r".*\.(bin|pt|pth|pkl|pickle|ckpt)": "a pickle",
    r".*_predictions\.jsonl": "your labelled rows",
    r"adapters/\*/training\.json": "only for resuming",
    r"adapters/\*/tails\..*": "the graph's names",
}


def model_files(folder: Path, without_text: bool = False) -> list[str]:
    """Its code and its card are not among them, since publishing writes those."""
    # Only the modules that are listed: a folder of the user's may be named like one.
    names = sorted({*filter(is_model_file, _names(folder)), *SentenceModules.of(folder).files})
    return [name for name in names if not (without_text and _TAILS.fullmatch(name))]


def is_model_file(name: str) -> bool:
    return bool(_OF_THE_MODEL.fullmatch(name))


def may_hold_text(name: str) -> bool:
    return name == TABLES_FILE or bool(_TAILS.fullmatch(name))


def left_out(folder: Path, published: Collection[str]) -> dict[str, str]:
    """The other files, with the reason. A folder, and the same file of every adapter, count once."""
    names = (re.sub("^adapters/[^/]+/", "adapters/*/", name) for name in _names(folder) if name not in published)
    shown = sorted({name if name.startswith("adapter") else "".join(name.partition("/")[:2]) for name in names})
    return {
        name: next((why for kind, why in _WHY_NOT.items() if re.fullmatch(kind, name)), "no part of the model")
        for name in shown
    }


def text_held(saved: Saved, files: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each of these files that has the user's knowledge as text, and what that is."""
    tables = read_json(saved.folder / TABLES_FILE) if TABLES_FILE in files else {}
    if tables.get("ids"):
        yield TABLES_FILE, CARRIED
    elif tables.get("candidates"):
        yield TABLES_FILE, "the lexicon's words and senses, or its names and categories"
    if tables.get("homonyms"):
        yield TABLES_FILE, "one fact of each entity that shares its name with another"
    if tables.get("structures"):
        yield TABLES_FILE, "the table of characters' parts"
    if any(map(_TAILS.fullmatch, files)):
        yield "adapters/*/tails.json", "the names of the graph's entities and relations"
    if saved.task.get("kind") == "normalization":
        yield "config.json", "the standard terms"


def _names(folder: Path) -> list[str]:
    return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
