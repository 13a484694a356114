from __future__ import annotations

from typing import Any, ClassVar

from .checkpoint import KnowfuseConfig


class EntityModelConfig(KnowfuseConfig):
    """`BertConfig`, and:

    Args:
        mechanisms: Any of the names in `MECHANISMS`. With none, the model is a BERT.
        table_shapes: The shape of each table in the model's store.
        knowledge_layer: The mechanisms between layers come after this many.
        tags: What `tags` and `pooled` know of an entity: "types", "description", or its tails by these relations.
        spliced_facts: Facts per mention in the sentence tree.
        splice_descriptions: Whether the tree has descriptions too.
        max_spliced_tokens: Tokens per row in all of the tree's branches. They do not count against the text's.
        neighbours: How `fusion` adds an entity's neighbours: "none", by "graph" attention, or chosen by the "text".
        max_facts: Facts per entity that `fusion`, `tags` and the tree choose from. `fact_memory` reads all.
        max_candidates: Entities per name.
        max_entity_length: Tokens of a name or a description.
        retrieved: The entries that `entity_memory` and `mention_memory` read for a mention.
        side_adapters: Each adapter's name and width.
        encodes_descriptions: Whether the backbone made the entities' vectors, and not a file.
        mask_token_id: A mention with this token in it is not looked up, or it would give itself away.
        templates: By relation, a wording of the user's that the fact memory was trained on.
    """

    model_type = "knowfuse-entities"
    auto_classes: ClassVar[dict[str, str]] = {
        "AutoConfig": "configuration_entities.EntityModelConfig",
        "AutoModel": "modeling_entities.BertWithEntities",
        "AutoModelForMaskedLM": "modeling_entities.EntitiesForMaskedLM",
        "AutoModelForMultipleChoice": "modeling_entities.EntitiesForMultipleChoice",
        "AutoModelForQuestionAnswering": "modeling_entities.EntitiesForQuestionAnswering",
        "AutoModelForSequenceClassification": "modeling_entities.EntitiesForSequenceClassification",
        "AutoModelForTokenClassification": "modeling_entities.EntitiesForTokenClassification",
    }

    def __init__(
        self,
        mechanisms: list[str] | None = None,
        table_shapes: dict[str, list[int]] | None = None,
        knowledge_layer: int = 1,
        tags: list[str] | None = None,
        spliced_facts: int = 4,
        splice_descriptions: bool = False,
        max_spliced_tokens: int = 128,
        neighbours: str = "none",
        max_facts: int = 32,
        max_candidates: int = 8,
        max_entity_length: int = 32,
        retrieved: int = 8,
        side_adapters: list[dict[str, Any]] | None = None,
        encodes_descriptions: bool = True,
        mask_token_id: int = 103,
        templates: dict[str, str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.mechanisms = list(mechanisms or ())
        self.table_shapes = dict(table_shapes or {})
        self.knowledge_layer = knowledge_layer
        self.tags = list(tags or ())
        self.spliced_facts = spliced_facts
        self.splice_descriptions = splice_descriptions
        self.max_spliced_tokens = max_spliced_tokens
        self.neighbours = neighbours
        self.max_facts = max_facts
        self.max_candidates = max_candidates
        self.max_entity_length = max_entity_length
        self.retrieved = retrieved
        self.side_adapters = list(side_adapters or ())
        self.encodes_descriptions = encodes_descriptions
        self.mask_token_id = mask_token_id
        self.templates = dict(templates or {})
