"""`knowfuse predict` for a fine-tuned model."""

from __future__ import annotations

import argparse
from collections.abc import Iterator

from ..errors import InputError
from ..knowledge.input_rows import InputRow
from ..knowledge.queries import Query
from ..tasks.items import Item
from ..tasks.kinds.normalization import SEPARATOR
from ..tasks.options import TaskOptions
from ..tasks.predictor import TaskPredictor
from .answerers import Answer, Answerer, Ranking
from .task_flags import task_options


class Labels(Answerer):
    def __init__(self, flags: argparse.Namespace) -> None:
        super().__init__(flags)
        self.predictor = TaskPredictor(flags.checkpoint)

    def of_flags(self) -> tuple[Query, Answer]:
        flags = self.flags
        if not (text := flags.question or flags.text or "").strip():
            raise InputError(f"{flags.checkpoint}: this fine-tuned model needs --text, --question or --input_file")
        item = Item("the text", text, flags.context, tuple(flags.options))
        self.predictor.task.check(item, self.predictor.encoder)
        return {"text": text}, {**item.where, **next(self.predictor.run([item]))}

    def of_file(self) -> Iterator[tuple[InputRow, Query, Answer]]:
        for row, item, answer in self.predictor.label(self.flags.input_file, TaskOptions(**task_options(self.flags))):
            yield row, {"text": item.text} if item else {}, answer

    def rankings(self, answer: Answer) -> dict[str, Ranking]:
        """A text may have several terms, so those that were scored are only its candidates."""
        if "scores" not in answer:
            return {}
        ranked = [{"label": label, "score": score} for label, score in answer["scores"].items()]
        return {"candidate" if isinstance(answer["prediction"], list) else "prediction": ranked[: self.flags.top_k]}

    def cells(self, answer: Answer) -> dict[str, object]:
        cells = {name: value for name, value in answer.items() if name != "scores"}
        if self.predictor.task.kind == "normalization":
            cells["prediction"] = SEPARATOR.join(answer["prediction"])
        return cells

    def remark(self, query: Query, answer: Answer) -> str:
        prediction = answer["prediction"]
        parts = prediction if isinstance(prediction, list) else [prediction]
        shown = "; ".join(map(_in_words, parts))
        return f"  -> {shown or '(none)'} {answer.get('option', '')}".rstrip()


def _in_words(part: str | float | dict[str, object]) -> str:
    """A label, a score, an entity or a triple."""
    if isinstance(part, dict):
        return " | ".join(map(str, part.values()))
    return f"{part:.3f}" if isinstance(part, float) else part
