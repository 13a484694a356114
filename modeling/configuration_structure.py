from __future__ import annotations

from typing import Any, ClassVar

from .checkpoint import KnowfuseConfig

# A character that is in the table and not in the vocabulary has this id plus its code point.
FIRST_COMPOSED_ID = 1_000_000


class StructureEmbeddingsConfig(KnowfuseConfig):
    """`BertConfig`, and:

    Args:
        num_parts: Operators and components, after the padding at id 0.
        num_code_points: The table's highest code point, plus one.
        structure_length: Parts per character.
        composition_gate: At 0 a composed character is `[UNK]`, as it is to the backbone. At 1 it is its parts.
        unk_token_id: The id of `[UNK]`.
        predicts_positions: Whether there is a head that finds where shuffled tokens went.
        balance_weight: Weight of the structure loss on sampled characters, among which the rare are as likely as any.
    """

    model_type = "knowfuse-structure"
    keys_to_ignore_at_inference: ClassVar[list[str]] = ["last_hidden_state", "pooler_output"]
    auto_classes: ClassVar[dict[str, str]] = {
        "AutoConfig": "configuration_structure.StructureEmbeddingsConfig",
        "AutoModel": "modeling_structure.BertWithStructureEmbeddings",
        "AutoModelForMaskedLM": "modeling_structure.StructureForMaskedLM",
        "AutoModelForMultipleChoice": "modeling_structure.StructureForMultipleChoice",
        "AutoModelForQuestionAnswering": "modeling_structure.StructureForQuestionAnswering",
        "AutoModelForSequenceClassification": "modeling_structure.StructureForSequenceClassification",
        "AutoModelForTokenClassification": "modeling_structure.StructureForTokenClassification",
    }

    def __init__(
        self,
        num_parts: int = 1,
        num_code_points: int = 0,
        structure_length: int = 7,
        composition_gate: float = 0.0,
        unk_token_id: int = 100,
        predicts_positions: bool = False,
        balance_weight: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.num_parts = num_parts
        self.num_code_points = num_code_points
        self.structure_length = structure_length
        self.composition_gate = composition_gate
        self.unk_token_id = unk_token_id
        self.predicts_positions = predicts_positions
        self.balance_weight = balance_weight
