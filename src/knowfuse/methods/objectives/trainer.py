from __future__ import annotations

import copy
import logging
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from accelerate.utils import gather_object
from transformers import set_seed

from ...errors import InputError
from ...knowledge.corpora import Corpus
from ...knowledge.entities import KnowledgeBase
from ...knowledge.graphs import GraphOptions
from ...training.fillers import IS_FILLER
from ...training.workload import Workload
from ...training.workspace import Workspace
from ..gains import Scores
from ..trainer import InfusionTrainer
from ..untouched import Untouched
from .config import ObjectivesConfig
from .material import Material
from .mixture import Batch, MixedExamples, Mixture, after_probe, collate, trained_items
from .needs import CORPUS, check_needs
from .objective import OBJECTIVES, Objective
from .probe import Probe
from .selection import CONTROL
from .spelling import Speller
from .targets import NewAdapter, WholeModel

logger = logging.getLogger(__name__)

UNK_SAMPLE = 2000
# One by the trained model, and the rest by the backbone.
READS_PER_QUESTION = 3
_STEPS, _TOKENS = "all steps", "all tokens"


class ObjectivesTrainer(InfusionTrainer):
    """Trains a masked language model, or an adapter on a BERT, with a mix of objectives.

    Args:
        model: The backbone's Hub id or folder.
        args: The settings, with `objectives`.
        knowledge: A `Graph`, a `Lexicon`, or anything that `KnowledgeBase.load` takes.
        corpus: A `Corpus`, or anything that `Corpus.load` takes, for the objectives that read text.
        kwargs: For `Trainer`, such as `callbacks`.

    Example:
        >>> args = ObjectivesConfig("out", objectives="triple_mask,mlm:0.5")
        >>> report = ObjectivesTrainer("FacebookAI/roberta-base", args, "triples.tsv").infuse()
    """

    method = "objectives"
    config_class: ClassVar[type[ObjectivesConfig]] = ObjectivesConfig
    knowledge_class: ClassVar[Any] = KnowledgeBase
    options_class: ClassVar[type] = GraphOptions
    reads_corpus = True
    plain_mlm: ClassVar = {"plain_mlm": True}
    plain_mlm_text = "the corpus, or else the descriptions"

    def __init__(
        self, model: str | Path, args: ObjectivesConfig, knowledge: Any, *, corpus: Any = None, **kwargs: Any
    ) -> None:
        args = copy.copy(args)
        workspace = Workspace(args.output_dir, args.should_save)
        self.knowledge = KnowledgeBase.of(knowledge)
        check_needs({name: OBJECTIVES[name].needs for name in args.selected}, self.knowledge, corpus is not None)
        if args.use_descriptions and not self.knowledge.is_described.any():
            logger.warning("--use_descriptions has no effect: the knowledge has none.")
        self.corpus = corpus if corpus is None or isinstance(corpus, Corpus) else Corpus.load(corpus)

        set_seed(args.seed)
        self.target = self.target_for(str(model), args)
        backbone, kinds = self.target.backbone, self.objectives_for(args)
        self.material = self.material_for(args)
        objectives, size, held_out_size = [kind(self.material) for kind in kinds], None, None
        weights = {kind.name: weight for kind, weight in kinds.items()}
        if args.plain_mlm:
            size = max(len(trained_items(each)) for each in objectives)
            held_out_size = max(len(each.items_learned_last()) for each in after_probe(objectives))
            objectives, weights = [OBJECTIVES[CONTROL](self.material)], {CONTROL: 1.0}
        self.weights = weights
        examples = MixedExamples(objectives, args.seed if args.data_seed is None else args.data_seed, size)
        makers = after_probe(objectives)
        learned_last = [each.items_learned_last() for each in makers]
        held_out = MixedExamples(makers, examples.seed, held_out_size, learned_last, spare_items=examples.items)
        replayed = MixedExamples(makers, examples.seed, size, examples.items)
        self.probes = dict(zip(weights, map(Probe, objectives, examples.items), strict=True))
        tokens_per_epoch = examples.mean_length() * len(examples)
        if args.max_tokens and args.max_steps <= 0:
            args.max_steps = max(
                1, round(args.max_tokens / tokens_per_epoch * -(-len(examples) // args.examples_per_step))
            )
        args.fit_defaults(backbone.model.config, len(examples))
        args.remove_unused_columns = False
        mixture = Mixture(self.target.encoder, objectives, list(weights.values()))
        settings = {"workspace": workspace, "train_dataset": examples, "data_collator": collate, **kwargs}
        settings |= {"held_out": held_out, "replayed": replayed}
        super().__init__(backbone, args, self.knowledge, self.corpus, model=mixture, **settings)
        backbone.model.config.knowfuse_infusions[-1] |= {"objectives": list(weights), "adapter": args.adapter}
        if self.shards and not isinstance(self.target, WholeModel):
            raise InputError("beside a frozen backbone, FSDP has little to shard; launch without it")
        # This process's sums of each loss, and all processes' at the last log.
        self._sums, self._logged = Counter[str](), Counter[str]()
        self.claim_workspace()
        trainable = sum(weight.numel() for weight in backbone.model.parameters() if weight.requires_grad)
        logger.info(f"Parameters: {trainable:,} train and {backbone.model.num_parameters() - trainable:,} are frozen.")

    def target_for(self, model: str, args: ObjectivesConfig) -> Any:
        return (NewAdapter if args.adapter else WholeModel)(model, args)

    def objectives_for(self, args: ObjectivesConfig) -> dict[type[Objective], float]:
        """With their weights."""
        return {OBJECTIVES[name]: weight for name, weight in args.selected.items()}

    def material_for(
        self, args: ObjectivesConfig, finds_mentions: bool = False, speller: type[Speller] = Speller
    ) -> Material:
        knowledge, backbone = self.knowledge, self.target.backbone
        finds_mentions |= any(CORPUS in OBJECTIVES[name].needs for name in args.selected)
        texts: Iterable[str] = ()
        if finds_mentions or args.plain_mlm or CONTROL in args.selected:
            texts = self.corpus or map(knowledge.described_name, range(len(knowledge.entities)))
            if not (self.corpus or knowledge.is_described.any()):
                logger.warning("With no corpus and no descriptions, mlm has only the entities' names to read.")
        elif self.corpus:
            logger.info("None of these objectives reads the corpus; add mlm to train on it too.")
            self.corpus = None
        spell = speller(backbone.tokenizer, args.max_entity_length)
        return Material(knowledge, texts, finds_mentions, spell, backbone.model.config, args)

    @property
    def holds_text(self) -> bool:
        return False

    def outline(self) -> dict[str, Any]:
        text = {"corpus": self.corpus.summary(), "mentions": self.material.matches} if self.corpus else {}
        return {"knowledge": self.knowledge.summary(), **text, "split": self.material.summary()}

    def workloads(self) -> list[Workload]:
        """An example may have many short rows, which would be timed as one long one."""
        (training,), length = super().workloads(), self.args.max_entity_length
        rows = training.mean_length / length
        asked = READS_PER_QUESTION * Batch([probe.questions for probe in self.probes.values()]).tokens
        asked += Batch([probe.solved_for_backbone for probe in self.probes.values()]).tokens
        return [
            Workload(training.inputs * rows, length, round(training.batch_size * rows) or 1, training.steps),
            Workload(asked / length, length, self.args.per_device_eval_batch_size),
        ]

    def infuse(self) -> dict[str, Any]:
        with self.whole_run():
            backbone = self.measure_backbone()
            result, probes = self.train_and_probe(lambda: self.probe_reports(backbone))
            findings = self.findings(probes)
            self.save_model(_internal_call=True)
            return self.write_report(findings, result)

    @property
    def carries_knowledge(self) -> bool:
        """Whether the model has all of the knowledge in tables, also what is held out."""
        return False

    def measure_backbone(self) -> dict[str, Scores]:
        """Before training: for each objective, the hits of the backbone's ordinary uses."""
        encoder, size = self.model.eval().encoder, self.args.per_device_eval_batch_size
        backbone = Untouched(self.backbone)
        with self.accelerator.autocast():
            return {name: probe.run_backbone(backbone, encoder, size) for name, probe in self.probes.items()}

    def probe_reports(self, backbone: dict[str, Scores]) -> dict[str, dict[str, Any]]:
        """Each objective's `probe` in the report, for the model as it is now."""
        return {
            name: self.probes[name].report(backbone[name], hits, self.probed_model, self.carries_knowledge)
            for name, hits in self.measure().items()
        }

    def measure(self, names: Iterable[str] | None = None) -> dict[str, np.ndarray]:
        """The hits of each objective's probe, or of these."""
        encoder, size = self.model.eval().encoder, self.args.per_device_eval_batch_size
        with self.accelerator.autocast():
            return {name: self.probes[name].run(encoder, size) for name in (self.probes if names is None else names)}

    def write_model(self, folder: Path, state_dict: Any) -> None:
        self.target.write(folder)

    def compute_loss(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        if IS_FILLER in inputs:
            return super().compute_loss(model, inputs, *args, **kwargs)
        loss, outputs = super().compute_loss(model, inputs, *args, return_outputs=True, **kwargs)
        # As in the logged loss, each step counts alike, also an epoch's last.
        in_step = float(torch.as_tensor(kwargs["num_items_in_batch"]).flatten()[0])
        self._sums.update(dict(zip(self.weights, (outputs["sums"].sum(0) / in_step).tolist(), strict=True)))
        self._sums.update({_STEPS: len(inputs["labels"]) / in_step, _TOKENS: inputs["batch"].tokens})
        return loss

    def log(self, logs: dict[str, float], *args: Any, **kwargs: Any) -> None:
        if "loss" in logs:
            sums, earlier = self._pooled_sums(), self._logged
            count, self._logged = sums[_STEPS] - earlier[_STEPS], sums
            logs |= {f"loss_{name}": (sums[name] - earlier[name]) / count for name in self.weights}
        super().log(logs, *args, **kwargs)

    def prepare_for_held_out(self) -> None:
        # `Trainer`'s next logged loss is of the second stage alone.
        self._logged = self._pooled_sums()

    def own_progress(self) -> dict[str, Any]:
        return {"sums": dict(self._pooled_sums()), "logged": dict(self._logged)}

    def restore_own_progress(self, progress: dict[str, Any]) -> None:
        self._sums = Counter(progress["sums"] if self.is_world_process_zero() else {})
        self._logged = Counter(progress["logged"])

    def _pooled_sums(self) -> Counter[str]:
        pooled = Counter[str]()
        for sums in gather_object([self._sums]):
            pooled.update(sums)
        return pooled

    def findings(self, probes: dict[str, dict[str, Any]]) -> dict[str, Any]:
        sums, spell = self._pooled_sums(), self.material.spell
        objectives: dict[str, Any] = {
            name: {
                "weight": self.weights[name],
                "items": len(probe.trained),
                "loss": sums[name] / sums[_STEPS],
                "probe": probes[name],
            }
            for name, probe in self.probes.items()
        }
        sample = np.random.default_rng(0).permutation(len(self.knowledge.entities))[:UNK_SAMPLE]
        return {
            "probe": next(iter(objectives.values()))["probe"],
            "objectives": objectives,
            "tokens": sums[_TOKENS],
            "vocabulary": {
                "unk_rate": float(np.mean([spell.unknown in spell(n) for n in self.knowledge.names(sample)]))
            },
        }
