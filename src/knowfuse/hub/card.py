"""A checkpoint's model card, made from its config and its reports."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml

from ..training.output import whole_file
from . import card_tables
from .card_metadata import metadata_of
from .card_text import RESOURCES, read_card, rendered, renewed, with_header
from .compared import Compared
from .contents import model_files, text_held
from .saved import CARD_FILE, Saved
from .snippet import HERE, Address, snippet_for


def write_card(folder: str | Path, compared: Compared | None = None) -> None:
    """What the user has added to an earlier card stays."""
    saved = Saved(folder)
    card = Card(saved, HERE, list(text_held(saved, model_files(saved.folder))), compared)
    with whole_file(saved.folder / CARD_FILE) as partial:
        partial.write_text(card.merged(), encoding="utf-8")


@dataclass
class Card:
    """`license` is metadata that comes before the folder's own, and `earlier_license` after it."""

    saved: Saved
    address: Address
    text_held: Sequence[tuple[str, str]]
    compared: Compared | None = None
    license: Mapping[str, Any] = field(default_factory=dict)
    knowledge_license: str | None = None
    earlier_license: Mapping[str, Any] = field(default_factory=dict)

    def merged(self) -> str:
        """The folder's own card, with those parts made anew that depend on this one's address and options."""
        fresh, file = self._text(), self.saved.folder / CARD_FILE
        metadata = metadata_of(self.saved, self._name, self._methods, self.compared)
        text, own = read_card(file) if file.exists() else (fresh, metadata)
        parts = {"usage": True, "knowledge": self.knowledge_license, "comparison": self.compared}
        text = renewed(text, fresh, [name for name, is_new in parts.items() if is_new])
        index = metadata.get("model-index") if self.compared else own.get("model-index", metadata.get("model-index"))
        metadata |= own | {"model-index": [{**each, "name": self._name} for each in index or ()]}
        metadata |= self.license or ({} if "license" in own else self.earlier_license)
        return with_header(text, metadata)

    @cached_property
    def _name(self) -> str:
        return self.address.name.rpartition("/")[2] if self.address.revision else self._title

    @cached_property
    def _title(self) -> str:
        saved = self.saved
        base = saved.infusions[0]["backbone"] if saved.infusions else saved.results.get("model", "An encoder")
        added = f" with {' and '.join(method['name'] for method in self._methods)}" * bool(saved.infusions)
        tuned = f", for {saved.task['kind'].replace('_', ' ')}" if saved.task else ""
        return " ".join(f"{base.rpartition('/')[2]}{added}{tuned}".split())

    @cached_property
    def _methods(self) -> list[dict[str, Any]]:
        return [_wording()[name] for name in dict.fromkeys(each["method"] for each in self.saved.infusions)]

    def _text(self) -> str:
        saved, methods = self.saved, self._methods
        return rendered(
            "template.md.jinja",
            title=self._title,
            origin=" ".join(self._origin()),
            methods=methods,
            snippet=snippet_for(saved, self.address, methods[-1]["example"] if methods else "A short text."),
            usage=list(self._usage()),
            text_held=self.text_held,
            knowledge=card_tables.knowledge(saved, _wording(), self.knowledge_license),
            probe=card_tables.probe(saved.report),
            probe_verdicts=card_tables.probe_verdicts(saved.report),
            task=card_tables.about_the_task(saved),
            scores=card_tables.scores(saved.results),
            comparisons=list(card_tables.comparisons(self.compared)) if self.compared else [],
            settings=card_tables.settings(saved.report or saved.results),
            limits=list(self._limits()),
        )

    def _origin(self) -> Iterator[str]:
        saved = self.saved
        for at, infusion in enumerate(saved.infusions):
            method, start = _wording()[infusion["method"]], "the architecture of " * infusion["from_scratch"]
            opening = "Then came" if at else f"This is {start}{infusion['backbone']}, with"
            if infusion["control"]:
                yield f"{opening} a control for {method['name']}: {infusion['control']}."
            else:
                yield f"{opening} knowledge put in by {method['name']}{_particulars(infusion)}."
                if infusion["method"] not in (each["method"] for each in saved.infusions[:at]):
                    yield method["about"]
            for edit in infusion.get("edits", ()):
                yield f"It was edited ({', '.join(f'{what}: {count:,}' for what, count in edit.items())})."
        if saved.results:
            opening = "It was then" if saved.infusions else f"This is {saved.results['model']},"
            yield f"{opening} fine-tuned for {saved.results['task'].replace('_', ' ')}."
        elif not saved.config.get("auto_map"):
            yield "It is a stock model, which needs no custom code."

    def _usage(self) -> Iterator[str]:
        if self.saved.config.get("auto_map"):
            yield "This runs the code beside the weights. It needs `transformers` 4.57.6 or 5, and not knowfuse."
        if "fusion-qa" in self.saved.config.get("custom_pipelines", {}) and self.saved.task.get("is_question"):
            yield '`pipeline("fusion-qa", ...)` answers a `question` with its `context` or `options`.'
        if self.saved.task:
            yield "With knowfuse, `knowfuse predict` prepares rows as in training, and turns the logits into labels."
        elif self.saved.infusions and (self.saved.report or self.saved.config.get("mechanisms")):
            yield self._methods[-1]["usage"]

    def _limits(self) -> Iterator[str]:
        if self.saved.report.get("probe", {}).get("n"):
            yield "The probe shows what the model learned. Only a comparison shows that a task gains from it."
        if self.saved.infusions and not self.saved.task:
            yield from self._methods[-1]["limits"]
        if self.saved.results:
            yield "The task's scores are those of one run with one seed."
        if self.saved.infusions:
            is_edited = any("edits" in each for each in self.saved.infusions)
            yield f"Its knowledge is that of the day of {'its last edit' if is_edited else 'training'}."


def _particulars(infusion: Mapping[str, Any]) -> str:
    parts = infusion.get("mechanisms") or infusion.get("objectives")
    named = f" ({', '.join(parts)})" if parts else ""
    return named + (f", in the adapter '{infusion['adapter']}'" if infusion.get("adapter") else "")


@cache
def _wording() -> dict[str, dict[str, Any]]:
    return yaml.safe_load(RESOURCES.joinpath("methods.yaml").read_bytes())
