"""BERT with one adapter per group of a knowledge graph, and a fusion that chooses among them (Park et al., 2023).

Shapes: B rows, T tokens, H hidden size, N adapters.
"""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from transformers import BertModel
from transformers.utils import ModelOutput, can_return_tuple

from .adapter_layers import Adapter, Fusion, IdentityLinear, OutputWithAdapters, ZeroLinear
from .checkpoint import KnowfusePreTrainedModel, share_of_step
from .configuration_adapter_fusion import AdapterFusionQAConfig
from .pipeline_fusion_qa import FusionQAPipeline  # noqa: F401  (a checkpoint gets the files that this one imports)
from .question_inputs import encode_question  # noqa: F401
from .task_heads import (
    EncoderWithMLMHead,
    MaskedLMHead,
    MultipleChoiceHead,
    QuestionAnsweringHead,
    SequenceClassificationHead,
    TokenClassificationHead,
)
from .unpadded import encode  # noqa: F401


class BertWithAdapters(BertModel):
    """The encoder, which is `model.bert` in every class below."""

    config_class = AdapterFusionQAConfig

    def post_init(self) -> None:
        for layer in self.encoder.layer:
            layer.output = OutputWithAdapters(layer.output, self.config)
        super().post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, ZeroLinear | IdentityLinear):
            module.reset_parameters()
        else:
            super()._init_weights(module)

    @property
    def outputs(self) -> list[OutputWithAdapters]:
        return [layer.output for layer in self.encoder.layer]

    def adapters_of(self, group: str) -> nn.ModuleList:
        """The group's adapter in each layer."""
        return nn.ModuleList(output.adapters[self._index(group)] for output in self.outputs)

    def add_group(self, name: str, bottleneck_size: int) -> None:
        """Add an adapter that as yet adds nothing. The other adapters and a trained fusion keep their weights."""
        if name in self.config.group_names:
            raise ValueError(f"the model already has a group {name!r}")
        self.config.group_names.append(name)
        self.config.bottleneck_sizes.append(bottleneck_size)
        for output in self.outputs:
            output.adapters.append(self._started(Adapter(self.config.hidden_size, bottleneck_size)))
            if output.fusion is None and len(output.adapters) > 1:
                output.fusion = self._started(Fusion(self.config))

    @contextmanager
    def using_groups(self, groups: Iterable[str]) -> Iterator[None]:
        """Run only these groups' adapters. With none, the model is its backbone."""
        before, active = self.outputs[0].active, sorted({self._index(group) for group in groups})
        for output in self.outputs:
            output.active = active
        try:
            yield
        finally:
            for output in self.outputs:
                output.active = before

    @contextmanager
    def recording_fusion_weights(self) -> Iterator[list[torch.Tensor]]:
        """The list gets each layer's `(B, T, N)` weights, in which a group that is not used has zero."""
        count, active, thread = len(self.config.group_names), self.outputs[0].active, threading.get_ident()
        used = list(range(count)) if active is None else active
        recorded: list[torch.Tensor] = []

        def record(module: nn.Module, inputs: Any, output: torch.Tensor) -> None:
            if threading.get_ident() == thread:
                weights = output.new_zeros(*output.shape[:-1], count)
                weights[..., used] = output if len(used) > 1 else 1.0
                recorded.append(weights)

        with ExitStack() as hooks:
            for output in self.outputs:
                watched = output.fusion.softmax if output.fusion and len(used) > 1 else output
                hooks.enter_context(watched.register_forward_hook(record))
            yield recorded

    def fusion_penalty(self) -> torch.Tensor | float:
        drifts = [output.fusion.drift() for output in self.outputs if output.fusion]
        return self.config.fusion_regularization * sum(drifts)

    def _index(self, group: str) -> int:
        if group not in self.config.group_names:
            raise ValueError(f"the model has no group {group!r}; it has: {', '.join(self.config.group_names)}")
        return self.config.group_names.index(group)

    def _started(self, module: Any) -> Any:
        return module.apply(self._init_weights).to(self.device, self.dtype).train(self.training)


class AdapterFusionPreTrainedModel(KnowfusePreTrainedModel):
    config_class = AdapterFusionQAConfig
    encoder_class = BertWithAdapters

    def post_init(self) -> None:
        super().post_init()
        answers = self._auto_class in ("AutoModelForSequenceClassification", "AutoModelForMultipleChoice")
        pipeline = {"impl": "pipeline_fusion_qa.FusionQAPipeline", "pt": [self._auto_class]}
        self.config.custom_pipelines = {"fusion-qa": pipeline} if answers else {}

    def using_groups(self, groups: Iterable[str]) -> AbstractContextManager[None]:
        """`with model.using_groups(["Gene"]):` runs only these groups' adapters."""
        return self.bert.using_groups(groups)


@dataclass
class AdapterFusionOutput(ModelOutput):
    """
    Args:
        last_hidden_state: `(B, T, H)`.
        pooler_output: `(B, H)`.
        fusion_weights: With `output_fusion_weights`: for each layer `(B, T, N)`, in the order of `config.group_names`.
    """

    last_hidden_state: torch.Tensor | None = None
    pooler_output: torch.Tensor | None = None
    hidden_states: tuple[torch.Tensor, ...] | None = None
    attentions: tuple[torch.Tensor, ...] | None = None
    fusion_weights: tuple[torch.Tensor, ...] | None = None


class BertAdapterFusionQA(AdapterFusionPreTrainedModel, EncoderWithMLMHead):
    """An encoder like `BertModel`. Until it is fine-tuned, each layer adds the mean of its adapters."""

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        output_fusion_weights: bool = False,
        **kwargs: Any,
    ) -> AdapterFusionOutput:
        if "labels" in kwargs:
            raise ValueError("the encoder has no loss; to train on a task, load an AutoModelFor... class")
        with self.bert.recording_fusion_weights() if output_fusion_weights else nullcontext() as weights:
            encoded = self.bert(
                input_ids, attention_mask=attention_mask, token_type_ids=token_type_ids, return_dict=True, **kwargs
            )
        return AdapterFusionOutput(
            last_hidden_state=encoded.last_hidden_state,
            pooler_output=encoded.pooler_output,
            hidden_states=encoded.hidden_states,
            attentions=encoded.attentions,
            fusion_weights=tuple(weights) if weights else None,
        )


def _with_fusion(head_forward: Callable[..., Any], **for_weights: bool) -> Callable[..., Any]:
    """A head's `forward`, with `output_fusion_weights`, and with the fusion's penalty in the training loss.

    `for_weights` is what the head needs to give them for every token.
    """

    @functools.wraps(head_forward)
    @can_return_tuple
    def forward(self: Any, *args: Any, output_fusion_weights: bool = False, **kwargs: Any) -> Any:
        with self.bert.recording_fusion_weights() if output_fusion_weights else nullcontext() as weights:
            output = head_forward(
                self, *args, return_dict=True, **kwargs | (for_weights if output_fusion_weights else {})
            )
        if weights:
            output["fusion_weights"] = tuple(weights)
        if self.training and output.loss is not None:
            penalty = torch.as_tensor(self.bert.fusion_penalty(), device=output.loss.device)
            output.loss = output.loss + share_of_step(penalty, kwargs.get("labels"), kwargs.get("num_items_in_batch"))
        return output

    return forward


class AdapterFusionForSequenceClassification(AdapterFusionPreTrainedModel, SequenceClassificationHead):
    forward = _with_fusion(SequenceClassificationHead.forward, every_token=True)


class AdapterFusionForTokenClassification(AdapterFusionPreTrainedModel, TokenClassificationHead):
    forward = _with_fusion(TokenClassificationHead.forward)


class AdapterFusionForQuestionAnswering(AdapterFusionPreTrainedModel, QuestionAnsweringHead):
    forward = _with_fusion(QuestionAnsweringHead.forward)


class AdapterFusionForMultipleChoice(AdapterFusionPreTrainedModel, MultipleChoiceHead):
    forward = _with_fusion(MultipleChoiceHead.forward, every_token=True)


class AdapterFusionForMaskedLM(AdapterFusionPreTrainedModel, MaskedLMHead):
    forward = _with_fusion(MaskedLMHead.forward)
