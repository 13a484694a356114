"""BERT that looks up the entities of its text, and uses what it holds about them (Wang et al., sections 5.1 and 5.3).

Shapes: B rows, T tokens, H hidden size.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from transformers import BertModel
from transformers.utils import ModelOutput, can_return_tuple, logging

from .adapter_layers import IdentityLinear, ZeroLinear
from .checkpoint import KnowfusePreTrainedModel
from .configuration_entities import EntityModelConfig
from .entity_answers import TellsItsKnowledge
from .entity_inputs import EntityEmbedding, SentenceTree, Sequence, Tags
from .entity_layers import BESIDE, BETWEEN, INPUT, OUTPUT, SPLICE, Mechanism
from .entity_memories import EntityMemory, FactMemory, Linker, MentionMemory
from .entity_outputs import EntityFusion, Pooled, SideAdapters, padding_bias
from .entity_questions import is_asked  # noqa: F401  (a checkpoint gets the files that this one imports)
from .entity_reading import Reading, Use
from .entity_store import Store
from .task_heads import (
    EncoderWithMLMHead,
    MaskedLMHead,
    MultipleChoiceHead,
    QuestionAnsweringHead,
    SequenceClassificationHead,
    TokenClassificationHead,
)
from .unpadded import run_layer

logger: Any = logging.get_logger("transformers.knowfuse")

# In the order in which they run.
MECHANISMS: dict[str, type[Mechanism]] = {
    each.name: each
    for each in (
        *(Tags, EntityEmbedding, SentenceTree),
        *(Linker, EntityMemory, MentionMemory, FactMemory),
        *(SideAdapters, EntityFusion, Pooled),
    )
}


@dataclass
class EntitiesOutput(ModelOutput):
    """
    Args:
        last_hidden_state: `(B, T, H)`. As in `hidden_states` and `attentions`, spliced tokens are left out.
        knowledge: With `output_knowledge`: each `Use` of an entity or a fact.
    """

    last_hidden_state: torch.Tensor | None = None
    pooler_output: torch.Tensor | None = None
    hidden_states: tuple[torch.Tensor, ...] | None = None
    attentions: tuple[torch.Tensor, ...] | None = None
    knowledge: list[Use] | None = None


class BertWithMechanisms(BertModel):
    """The encoder, which is `model.bert` in every class below."""

    config_class = EntityModelConfig
    _supports_flash_attn = _supports_flex_attn = False

    def post_init(self) -> None:
        self.store = Store(self.config.table_shapes)
        self.add_mechanisms()
        super().post_init()

    def add_mechanisms(self) -> None:
        """New ones, as the config names them."""
        if unknown := set(self.config.mechanisms) - MECHANISMS.keys():
            raise ValueError(f"{min(unknown)!r} is not one of the mechanisms: {', '.join(MECHANISMS)}")
        chosen = {name: kind(self.config) for name, kind in MECHANISMS.items() if name in self.config.mechanisms}
        self.mechanisms = nn.ModuleDict(chosen)

    def carry(self, tables: dict[str, torch.Tensor]) -> None:
        """Replace all knowledge. The weights stay."""
        self.config.table_shapes = {name: list(table.shape) for name, table in tables.items()}
        self.store = Store(self.config.table_shapes).to(self.device, self.dtype)
        self.store.load_state_dict(tables)

    def _init_weights(self, module: nn.Module) -> None:
        if not isinstance(module, ZeroLinear | IdentityLinear):
            super()._init_weights(module)

    @can_return_tuple
    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        position_ids: torch.Tensor | None = None,
        inputs_embeds: torch.Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        output_knowledge: bool = False,
        **kwargs: Any,
    ) -> EntitiesOutput:
        """
        Args:
            token_type_ids: `(B, T)`, as this checkpoint's tokenizer gives them: they also mark the mentions.
        """
        attentions: list[Any] | None = [] if self._is_asked("output_attentions", output_attentions) else None
        inputs = input_ids, attention_mask, token_type_ids, position_ids, inputs_embeds
        states, reading = self.read(*inputs, attentions=attentions, records=output_knowledge)
        length, layer_states = states.shape[1], (*reading.layer_states[:-1], states)
        return EntitiesOutput(
            last_hidden_state=states,
            pooler_output=self.pooler and self.pooler(states),
            hidden_states=layer_states if self._is_asked("output_hidden_states", output_hidden_states) else None,
            attentions=tuple(each[..., :length, :length] for each in attentions or () if each is not None) or None,
            knowledge=reading.uses,
        )

    def read(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        position_ids: torch.Tensor | None = None,
        inputs_embeds: torch.Tensor | None = None,
        attentions: list[Any] | None = None,
        records: bool = False,
    ) -> tuple[torch.Tensor, Reading]:
        """The last states, and all that led to them. `attentions` gets each layer's weights."""
        # An older torch may lack `is_exporting`.
        if torch.jit.is_tracing() or getattr(torch.compiler, "is_exporting", bool)():
            raise NotImplementedError("a model that looks entities up cannot be traced: its steps depend on the text")
        if token_type_ids is None and self.config.table_shapes:
            logger.warning_once("Without the tokenizer's token_type_ids, the model sees no entities.")
        embeddings = self.get_input_embeddings()(input_ids) if inputs_embeds is None else inputs_embeds
        zeros = embeddings.new_zeros(embeddings.shape[:2], dtype=torch.long)
        is_real = zeros == 0 if attention_mask is None else attention_mask.bool()
        is_mask = zeros.bool() if input_ids is None else input_ids == self.config.mask_token_id
        reading = Reading(self, zeros if token_type_ids is None else token_type_ids, is_real, is_mask, records)

        length = zeros.shape[1]
        positions = zeros + (torch.arange(length, device=zeros.device) if position_ids is None else position_ids)
        embeddings = self._at(INPUT, embeddings, reading)
        text = Sequence(embeddings, reading.segments, positions, padding_bias(is_real, embeddings.dtype))
        tree = self._at(SPLICE, text, reading)
        states = self.embeddings(
            inputs_embeds=tree.embeddings, token_type_ids=tree.segments, position_ids=tree.positions
        )
        reading.layer_states.append(states[:, :length])
        for depth, layer in enumerate(self.encoder.layer, 1):
            states = self._through(layer, states, tree.bias, attentions)
            if depth == self.config.knowledge_layer:
                states = torch.cat([self._at(BETWEEN, states[:, :length], reading), states[:, length:]], 1)
            reading.layer_states.append(states[:, :length])
        return self._at(OUTPUT, self._at(BESIDE, states[:, :length].contiguous(), reading), reading), reading

    def _at(self, place: str, given: Any, reading: Reading) -> Any:
        for mechanism in self.mechanisms.values():
            if mechanism.place == place:
                given = mechanism(given, reading)
        return given

    def _through(self, layer: Any, states: torch.Tensor, bias: torch.Tensor, attentions: list[Any] | None) -> Any:
        if attentions is None:
            return run_layer(layer, states, bias)
        with layer.attention.self.register_forward_hook(lambda _, __, output: attentions.append(output[1])):
            return run_layer(layer, states, bias, output_attentions=True)

    def _is_asked(self, name: str, given: bool | None) -> bool:
        return getattr(self.config, name) if given is None else given


class EntitiesPreTrainedModel(TellsItsKnowledge, KnowfusePreTrainedModel):
    config_class = EntityModelConfig
    encoder_class = BertWithMechanisms
    _supports_flash_attn = _supports_flex_attn = False


class BertWithEntities(EntitiesPreTrainedModel, EncoderWithMLMHead):
    """An encoder like `BertModel`, with the knowledge and the mechanisms that its config names."""

    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        **kwargs: Any,
    ) -> EntitiesOutput:
        return self.bert(input_ids, attention_mask, token_type_ids, **kwargs)


class EntitiesForSequenceClassification(EntitiesPreTrainedModel, SequenceClassificationHead):
    pass


class EntitiesForTokenClassification(EntitiesPreTrainedModel, TokenClassificationHead):
    pass


class EntitiesForQuestionAnswering(EntitiesPreTrainedModel, QuestionAnsweringHead):
    pass


class EntitiesForMultipleChoice(EntitiesPreTrainedModel, MultipleChoiceHead):
    pass


class EntitiesForMaskedLM(EntitiesPreTrainedModel, MaskedLMHead):
    pass
