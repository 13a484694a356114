"""`knowfuse predict` for a fine-tuned model."""

from __future__ import annotations

import argparse
from typing import Any

from ..errors import InputError
from ..tasks.items import Item
from ..tasks.options import TaskOptions
from ..tasks.predictor import TaskPredictor
from .display import print_json, print_table, say


def label_rows(flags: argparse.Namespace, options: TaskOptions) -> None:
    text = flags.question or flags.text or ""
    if not (flags.input_file or text.strip()):
        raise InputError(f"{flags.checkpoint}: this fine-tuned model needs --text, --question or --input_file")
    predictor = TaskPredictor(flags.checkpoint)
    given = [Item("the text", text, flags.context, tuple(flags.options))]
    for result in predictor.label(predictor.read(flags.input_file, options).rows if flags.input_file else given):
        if flags.json:
            print_json(result)
        else:
            _print(result, flags.top_k)


def _print(result: dict[str, Any], top_k: int) -> None:
    say(result["text"])
    prediction = result["prediction"]
    if isinstance(prediction, list) and prediction and isinstance(prediction[0], dict):
        return print_table(list(prediction[0]), (list(map(str, each.values())) for each in prediction))
    if isinstance(prediction, float):
        prediction = f"{prediction:.3f}"
    shown = "; ".join(prediction) if isinstance(prediction, list) else prediction
    say(f"  -> {shown or '(none)'} {result.get('option', '')}".rstrip())
    if scores := list(result.get("scores", {}).items())[:top_k]:
        print_table(["label", "probability"], ([label, f"{score:.3f}"] for label, score in scores), numbers_from=1)
    return None
