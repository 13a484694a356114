"""Asking an infused model: `pipeline("long-answer", model=..., trust_remote_code=True)`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import torch
from transformers import Pipeline

CANDIDATE_KEYS = ("senses", "entities", "categories")
PARTS_PER_BATCH = 64


def score_prompts(model: Any, builder: Any, prompts: Sequence[Any]) -> list[dict[str, torch.Tensor]]:
    """For each prompt of a `PromptBuilder`, and each of its slots, the scores of the candidates.

    A long text is read in parts, and gets the mean of their scores.
    """
    # One table of entities serves a whole batch, so questions that bring their own are asked apart.
    by_table: dict[tuple[Hashable, ...], list[Any]] = defaultdict(list)
    for row, prompt in enumerate(prompts):
        shared = tuple(each for slot, each in prompt.candidates.items() if slot != "sense")
        by_table[shared] += [(row, part) for part in (prompt, *prompt.further_parts)]
    totals: list[dict[str, Any]] = [dict.fromkeys(builder.settings.slots, 0) for _ in prompts]
    size = max(len(prompts), PARTS_PER_BATCH)
    for parts in by_table.values():
        for start in range(0, len(parts), size):
            rows, batch = zip(*parts[start : start + size], strict=True)
            for slot, scores in zip(builder.settings.slots, _scores(model, builder.pad(batch)), strict=True):
                for row, own in zip(rows, scores, strict=True):
                    share = own[: len(prompts[row].candidates[slot].names)] / (1 + len(prompts[row].further_parts))
                    totals[row][slot] = totals[row][slot] + share
    return totals


def _scores(model: Any, batch: dict[str, Any]) -> list[torch.Tensor]:
    inputs = {name: each.to(model.device) if isinstance(each, torch.Tensor) else each for name, each in batch.items()}
    return [each.cpu() for each in model(**inputs, return_dict=True).scores]


class LongAnswerPipeline(Pipeline):
    """Ranks the senses of a word in a sentence, or the entities and categories that a text may be about.

    The candidates are those that the model was infused with, or any that you pass. An entity comes with its `id`
    where the knowledge has ids.

    Example:
        >>> ask({"word": "bank", "sentence": "We sat on the bank."}, senses=["a lender", "a river's edge"])
        {'sense': [{'label': "a river's edge", 'score': 0.97}, {'label': 'a lender', 'score': 0.03}]}
        >>> ask("A pause in breathing.", top_k=1)
        {'entity': [{'label': 'Apnea', 'score': 0.81}], 'category': [{'label': 'definition', 'score': 0.99}]}
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        saved_as = self.model.config.architectures
        if saved_as not in (None, ["BertForLongAnswerPrompt"]) or not getattr(self.tokenizer, "tables", None):
            raise ValueError(
                "ranking needs the infused model and its tokenizer; one saved with a task head cannot rank"
            )

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:
        _refuse_unknown(kwargs.keys() - {"top_k", "batch_size", "num_workers"})
        return super().__call__(inputs, **kwargs)

    def _sanitize_parameters(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        ranking = {"top_k": kwargs.pop("top_k")} if "top_k" in kwargs else {}
        if ranking.get("top_k") is not None and ranking["top_k"] < 1:
            raise ValueError("top_k must be at least 1")
        return {name: kwargs[name] for name in CANDIDATE_KEYS if name in kwargs}, {}, ranking

    def preprocess(self, inputs: str | dict[str, Any], **candidates: Any) -> dict[str, Any]:
        query = {"text": inputs} if isinstance(inputs, str) else inputs
        _refuse_unknown({name for name, value in query.items() if isinstance(value, list | tuple)})
        return {"prompt": self.tokenizer.prompt_builder.ask({**candidates, **query})}

    def _forward(self, model_inputs: dict[str, Any]) -> dict[str, Any]:
        # With `batch_size`, the pipeline gathers the prompts into a list, and expects a list back.
        is_batch = isinstance(model_inputs["prompt"], list)
        prompts = model_inputs["prompt"] if is_batch else [model_inputs["prompt"]]
        scores = score_prompts(self.model, self.tokenizer.prompt_builder, prompts)
        return {**model_inputs, "scores": scores if is_batch else scores[0]}

    def postprocess(self, model_outputs: dict[str, Any], top_k: int | None = 5) -> dict[str, list[dict[str, Any]]]:
        ranked = {}
        describe = self.tokenizer.prompt_builder.describe
        for at, (slot, scores) in enumerate(model_outputs["scores"].items()):
            names = model_outputs["prompt"].candidates[slot].names
            probabilities = (scores * (self.model.config.calibration if at == 0 else 1)).softmax(0)
            order = scores.argsort(descending=True, stable=True)[:top_k].tolist()
            ranked[slot] = [{**describe(slot, names[index]), "score": probabilities[index].item()} for index in order]
        return ranked


def _refuse_unknown(names: set[str]) -> None:
    """A misspelt list of candidates would otherwise be answered from the infused ones."""
    if unknown := sorted(names.difference(CANDIDATE_KEYS)):
        raise ValueError(f"unknown argument {unknown[0]!r}; candidates go in one of {', '.join(CANDIDATE_KEYS)}")
