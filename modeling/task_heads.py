"""Task heads for every method: the stock BERT heads, with a loss that is right under gradient accumulation.

A method subclasses each of them to set its `config_class` and, if it has one of its own, its `encoder_class`.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from transformers import (
    BertForMaskedLM,
    BertForMultipleChoice,
    BertForQuestionAnswering,
    BertForSequenceClassification,
    BertForTokenClassification,
)
from transformers.models.bert.modeling_bert import BertPooler

from .checkpoint import KnowfusePreTrainedModel, share_of_step
from .unpadded import allow_unpadding, reading_first_token


def _averaged_over_step(stock_forward: Callable[..., Any]) -> Callable[..., Any]:
    """The stock heads ignore `num_items_in_batch`, which `Trainer` passes in place of dividing the loss itself."""

    @functools.wraps(stock_forward)
    def forward(self: Any, *args: Any, num_items_in_batch: Any = None, **kwargs: Any) -> Any:
        output = stock_forward(self, *args, **kwargs)
        if num_items_in_batch is None or kwargs.get("labels") is None:
            return output
        loss = share_of_step(output[0], kwargs["labels"], num_items_in_batch)
        if isinstance(output, tuple):
            return (loss, *output[1:])
        output.loss = loss
        return output

    return forward


def _pooling(stock_forward: Callable[..., Any]) -> Callable[..., Any]:
    """For a head on the pooler. With `every_token`, every layer runs on the whole batch all the same."""

    @functools.wraps(stock_forward)
    def forward(self: Any, *args: Any, every_token: bool = False, **kwargs: Any) -> Any:
        run = stock_forward if every_token else functools.partial(reading_first_token, stock_forward)
        return run(self, *args, **kwargs)

    return forward


class _ReadingSomeStates(KnowfusePreTrainedModel):
    def post_init(self) -> None:
        super().post_init()
        allow_unpadding(self.bert)


class SequenceClassificationHead(_ReadingSomeStates, BertForSequenceClassification):
    _auto_class = "AutoModelForSequenceClassification"
    forward = _averaged_over_step(_pooling(BertForSequenceClassification.forward))


class TokenClassificationHead(KnowfusePreTrainedModel, BertForTokenClassification):
    _auto_class = "AutoModelForTokenClassification"
    forward = _averaged_over_step(BertForTokenClassification.forward)


class QuestionAnsweringHead(KnowfusePreTrainedModel, BertForQuestionAnswering):
    _auto_class = "AutoModelForQuestionAnswering"
    forward = _averaged_over_step(BertForQuestionAnswering.forward)


class MultipleChoiceHead(_ReadingSomeStates, BertForMultipleChoice):
    _auto_class = "AutoModelForMultipleChoice"
    forward = _averaged_over_step(_pooling(BertForMultipleChoice.forward))


class MaskedLMHead(KnowfusePreTrainedModel, BertForMaskedLM):
    _auto_class = "AutoModelForMaskedLM"
    forward = _averaged_over_step(BertForMaskedLM.forward)


class EncoderWithMLMHead(MaskedLMHead, _ReadingSomeStates):
    """What `AutoModel` loads. It keeps the backbone's pooler and MLM head, so that each task head finds its own."""

    _auto_class = "AutoModel"

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.bert.pooler = BertPooler(config)
        self.add_layers()
        self.post_init()

    def add_layers(self) -> None:
        """For what only the method's own training needs."""
