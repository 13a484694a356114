"""A pipeline that answers a question, and tells which knowledge it used."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch
from transformers import Pipeline

from .question_inputs import encode_pair, encode_question, max_length_of


class FusionQAPipeline(Pipeline):
    """Answers a question, and gives each group's mean fusion weight over the layers and tokens.

    Example:
        >>> ask = pipeline("fusion-qa", model="tuned", trust_remote_code=True)
        >>> ask({"question": "Does aspirin prevent stroke?", "context": "..."})
        {'answer': 'yes', 'scores': {'yes': 0.7, 'no': 0.2, 'maybe': 0.1}, 'groups': {'Compound': 0.6, 'Gene': 0.4}}

    A multiple-choice model takes `options` too, and the weights are those of the option that it chose.
    `details=True` adds `tokens`, and `fusion_weights` by layer, token and group.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_feature_extractor = False

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:
        # A question may be several rows, which the stock batching would mix up.
        return super().__call__(inputs, **{**kwargs, "batch_size": 1})

    def _sanitize_parameters(self, details: bool | None = None) -> tuple[dict[str, Any], ...]:
        return {}, {}, {} if details is None else {"details": details}

    def preprocess(self, asked: str | Mapping[str, Any]) -> dict[str, Any]:
        asked = {"question": asked} if isinstance(asked, str) else asked
        if not asked.get("question") or asked.keys() - {"question", "context", "options"}:
            raise ValueError("expected a question, and besides it only a context and options")
        tuned_for = getattr(self.model.config, "knowfuse_task", {})
        if tuned_for.get("kind", "classification") not in ("classification", "multiple_choice"):
            raise ValueError(f"this model is tuned for {tuned_for['kind']}, and not to choose one answer")
        options = asked.get("options") or []
        options = list(options.values() if isinstance(options, Mapping) else options)
        chooses = type(self.model).__name__.endswith("ForMultipleChoice")
        if chooses and len(options) < 2:
            raise ValueError("this model needs two or more options")
        if options and not chooses:
            raise ValueError(f"this model takes no options; it answers {', '.join(self.model.config.label2id)}")
        texts, max_length = (asked["question"], asked.get("context") or ""), max_length_of(self.model, self.tokenizer)
        if tuned_for.get("is_question", True):
            rows = encode_question(self.tokenizer, *texts, options, max_length)
        else:
            rows = encode_pair(self.tokenizer, *texts, max_length)
        return {"rows": dict(self.tokenizer.pad(rows, return_tensors="pt", verbose=False)), "options": options}

    def _forward(self, inputs: dict[str, Any]) -> dict[str, Any]:
        rows = {name: each[None] if inputs["options"] else each for name, each in inputs["rows"].items()}
        wanted = {"output_fusion_weights": True} if getattr(self.model.config, "group_names", None) else {}
        output = self.model(**rows, **wanted)
        return {**inputs, "logits": output.logits[0], "fusion_weights": output.get("fusion_weights", ())}

    def postprocess(self, output: dict[str, Any], details: bool = False) -> dict[str, Any]:
        config, probabilities = self.model.config, output["logits"].float().softmax(0)
        labels = output["options"] or [config.id2label[at] for at in range(len(probabilities))]
        order = probabilities.argsort(descending=True, stable=True).tolist()
        scores = dict.fromkeys((labels[at] for at in order), 0.0)
        for label, probability in zip(labels, probabilities.tolist(), strict=True):
            scores[label] += probability
        result = {"answer": labels[order[0]], "scores": scores}
        if output["fusion_weights"]:
            row = order[0] if output["options"] else 0
            is_token = output["rows"]["attention_mask"][row].bool()
            weights = torch.stack([layer[row, is_token] for layer in output["fusion_weights"]]).float()
            result["groups"] = dict(zip(config.group_names, weights.mean((0, 1)).tolist(), strict=True))
            if details:
                result["tokens"] = self.tokenizer.convert_ids_to_tokens(output["rows"]["input_ids"][row, is_token])
                result["fusion_weights"] = weights.tolist()
        return result
