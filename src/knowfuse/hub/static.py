"""The card of static vectors, and their way to the Hub."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from tokenizers import Tokenizer

from ..errors import InputError
from ..extras import require_extra
from ..figures import score_notes, score_table
from ..markdown import markdown_table
from ..training.output import STATIC_FILES, VECTORS_REPORT, write_json
from .card_tables import NOT_STATED
from .card_text import read_card, rendered, renewed, with_header
from .contents import is_model_file
from .outputs import STATIC, TEXTS
from .saved import CARD_FILE, read_report
from .snippet import HERE, Address
from .stranger import check_as_stranger
from .upload import Upload

_TEXT_HELD = ("tokenizer.json", "every word, with any names that the corpus had, and the ids of any entities")


def write_static_card(folder: Path) -> None:
    report = read_report(folder / VECTORS_REPORT)
    (folder / CARD_FILE).write_text(with_header(_text(report, HERE), _metadata(report)), encoding="utf-8")


def _text(report: Mapping[str, Any], address: Address, knowledge_license: str | None = None) -> str:
    steps = [[step["family"], step["method"], ", ".join(_inputs_of(step))] for step in report["history"]]
    return rendered(
        "vectors.md.jinja",
        vectors=report["vectors"],
        address=address,
        text_held=_TEXT_HELD,
        steps=markdown_table(["step", "method", "from"], steps, 3) if steps else "",
        datasets=[each for step in report["history"] for each in step["datasets"]],
        knowledge_license=knowledge_license or NOT_STATED,
        scores=markdown_table(*score_table(report), 2) if report["scores"] else "",
        score_notes=score_notes(report),
    )


def _inputs_of(step: Mapping[str, Any]) -> Iterator[str]:
    yield from (*step["vectors"], *step["sources"])
    if step["documents"]:
        yield f"a corpus of {step['documents']:,} documents"


def _metadata(report: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "library_name": "sentence-transformers",
        "pipeline_tag": "sentence-similarity",
        "datasets": list(dict.fromkeys(each["id"] for step in report["history"] for each in step["datasets"])),
        "tags": ["knowfuse", "static-embeddings"],
    }


class StaticUpload(Upload):
    def choose_files(self) -> list[str]:
        require_extra("vectors", "sentence_transformers")
        self.report, self.text_held = read_report(self.folder / VECTORS_REPORT), [_TEXT_HELD]
        if self.options.comparison:
            raise InputError("--comparison: static vectors have none; their card has their own scores")
        if self.options.without_text:
            raise InputError(f"--without_text: this model needs {_TEXT_HELD[0]}, which holds {_TEXT_HELD[1]}")
        # Training on a corpus makes a word of each of the knowledge's longer names.
        if any(step["has_umls"] and step["family"] != "refine" for step in self.report["history"]):
            raise InputError(f"{self.folder}: its keys have ids or names from UMLS, which may not be redistributed")
        if missing := [name for name in STATIC_FILES if not (self.folder / name).is_file()]:
            raise InputError(f"{self.folder}: has no {missing[0]}; write the model again with `knowfuse vectors`")
        return [*STATIC_FILES, *filter(is_model_file, sorted(file.name for file in self.folder.glob("LICEN*")))]

    def prepare(self) -> list[str]:
        # A corpus's files may be named after people.
        write_json(self.copy / VECTORS_REPORT, {key: each for key, each in self.report.items() if key != "corpus"})
        return []

    def card(self, address: Address) -> str:
        given = self.options.knowledge_license
        fresh, file = _text(self.report, address, given), self.folder / CARD_FILE
        text, own = read_card(file) if file.exists() else (fresh, {})
        license = self.license or ({} if "license" in own else self.existing.license)
        text = renewed(text, fresh, ["usage", *["knowledge"] * bool(given)])
        return with_header(text, _metadata(self.report) | own | license)

    def check(self) -> None:
        """Against the mean of the stored rows, for fixed texts and for some of its own words."""
        try:
            tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
            with safe_open(self.folder / "model.safetensors", "pt") as file:
                matrix = file.get_tensor("embedding.weight")
        except Exception as error:  # `tokenizers` raises nothing narrower.
            raise InputError(f"{self.folder}: cannot be read: {error}") from error
        texts = [*TEXTS, tokenizer.decode(list(range(50)))]
        rows = [matrix[each.ids] for each in tokenizer.encode_batch(texts)]
        means = torch.stack([each.sum(0) / max(1, len(each)) for each in rows])
        check_as_stranger(self.copy, STATIC, {"outputs": means}, str(self.folder), texts[-1])

    def notices(self) -> Iterator[str]:
        yield from super().notices()
        if any(step["has_umls"] for step in self.report["history"]):
            yield "UMLS went into these vectors. Check that your licence lets you publish them."
        if not self.report["history"]:
            yield "No report came with these vectors, so nothing says where they are from, or whether that is UMLS."
