from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..gains import Scores
from ..objectives import Objective, ObjectivesTrainer
from ..objectives.material import Material
from ..objectives.spelling import Speller
from .config import EntitiesConfig
from .fact_lookup import FactLookup
from .knowledge import KnowledgeWithVectors, VectorOptions
from .late_mentions import tables_with_all_mentions
from .marking import MarkingSpeller
from .names import count_unreachable
from .target import CarryingModel


class EntitiesTrainer(ObjectivesTrainer):
    """Gives a BERT the knowledge and the mechanisms that look it up, and trains those by a mix of objectives.

    Args:
        model: The backbone's Hub id or folder.
        args: The settings, or just the output folder.
        knowledge: A `Graph`, a `Lexicon`, or anything that `KnowledgeBase.load` takes.
        corpus: A `Corpus`, or anything that `Corpus.load` takes, for `mention_memory` and objectives that read text.
        vectors: The entities' `Vectors`, or anything that `Vectors.load` takes. Default: encoded descriptions.
        kwargs: For `Trainer`, such as `callbacks`.

    Example:
        >>> args = EntitiesConfig("out", mechanisms="sentence_tree,fact_memory")
        >>> report = EntitiesTrainer("google-bert/bert-base-uncased", args, "triples.tsv").infuse()
    """

    method = "entities"
    config_class = EntitiesConfig
    knowledge_class = KnowledgeWithVectors
    options_class = VectorOptions

    def __init__(
        self,
        model: str | Path,
        args: EntitiesConfig | str | Path,
        knowledge: Any,
        *,
        corpus: Any = None,
        vectors: Any = None,
        **kwargs: Any,
    ) -> None:
        args = copy.copy(args) if isinstance(args, EntitiesConfig) else EntitiesConfig(str(args))
        knowledge = KnowledgeWithVectors.of(knowledge, vectors)
        args.fit_to(has_triples=len(knowledge) > 0)
        if "mention_memory" in args.chosen and corpus is None:
            raise InputError("--mechanisms: mention_memory needs text that mentions the entities; give --corpus")
        super().__init__(model, args, knowledge, corpus=corpus, **kwargs)
        self.processing_class = self.backbone.tokenizer
        is_lacking = "mention_memory" in args.chosen and not args.plain_mlm and len(self.material.learned_last.passages)
        self._whole_tables = tables_with_all_mentions(self.target, self.material) if is_lacking else None
        if not args.plain_mlm:
            self._note_knowledge(knowledge)

    def target_for(self, model: str, args: Any) -> Any:
        if args.plain_mlm:
            args.adapter = None
            return super().target_for(model, args)
        return CarryingModel(model, args, self.knowledge)  # type: ignore[arg-type]

    def objectives_for(self, args: Any) -> dict[type[Objective], float]:
        looks_up = "fact_memory" in args.chosen and not args.plain_mlm
        return {**({FactLookup: 1.0} if looks_up else {}), **super().objectives_for(args)}

    def material_for(self, args: Any, finds_mentions: bool = False, speller: type[Speller] = Speller) -> Material:
        if args.plain_mlm:
            return super().material_for(args)
        material = super().material_for(args, "mention_memory" in args.chosen, MarkingSpeller)
        self.target.complete(material)
        return material

    def _note_knowledge(self, knowledge: KnowledgeWithVectors) -> None:
        noted = self.backbone.model.config.knowfuse_infusions[-1]
        noted |= {"mechanisms": self.args.chosen, "trained_backbone": self.args.backbone_learning_rate > 0}
        if knowledge.vectors and "entity_vectors" in self.backbone.model.config.table_shapes:
            history = knowledge.vectors.report.get("history", ())
            noted["sources"] = [*noted["sources"], knowledge.vectors.name]
            noted["has_umls"] |= any(step.get("has_umls") for step in history)

    @property
    def holds_text(self) -> bool:
        return bool(getattr(self.backbone.tokenizer, "tables", None))

    def create_optimizer(self, *args: Any, **kwargs: Any) -> Any:
        is_new, optimizer = self.optimizer is None, super().create_optimizer(*args, **kwargs)
        if is_new and self.args.backbone_learning_rate and not self.args.plain_mlm:
            for group in list(optimizer.param_groups):
                of_backbone = [each for each in group["params"] if id(each) in self.target.backbone_weights]
                group["params"] = [each for each in group["params"] if id(each) not in self.target.backbone_weights]
                optimizer.add_param_group({**group, "params": of_backbone, "lr": self.args.backbone_learning_rate})
        return optimizer

    @property
    def carries_knowledge(self) -> bool:
        """A checkpoint that only gets a side adapter carries other knowledge."""
        return self.holds_text and self.target.is_new

    def prepare_for_held_out(self) -> None:
        super().prepare_for_held_out()
        if self._whole_tables:
            self.backbone.model.bert.carry(self._whole_tables)

    def measure_backbone(self) -> dict[str, Scores]:
        """Without the mechanisms, unless the backbone came with them. Only a memory can be asked for a fact."""
        with self._looking_up(not self.carries_knowledge):
            return {**super().measure_backbone(), FactLookup.name: {}}

    def probe_reports(self, backbone: dict[str, Scores]) -> dict[str, dict[str, Any]]:
        """Heads train too, so only `without_lookup` shows what the knowledge adds."""
        reports = super().probe_reports(backbone)
        if self.holds_text:
            with self._looking_up(False):
                hits = self.measure(self.probes.keys() - {FactLookup.name})
            for name, report in reports.items():
                report["without_lookup"] = float(hits[name].mean()) if len(hits.get(name, ())) else None
        return reports

    @contextmanager
    def _looking_up(self, is_on: bool) -> Iterator[None]:
        self.target.encoder.finds_entities = is_on
        try:
            yield
        finally:
            self.target.encoder.finds_entities = True

    def outline(self) -> dict[str, Any]:
        if not self.holds_text:
            return super().outline()
        tables = self.backbone.tokenizer.tables
        sizes = {"entities": len(tables["ids"]), "facts": len(tables["facts"][0])}
        return {**super().outline(), "carried": {**sizes, "unreachable": count_unreachable(tables)}}
