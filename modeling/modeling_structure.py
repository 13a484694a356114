"""BERT that knows the parts of Chinese characters (Deng, 2026).

Shapes: B rows, T tokens, H hidden size, L parts of a character, K sampled characters.
"""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import nn
from torch.nn import functional
from transformers import BertModel
from transformers.utils import ModelOutput, can_return_tuple

from .checkpoint import KnowfusePreTrainedModel, share_of_step, zero_loss_for
from .configuration_structure import StructureEmbeddingsConfig
from .structure_layers import Composer, StructureActivation, StructureEmbeddings
from .task_heads import (
    EncoderWithMLMHead,
    MaskedLMHead,
    MultipleChoiceHead,
    QuestionAnsweringHead,
    SequenceClassificationHead,
    TokenClassificationHead,
)
from .unpadded import encode

PADDING = -100
# The product of a typical embedding with itself is this many logits, whatever the embeddings' scale.
SHARPNESS = 16


class BertWithComposition(BertModel):
    """The encoder, which is `model.bert` in every class below. It also takes the ids of composed characters."""

    config_class = StructureEmbeddingsConfig

    def post_init(self) -> None:
        self.embeddings.word_embeddings = StructureEmbeddings(self.config)
        super().post_init()


class StructurePreTrainedModel(KnowfusePreTrainedModel):
    config_class = StructureEmbeddingsConfig
    encoder_class = BertWithComposition

    @property
    def composer(self) -> Composer:
        return self.get_input_embeddings().composer


@dataclass
class StructureOutput(ModelOutput):
    """
    Args:
        loss: With `labels`: the mean over chosen positions of the word-level loss plus the structure loss.
        last_hidden_state: `(B, T, H)`. Not with `labels`, for which only the states that they need are computed.
        pooler_output: `(B, H)`. Likewise.
        predictions: With `labels`: `(B, T)`, the best token at each chosen position. `Trainer` keeps only these.
    """

    loss: torch.Tensor | None = None
    last_hidden_state: torch.Tensor | None = None
    pooler_output: torch.Tensor | None = None
    predictions: torch.Tensor | None = None
    hidden_states: tuple[torch.Tensor, ...] | None = None
    attentions: tuple[torch.Tensor, ...] | None = None


class BertWithStructureEmbeddings(StructurePreTrainedModel, EncoderWithMLMHead):
    """An encoder like `BertModel` that also learns to rebuild each hidden character from its parts."""

    def add_layers(self) -> None:
        self.structure_activation = StructureActivation(self.config)
        if self.config.predicts_positions:
            self.add_position_head()

    def add_position_head(self) -> None:
        """For shuffled words. A model that has one keeps it."""
        self.config.predicts_positions = True
        if not hasattr(self, "position_head"):
            self.position_head = nn.Linear(self.config.hidden_size, self.config.hidden_size)

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        position_targets: torch.Tensor | None = None,
        structure_targets: torch.Tensor | None = None,
        sampled_ids: torch.Tensor | None = None,
        sampled_structures: torch.Tensor | None = None,
        num_items_in_batch: torch.Tensor | int | None = None,
        **kwargs: Any,
    ) -> StructureOutput:
        """
        Args:
            labels: `(B, T)`, the token that belongs at each chosen position, and -100 elsewhere.
            position_targets: `(B, T)`, where that token has been moved to. With these, it is pointed at and not named.
            structure_targets: `(B, T, L)`, its parts; zeros for none. They reach the loss, and never the encoder.
            sampled_ids: `(B, K)`, characters drawn evenly from the vocabulary, which are rebuilt too.
            sampled_structures: `(B, K, L)`, their parts.
        """
        # A pointer to where a token went compares it with every position.
        read = attention_mask if labels is None or position_targets is not None else labels != PADDING
        bert = self.bert if labels is None or read is None else functools.partial(encode, self.bert, read)
        encoded = bert(
            input_ids, attention_mask=attention_mask, token_type_ids=token_type_ids, return_dict=True, **kwargs
        )
        states, loss, predictions = encoded.last_hidden_state, None, None
        if labels is not None:
            labels = self.get_input_embeddings().without_composed(labels)
            is_chosen = labels != PADDING
            if position_targets is None:
                logits, targets = self.cls(states[is_chosen]), labels[is_chosen]
                best = logits.argmax(-1)
            else:
                logits, targets = self._position_logits(states, attention_mask)[is_chosen], position_targets[is_chosen]
                best = input_ids[is_chosen.nonzero()[:, 0], logits.argmax(-1)]  # type: ignore[index]
            predictions = labels.masked_scatter(is_chosen, best)
            total = functional.cross_entropy(logits.float(), targets, reduction="sum")
            if structure_targets is not None and sampled_ids is not None and sampled_structures is not None:
                # Half precision would lose the small differences between centred embeddings.
                with torch.autocast(states.device.type, enabled=False):
                    scale = SHARPNESS / self._centred(sampled_ids).detach().square().sum(-1).mean(1)[:, None, None]
                    structure = self._structure_loss(states, labels, structure_targets, scale)
                    balance = self._balance_loss(sampled_ids, sampled_structures, scale) @ is_chosen.sum(1).float()
                total = total + structure + self.config.balance_weight * balance
            loss = share_of_step(total / is_chosen.sum().clamp(min=1), labels, num_items_in_batch)
            loss = loss + zero_loss_for(self._not_always_used())
        return StructureOutput(
            loss=loss,
            last_hidden_state=states if labels is None else None,
            pooler_output=encoded.pooler_output if labels is None else None,
            predictions=predictions,
            hidden_states=encoded.hidden_states,
            attentions=encoded.attentions,
        )

    def _position_logits(self, states: torch.Tensor, attention_mask: torch.Tensor | None) -> torch.Tensor:
        """`(B, T, T)`: for each position, where in the row its token may be."""
        logits = self.position_head(states) @ states.mT / math.sqrt(states.shape[-1])
        return logits if attention_mask is None else logits.masked_fill(attention_mask[:, None] == 0, -torch.inf)

    def _structure_loss(
        self, states: torch.Tensor, labels: torch.Tensor, structures: torch.Tensor, scale: torch.Tensor
    ) -> torch.Tensor:
        """The sum over the chosen positions that have parts."""
        has_parts = (labels != PADDING) & (structures[..., 0] != 0)
        part_ids = structures[has_parts]
        rebuilt = states.new_zeros(states.shape, dtype=torch.float32)
        rebuilt[has_parts] = self.structure_activation(part_ids, self.composer.parts(part_ids), states[has_parts])
        return self._match_loss(scale * rebuilt, labels.masked_fill(~has_parts, PADDING))[has_parts].sum()

    def _balance_loss(self, ids: torch.Tensor, structures: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
        """`(B,)`: the mean over the sampled characters, which have no state to weigh their parts."""
        rebuilt = self.composer.sum_of_parts(structures.flatten(0, 1)).unflatten(0, ids.shape)
        return self._match_loss(scale * rebuilt, ids).mean(1)

    def _match_loss(self, rebuilt: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
        """`(B, N)`: -log σ(own score) - mean log σ(-score of a negative), for `(B, N, H)` sums of parts.

        The negatives are the row's other `ids`. They are as frequent as the targets, or parts would learn frequency.
        """
        embeddings = self._centred(ids.clamp(min=0))
        own, others = (rebuilt * embeddings).sum(-1), rebuilt @ embeddings.detach().mT
        is_negative = (ids[..., None] != ids[:, None]) & (ids[:, None] != PADDING)
        negative = (functional.softplus(others) * is_negative).sum(-1) / is_negative.sum(-1).clamp(min=1)
        return functional.softplus(-own) + negative

    def _centred(self, ids: torch.Tensor) -> torch.Tensor:
        return (functional.embedding(ids, self.get_input_embeddings().weight) - self.composer.centre.detach()).float()

    def _not_always_used(self) -> list[torch.Tensor]:
        heads = [self.bert.pooler, self.cls.predictions.transform, self.structure_activation]
        heads += [self.position_head] if self.config.predicts_positions else []
        return [self.cls.predictions.bias, *(parameter for head in heads for parameter in head.parameters())]


class _ForTasks(StructurePreTrainedModel):
    _keys_to_ignore_on_load_unexpected: ClassVar[list[str]] = ["structure_activation", "position_head"]


class StructureForSequenceClassification(_ForTasks, SequenceClassificationHead):
    pass


class StructureForTokenClassification(_ForTasks, TokenClassificationHead):
    pass


class StructureForQuestionAnswering(_ForTasks, QuestionAnsweringHead):
    pass


class StructureForMultipleChoice(_ForTasks, MultipleChoiceHead):
    pass


class StructureForMaskedLM(_ForTasks, MaskedLMHead):
    @functools.wraps(MaskedLMHead.forward)
    def forward(self, *args: Any, labels: torch.Tensor | None = None, **kwargs: Any) -> Any:
        # A stock collator also hides composed characters, and the head can only call those `[UNK]`.
        labels = None if labels is None else self.get_input_embeddings().without_composed(labels)
        return MaskedLMHead.forward(self, *args, labels=labels, **kwargs)
