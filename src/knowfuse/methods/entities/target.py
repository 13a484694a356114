"""Giving a backbone its knowledge and its mechanisms."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...errors import InputError
from ...knowledge.graphs.assembly import in_words
from ...knowledge.records import label_of
from ...modeling import BertWithEntities
from ...modeling.entity_outputs import SideAdapter
from ...tokenization import EntityTokenizer
from ...tokenization.plain_text import plain_copy
from ...vectors.table import MISSING
from ..backbone import load_backbone
from ..objectives.material import Material
from ..objectives.spelling import Speller
from ..vocabulary import as_tokenizer
from .carried import Carried
from .config import DESCRIPTION, TYPES, EntitiesConfig
from .encoding import TextVectors, unit
from .knowledge import KnowledgeWithVectors
from .marking import EntityEncoder
from .names import tokenizer_tables
from .tensors import store_tensors, tables_read_by
from .wordings import templates_by_relation

logger = logging.getLogger(__name__)

_PASSED_ON = (
    *("spliced_facts", "max_spliced_tokens", "neighbours", "retrieved"),
    *("max_facts", "max_candidates", "max_entity_length"),
)


class CarryingModel:
    """A checkpoint that has mechanisms already keeps all it has, and can only get one more side adapter."""

    def __init__(self, name: str, args: EntitiesConfig, knowledge: KnowledgeWithVectors) -> None:
        self.args, self.knowledge = args, knowledge
        self.backbone = backbone = load_backbone(name, BertWithEntities, args.dropout)
        self.config, self.is_new = backbone.model.config, not backbone.model.config.mechanisms
        if self.is_new:
            self._configure()
            self.carried = Carried.of(knowledge)
            backbone.tokenizer = as_tokenizer(EntityTokenizer, plain_copy(backbone.tokenizer), backbone.tokenizer)
            if tables_read_by(self.config):
                backbone.tokenizer.tables = tokenizer_tables(self.carried, args.max_candidates)
                if len(backbone.tokenizer.tables["candidates"][1]) == 0:
                    raise InputError("--knowledge: no name can be found in text: all are numbers, signs or letters")
        elif args.chosen != ["side_adapters"] or args.backbone_learning_rate:
            raise InputError(
                f"{name}: carries knowledge already. `knowfuse edit` changes that, and --mechanisms side_adapters adds "
                "a source beside it, with the rest frozen. For anything else, start from its backbone"
            )
        self.encoder = EntityEncoder(backbone.model, backbone.tokenizer.pad_token_id)

    def _configure(self) -> None:
        args, knowledge, layers = self.args, self.knowledge, self.config.num_hidden_layers
        args.require((args.knowledge_layer or 0) <= layers, "knowledge_layer", f"at most {layers} for this backbone")
        args.knowledge_layer = args.knowledge_layer or max(1, 2 * layers // 3)
        if "sentence_tree" in args.chosen and args.splice_descriptions is None:
            args.splice_descriptions = not (len(knowledge) and args.spliced_facts)
        _check_needs(args, knowledge)
        if "fact_memory" in args.chosen:
            _require_readable(knowledge.relations, Speller(self.backbone.tokenizer, args.max_entity_length))
        settings = {
            "mechanisms": args.chosen,
            "knowledge_layer": args.knowledge_layer,
            "tags": _tags(args, knowledge) if {"tags", "pooled"} & {*args.chosen} else [],
            "splice_descriptions": bool(args.splice_descriptions),
            "encodes_descriptions": knowledge.vectors is None,
            "mask_token_id": self.backbone.tokenizer.mask_token_id,
            "templates": templates_by_relation(knowledge.relations, args.templates or ()),
        }
        self.config.update({name: getattr(args, name) for name in _PASSED_ON} | settings)
        if knowledge.vectors and "entity_vectors" not in tables_read_by(self.config):
            logger.info("None of these mechanisms reads the entities' vectors.")

    def complete(self, material: Material) -> None:
        """Once the corpus is read."""
        model, args = self.backbone.model, self.args
        model.requires_grad_(args.backbone_learning_rate > 0)
        self.backbone_weights = {id(weight) for weight in model.parameters()}
        if self.is_new:
            self._carry(material)
            if not self.config.pretrained_mlm_head:
                transform = model.cls.predictions.transform.requires_grad_(True)
                self.backbone_weights -= set(map(id, transform.parameters()))
        if "side_adapters" in args.chosen:
            self._add_side_adapter()

    def _carry(self, material: Material) -> None:
        args, bert, read = self.args, self.backbone.model.to(self.args.device).bert, tables_read_by(self.config)
        is_quiet = args.disable_tqdm or args.process_index > 0
        texts, encoded = TextVectors(self.backbone.model, self.backbone.tokenizer, self.carried, is_quiet), {}
        if "entity_vectors" in read:
            encoded["entity_vectors"] = self._entity_vectors(texts)
        if "relation_vectors" in read:
            encoded["relation_vectors"] = texts.of_texts(self.carried.relations)
        if "mention_vectors" in read:
            vectors, entities = texts.of_mentions(material.trained.passages, args.mentions_per_entity)
            if not len(entities):
                raise InputError("--corpus: mention_memory finds no mention in the part that is trained on")
            owners = torch.as_tensor(self.knowledge.stand_ins)[entities]
            encoded |= {"mention_vectors": vectors, "mention_entities": owners}
        bert.carry(store_tensors(self.config, self.carried, self.backbone.tokenizer, encoded))
        bert.add_mechanisms()
        bert.mechanisms.to(bert.device)
        if encoded:
            texts.start_projections(bert)

    def _entity_vectors(self, texts: TextVectors) -> torch.Tensor:
        knowledge = self.knowledge
        if knowledge.vectors is None:
            return texts.of_entities(knowledge.stand_ins.tolist())
        rows = knowledge.vector_rows[knowledge.stand_ins]
        given, is_known = torch.as_tensor(knowledge.vectors.matrix[rows]), rows != MISSING
        vectors = unit(given - given[is_known].mean(0))
        if lacking := np.flatnonzero(~is_known).tolist():
            logger.warning(f"{len(lacking):,} of {len(rows):,} entities have no vector, and get one from their text.")
            wanted = list(map(self.carried.described_name, lacking))
            vectors[lacking] = texts.placed(wanted, np.flatnonzero(is_known), vectors, were_encoded=False)
        return vectors

    def _add_side_adapter(self) -> None:
        config, args, bert = self.config, self.args, self.backbone.model.bert
        args.adapter = args.adapter or f"source {len(config.side_adapters) + 1}"
        if args.adapter in (each["name"] for each in config.side_adapters):
            raise InputError(f"--adapter: the model already has one called {args.adapter!r}; choose another name")
        if "side_adapters" not in bert.mechanisms:
            earlier = dict(bert.mechanisms)
            config.mechanisms = [*config.mechanisms, "side_adapters"]
            bert.add_mechanisms()
            bert.mechanisms.update(earlier)
        config.side_adapters.append(
            {"name": args.adapter, "width": max(1, config.hidden_size // args.reduction_factor)}
        )
        bert.mechanisms["side_adapters"].adapters.append(SideAdapter(config, config.side_adapters[-1]["width"]))
        bert.mechanisms.to(bert.device)

    def write(self, folder: Path) -> None:
        self.backbone.model.save_pretrained(folder)
        self.backbone.tokenizer.save_pretrained(folder)


def _check_needs(args: EntitiesConfig, knowledge: Any) -> None:
    is_described = knowledge.is_described.any()
    lacking = {
        "fact_memory": not len(knowledge) and "triples",
        "fusion": args.neighbours != "none" and not len(knowledge) and "triples for --neighbours",
        "sentence_tree": args.splice_descriptions
        and not is_described
        and ("descriptions" if len(knowledge) else "triples or descriptions"),
    }
    for name in args.chosen:
        if need := lacking.get(name):
            raise InputError(f"--mechanisms: {name} needs {need}, and the knowledge has none")
    args.require(
        "sentence_tree" not in args.chosen or bool(args.splice_descriptions or (len(knowledge) and args.spliced_facts)),
        "splice_descriptions",
        "true if no facts are spliced",
    )


def _require_readable(relations: list[str], spell: Speller) -> None:
    """A fact memory would take all unknown words for such a relation."""
    if unread := [each for each in relations if set(spell(each)) == {spell.unknown}]:
        raise InputError(
            f"--model_name_or_path: it reads the relation {unread[0]!r} as unknown characters, so a fact memory could "
            "not tell it from other words; choose a backbone for that language"
        )


def _tags(args: EntitiesConfig, knowledge: Any) -> list[str]:
    offered = {label_of(relation): relation for relation in knowledge.relations}
    offered |= {TYPES: TYPES} if knowledge.types else {}
    offered |= {DESCRIPTION: DESCRIPTION} if knowledge.is_described.any() else {}
    tags = args.tags or [TYPES] * ("tags" in args.chosen or bool(knowledge.types))
    for tag in tags:
        if label_of(in_words(tag)) not in offered:
            has = "; ".join(sorted(offered.values())[:20]) or "no types, descriptions or relations"
            raise InputError(f"--tags: the knowledge has no {tag!r} (it has: {has})")
    return list(dict.fromkeys(offered[label_of(in_words(tag))] for tag in tags))
