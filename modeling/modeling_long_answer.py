"""BERT that fills a run of mask tokens with a whole definition or name (Zheng et al., 2023).

Shapes: B rows, T tokens, H hidden size, S slots, L slot length, K candidates, A answer length.
Token id `-1 - n` stands for virtual token `n`, and -100 is padding.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import nn
from torch.nn import functional
from transformers.utils import ModelOutput, can_return_tuple

from .checkpoint import share_of_step, zero_loss_for
from .configuration_long_answer import LongAnswerPromptConfig
from .long_answer_index import PADDING, AnswerIndex
from .pipeline_long_answer import LongAnswerPipeline  # noqa: F401  (a checkpoint gets the files that this one imports)
from .task_heads import (
    EncoderWithMLMHead,
    MaskedLMHead,
    MultipleChoiceHead,
    QuestionAnsweringHead,
    SequenceClassificationHead,
    TokenClassificationHead,
)
from .unpadded import encode

# With `embedding`, so many of a row's best wrong answers are encoded anew in each step, beside the right one.
HARD_NEGATIVES = 2
# The weight of the loss over all stored names, which also keeps the encoder near the backbone.
INDEX_LOSS_WEIGHT = 0.5
_IMPOSSIBLE = -1e9


@dataclass
class LongAnswerOutput(ModelOutput):
    """
    Args:
        loss: With `labels`: the mean over rows of the answer loss plus the masked-token loss.
        last_hidden_state: `(B, T, H)`. Not with `candidate_ids`, which need only some of the states.
        pooler_output: `(B, H)`. Likewise.
        scores: With `candidate_ids`: for each slot, `(B, K)`.
        predictions: With `candidate_ids`: `(B, S)`, the best candidates. All that `Trainer` keeps in evaluation.
    """

    loss: torch.Tensor | None = None
    last_hidden_state: torch.Tensor | None = None
    pooler_output: torch.Tensor | None = None
    scores: tuple[torch.Tensor, ...] | None = None
    predictions: torch.Tensor | None = None
    hidden_states: tuple[torch.Tensor, ...] | None = None
    attentions: tuple[torch.Tensor, ...] | None = None


class BertForLongAnswerPrompt(EncoderWithMLMHead):
    """An encoder like `BertModel` that also scores candidate answers at the slots of a prompt."""

    config_class = LongAnswerPromptConfig

    def add_layers(self) -> None:
        self.virtual_embeddings = nn.Embedding(self.config.num_virtual_tokens, self.config.hidden_size)
        self.start_index(self.config.index_size)

    def start_index(self, size: int) -> None:
        """An empty one for so many names, which fills as they are needed."""
        self.config.index_size = size
        self.answer_index = AnswerIndex(size, self.config.hidden_size) if size else None

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        position_ids: torch.Tensor | None = None,
        inputs_embeds: torch.Tensor | None = None,
        slot_positions: torch.Tensor | None = None,
        focus_mask: torch.Tensor | None = None,
        candidate_ids: Sequence[Any] | None = None,
        labels: torch.Tensor | None = None,
        mlm_targets: torch.Tensor | None = None,
        num_items_in_batch: torch.Tensor | int | None = None,
        index_rows: Any = None,
        **kwargs: Any,
    ) -> LongAnswerOutput:
        """
        Args:
            slot_positions: `(B, S, L)`, where each slot's mask tokens are.
            focus_mask: `(B, T)`, the word in its sentence, or the text. Their mean state joins each slot's.
            candidate_ids: For each slot, the candidates' tokens: `(B, K, A)`, or `(1, K, A)` for all rows.
            labels: `(B, S)`, the index of the right candidate. 0 in a row without slots, so that every row counts.
            mlm_targets: `(B, T)`, the tokens to predict by plain masked language modelling.
            index_rows: For `embedding`: `(K,)`, where the index has the first slot's candidates, or -1.
        """
        if labels is not None and candidate_ids is None:
            raise ValueError("`labels` index `candidate_ids`; to train on a task, load an AutoModelFor... class")
        if input_ids is not None and inputs_embeds is None:
            inputs_embeds, input_ids = self.embed(input_ids), None
        bert, is_asked = self.bert, candidate_ids is not None
        if is_asked and slot_positions is not None and inputs_embeds is not None:
            bert = functools.partial(encode, bert, _read_at(inputs_embeds, slot_positions, focus_mask, mlm_targets))
        encoded = bert(
            input_ids,
            attention_mask=attention_mask,
            token_type_ids=token_type_ids,
            position_ids=position_ids,
            inputs_embeds=inputs_embeds,
            return_dict=True,
            **kwargs,
        )
        states, loss, scores, predictions = encoded.last_hidden_state, None, None, None
        if candidate_ids is not None and slot_positions is not None:
            positions = slot_positions.unbind(1)
            tables = [torch.as_tensor(ids, device=states.device) for ids in candidate_ids]
            if self.config.answer == "embedding":
                texts = self._pool(states, focus_mask)
                scores = self._score_texts(texts, tables, torch.as_tensor(index_rows, device=states.device))
            else:
                scores = tuple(self.score(states, *slot, focus_mask) for slot in zip(positions, tables, strict=True))
            predictions = torch.stack([each.argmax(1) for each in scores], dim=1)
            if labels is not None:
                losses = list(map(self._answer_loss, scores, labels.unbind(1)))
                if self.config.answer == "embedding":
                    fresh_loss = self._loss_on_hardest(texts, tables[0][0], scores[0], labels[:, 0])
                    losses[0] = fresh_loss + INDEX_LOSS_WEIGHT * losses[0]
                row_losses = torch.stack(losses, 1).masked_fill(slot_positions[..., 0] == PADDING, 0).sum(1)
                if mlm_targets is not None:
                    row_losses = row_losses + self.masked_token_loss(states, mlm_targets)
                loss = share_of_step(row_losses.mean(), labels, num_items_in_batch)
                head = self.cls.predictions
                loss = loss + zero_loss_for([*self.bert.pooler.parameters(), *head.transform.parameters(), head.bias])
        return LongAnswerOutput(
            loss=loss,
            last_hidden_state=None if is_asked else states,
            pooler_output=None if is_asked else encoded.pooler_output,
            scores=scores,
            predictions=predictions,
            hidden_states=encoded.hidden_states,
            attentions=encoded.attentions,
        )

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        """Embeddings of real and virtual tokens."""
        real = self.get_input_embeddings()(ids.clamp(min=0))
        return torch.where(ids[..., None] < 0, self.virtual_embeddings((-1 - ids).clamp(min=0)), real)

    @torch.no_grad()
    def start_virtual_tokens(self, answer_tokens: torch.Tensor) -> None:
        """Virtual tokens 0 and 1 stand for no token in particular, so they start as the mean of the answers' tokens.

        Token 0 ends answers, and is the centre for `similarity`. The others start scattered around it.
        """
        embeddings, virtual = self.get_input_embeddings().weight, self.virtual_embeddings.weight
        virtual[:] = torch.bincount(answer_tokens, minlength=len(embeddings)).float() @ embeddings / len(answer_tokens)
        virtual[2:] += torch.randn_like(virtual[2:]) * embeddings.std()

    def score(
        self,
        states: torch.Tensor,
        positions: torch.Tensor,
        candidate_ids: torch.Tensor,
        focus_mask: torch.Tensor | None = None,
    ) -> torch.Tensor:
        """`(B, K)` scores for one slot at `(B, L)` positions."""
        slot = torch.take_along_dim(states, positions.clamp(min=0)[..., None], dim=1)
        if focus_mask is not None:
            slot = slot + _mean(states, focus_mask)[:, None]
        if self.config.pretrained_mlm_head:
            slot = self.cls.predictions.transform(slot)
        tokens, indices, is_token = _distinct_tokens(candidate_ids)
        # Half precision would tie many of thousands of candidates.
        with torch.autocast(states.device.type, enabled=False):
            if self.config.answer == "similarity":
                scores = self._cosines(_mean(slot.float(), positions != PADDING), tokens, indices, is_token)
            else:
                # The mean ranks as the sum does, and is far less sure of itself.
                lengths = (positions != PADDING).sum(1, keepdim=True).clamp(min=1)
                scores = self._log_likelihoods(slot.float(), tokens, indices, is_token) / lengths
        return scores.masked_fill(~is_token[..., 0], _IMPOSSIBLE)

    def encode_names(self, ids: torch.Tensor) -> torch.Tensor:
        """`(K, H)` vectors of length 1, for `(K, A)` tokens."""
        mask = ids != PADDING
        width = int(mask.sum(1).max())
        mask = mask[:, :width]
        embedded = self.embed(ids[:, :width].masked_fill(~mask, 0))
        states = encode(self.bert, mask, inputs_embeds=embedded, attention_mask=mask, return_dict=True)
        return functional.normalize(self._pool(states.last_hidden_state, mask), dim=-1)

    def _pool(self, states: torch.Tensor, mask: Any) -> torch.Tensor:
        return states[:, 0].float() if self.config.pooling == "cls" else _mean(states.float(), mask)

    def _score_texts(
        self, texts: torch.Tensor, tables: list[torch.Tensor], index_rows: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        """For `embedding`: the `(B, H)` texts against the names' vectors, and then against any categories."""
        assert self.answer_index is not None
        names = self.answer_index(tables[0][0], index_rows, self.encode_names)
        with torch.autocast(texts.device.type, enabled=False):
            scores = [functional.normalize(texts, dim=-1) @ names.T / self.config.similarity_temperature]
        for ids in tables[1:]:
            # Through a layer of its own, so that the category does not pull the text's vector away from the name.
            projected = self.cls.predictions.transform(texts.to(self.dtype)).float()
            with torch.autocast(texts.device.type, enabled=False):
                scores.append(self._cosines(projected, *_distinct_tokens(ids)))
        return tuple(scores)

    def _loss_on_hardest(
        self, texts: torch.Tensor, ids: torch.Tensor, scores: torch.Tensor, labels: torch.Tensor
    ) -> torch.Tensor:
        """`(B,)`: cross-entropy among the right name and the row's best wrong ones, which trains the names' side.

        Other rows' names are no negatives, so that a row's loss does not depend on its batch.
        """
        wrong = scores.detach().scatter(1, labels[:, None], _IMPOSSIBLE)
        hardest = wrong.topk(min(HARD_NEGATIVES, len(ids) - 1)).indices
        encoded, places = torch.cat([labels[:, None], hardest], 1).unique(return_inverse=True)
        names = self.encode_names(ids[encoded])
        with torch.autocast(texts.device.type, enabled=False):
            cosines = (functional.normalize(texts, dim=-1) @ names.T).gather(1, places)
        return -(cosines / self.config.similarity_temperature).log_softmax(1)[:, 0]

    def _cosines(
        self, slot: torch.Tensor, tokens: torch.Tensor, indices: torch.Tensor, is_token: torch.Tensor
    ) -> torch.Tensor:
        # Uncentred, all embeddings share one direction that swamps their differences.
        table = (self.embed(tokens) - self.virtual_embeddings.weight[0]).float()
        lengths = is_token.sum(-1).flatten()
        answers = functional.embedding_bag(indices[is_token], table, lengths.cumsum(0) - lengths, mode="mean")
        answers = answers.unflatten(0, indices.shape[:2])
        products = torch.einsum("bh,bkh->bk", functional.normalize(slot, dim=-1), answers)
        cosines = products / answers.norm(dim=-1).clamp(min=1e-8)
        return cosines / self.config.similarity_temperature

    def _log_likelihoods(
        self, slot: torch.Tensor, tokens: torch.Tensor, indices: torch.Tensor, is_token: torch.Tensor
    ) -> torch.Tensor:
        """The softmax at each position runs over the tokens that the row's candidates have there."""
        logits = functional.linear(slot[:, : indices.shape[-1]], self.embed(tokens).float())
        indices, is_token = indices.transpose(1, 2), is_token.transpose(1, 2)
        uses = logits.new_zeros(len(indices), *logits.shape[1:]).scatter_add_(2, indices, is_token.float())
        log_probabilities = logits.masked_fill(uses == 0, _IMPOSSIBLE).log_softmax(-1)
        return log_probabilities.gather(2, indices.expand(len(slot), -1, -1)).masked_fill(~is_token, 0).sum(1)

    def _answer_loss(self, scores: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        """`(B,)`: cross-entropy over one slot's candidates and, for token answers, over each position's tokens."""
        losses = functional.cross_entropy(scores, labels, reduction="none")
        if self.config.answer in ("discrete", "continuous"):
            losses = losses - scores.gather(1, labels[:, None]).squeeze(1)
        return losses

    def masked_token_loss(self, states: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """`(B,)`: each row's mean loss. The vocabulary projection runs only where there is a target."""
        is_target = targets != PADDING
        losses = states.new_zeros(targets.shape, dtype=torch.float32)
        if is_target.any():
            logits = self.cls(states[is_target]).float()
            losses[is_target] = functional.cross_entropy(logits, targets[is_target], reduction="none")
        return losses.sum(1) / is_target.sum(1).clamp(min=1)


def _read_at(embedded: torch.Tensor, positions: torch.Tensor, focus_mask: Any, mlm_targets: Any) -> torch.Tensor:
    """`(B, T)`: the states that scores and losses depend on."""
    is_read = embedded.new_zeros(embedded.shape[:2], dtype=torch.bool).scatter(
        1, positions.flatten(1).clamp(min=0), True
    )
    if focus_mask is not None:
        is_read |= focus_mask.bool()
    return is_read if mlm_targets is None else is_read | (mlm_targets != PADDING)


def _distinct_tokens(candidate_ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The tokens that some candidate has, so that the whole vocabulary is never looked up; for each place in
    `candidate_ids`, which of them it holds; and whether it holds any.
    """
    is_token = candidate_ids != PADDING
    tokens, inverse = candidate_ids[is_token].unique(return_inverse=True)
    return tokens, torch.zeros_like(candidate_ids).masked_scatter_(is_token, inverse), is_token


def _mean(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)


class _WithoutPrompts:
    """The knowledge is in the encoder's weights, so a task head has no use for the virtual tokens or the index."""

    _keys_to_ignore_on_load_unexpected: ClassVar[list[str]] = ["virtual_embeddings", "answer_index"]


class LongAnswerPromptForSequenceClassification(_WithoutPrompts, SequenceClassificationHead):
    config_class = LongAnswerPromptConfig


class LongAnswerPromptForTokenClassification(_WithoutPrompts, TokenClassificationHead):
    config_class = LongAnswerPromptConfig


class LongAnswerPromptForQuestionAnswering(_WithoutPrompts, QuestionAnsweringHead):
    config_class = LongAnswerPromptConfig


class LongAnswerPromptForMultipleChoice(_WithoutPrompts, MultipleChoiceHead):
    config_class = LongAnswerPromptConfig


class LongAnswerPromptForMaskedLM(_WithoutPrompts, MaskedLMHead):
    config_class = LongAnswerPromptConfig
