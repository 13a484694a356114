from __future__ import annotations

import copy
import logging
import zlib
from contextlib import nullcontext
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from transformers import PrinterCallback, ProgressCallback, set_seed
from transformers.trainer_utils import TrainOutput

from ...charts import draw_groups
from ...errors import InputError
from ...knowledge.graphs import Graph, GraphOptions
from ...knowledge.graphs.graph import HEAD, RELATION
from ...knowledge.grouping import Group, Grouping
from ...modeling import BertAdapterFusionQA
from ...training.side_by_side import as_only_process, pooling_results, share_out
from ...training.stages import workload_of_stages
from ...training.workload import Workload
from ...training.workspace import Workspace
from ..backbone import load_backbone
from ..stock import save_stock_tokenizer
from ..trainer import InfusionTrainer
from ..untouched import Untouched
from .adapter_files import carry_over, restore_group, save_group
from .adapterhub import free_name, slug
from .baselines import MOST_RIVALS, BackboneRanker
from .config import AdapterFusionConfig
from .findings import probe_findings
from .group_trainer import GroupTrainer
from .probe import Ranker
from .queries import QueryBuilder, TailExamples

logger = logging.getLogger(__name__)

CHART_FILE = "groups.png"
UNK_SAMPLE = 20_000
# Frozen weights need no gradient, which is one of a step's three passes.
FROZEN_COST = 2 / 3
# One by the adapter, and the rest by the backbone.
READS_PER_QUESTION = 5


class AdapterFusionTrainer(InfusionTrainer):
    """Infuses a `Graph` into a BERT, as one adapter per group. Run again after a crash, it goes on where it was.

    Args:
        model: The backbone's Hub id or folder. A checkpoint of this method keeps its adapters, and gets more.
        args: The settings, or just the output folder.
        knowledge: A `Graph`, or anything that `Graph.load` takes.
        kwargs: For each group's `Trainer`, such as `callbacks`.

    Example:
        >>> report = AdapterFusionTrainer("google-bert/bert-base-uncased", "out", "triples.tsv").infuse()
    """

    method = "adapter_fusion"
    config_class = AdapterFusionConfig
    knowledge_class = Graph
    options_class = GraphOptions
    plain_mlm: ClassVar = {"objective": "mlm"}
    adds_adapters = True

    def __init__(
        self, model: str | Path, args: AdapterFusionConfig | str | Path, knowledge: Any, **kwargs: Any
    ) -> None:
        args = copy.copy(args) if isinstance(args, AdapterFusionConfig) else AdapterFusionConfig(output_dir=str(args))
        workspace, self.source, self.trainer_kwargs = Workspace(args.output_dir, args.should_save), str(model), kwargs
        self.graph = knowledge if isinstance(knowledge, Graph) else Graph.load(knowledge)
        self.grouping = Grouping(self.graph, args)

        set_seed(args.seed)
        backbone = load_backbone(model, BertAdapterFusionQA, args.dropout)
        encoder, config = backbone.model.bert, backbone.model.config
        longest = (config.max_position_embeddings - 3) // 2
        args.require(args.max_entity_length <= longest, "max_entity_length", f"at most {longest} for this backbone")
        self.earlier_groups = list(config.group_names)
        if self.earlier_groups:
            logger.info(
                f"The backbone's {len(self.earlier_groups)} adapters stay as they are. A task head is not kept."
            )
        self.groups: dict[str, Group] = {}
        for group in self.grouping.groups:
            name = free_name(group.name, config.group_names)
            encoder.add_group(name, max(1, config.hidden_size // args.reduction_factor))
            self.groups[name] = group
        self.builder = QueryBuilder(backbone.tokenizer, args.max_entity_length, config.type_vocab_size)
        self.records: list[dict[str, Any]] = []
        # `Trainer` wants a number of epochs, and each group settles its own.
        epochs, args.num_train_epochs = args.num_train_epochs, 1
        super().__init__(backbone, args, self.graph, workspace=workspace, processing_class=backbone.tokenizer)
        args.num_train_epochs = epochs
        if self.shards:
            raise InputError("adapters leave the backbone frozen, so FSDP has little to shard; launch without it")
        self.claim_workspace(
            grouping=[(name, zlib.crc32(each.all_triples.tobytes())) for name, each in self.groups.items()]
        )

    def outline(self) -> dict[str, Any]:
        return {"knowledge": self.graph.summary(), "grouping": self.grouping.summary()}

    def workloads(self) -> list[Workload]:
        workloads = [workload for group in self.groups.values() for workload in self._workloads_of(group)]
        return [*workloads, workloads[-1]._replace(inputs=min(len(self.graph.entities), MOST_RIVALS))]

    def _workloads_of(self, group: Group) -> list[Workload]:
        args = copy.copy(self.args)
        examples = TailExamples(self.graph, group.triples, self.builder, args.use_descriptions, args.seed)
        args.fit_defaults(self.model.config, len(examples))
        held_out_queries = len(np.unique(group.learned_last[:, [HEAD, RELATION]], axis=0))
        training = workload_of_stages(args, examples, held_out_queries)
        read = len(examples.tails) + READS_PER_QUESTION * sum(map(len, group.probes.values()))
        return [
            training._replace(inputs=FROZEN_COST * training.inputs),
            Workload(read, training.mean_length, args.per_device_eval_batch_size),
        ]

    def infuse(self) -> dict[str, Any]:
        with self.whole_run():
            result = self.train()
            findings = self._findings()
            self.save_model(_internal_call=True)
            return self.write_report(findings, result)

    def write_model(self, folder: Path, state_dict: Any) -> None:
        carry_over(self.source, self.earlier_groups, folder)
        self.model.save_pretrained(folder, state_dict=state_dict)
        save_stock_tokenizer(self.processing_class, folder)
        draw_groups(self.grouping.summary(), folder / CHART_FILE)

    def train(self) -> TrainOutput:
        """Train each adapter that the output folder does not hold yet, and save it there."""
        with self.workspace.held():
            self.check_machines()
            records = {name: restore_group(self.args.output_dir, self.model.bert, name) for name in self.groups}
            self.accelerator.wait_for_everyone()
            waiting = [name for name, record in records.items() if not record]
            if finished := len(records) - len(waiting):
                logger.info(f"Resuming: {finished} of {len(records)} adapters are finished.")
            self.ranker = Ranker(self.graph)
            if self.args.world_size > 1:
                taught = self._teach_side_by_side(waiting)
            else:
                taught = {name: self._teach(name, self.args) for name in waiting}
            self.records = [record or taught[name] for name, record in records.items()]
        self.model.requires_grad_(True)
        steps, seconds = (sum(record[key] for record in self.records) for key in ("steps", "seconds"))
        loss = sum(record["loss"] * record["steps"] for record in self.records) / steps
        held_out_steps = sum(record["held_out_steps"] for record in self.records)
        return TrainOutput(steps, loss, {"train_runtime": seconds, "held_out_steps": held_out_steps})

    def _teach_side_by_side(self, names: list[str]) -> dict[str, dict[str, Any]]:
        """A process that is alone accumulates the others' batches too, so each adapter gets the same steps."""
        encoder, args, is_quiet = self.model.bert, copy.copy(self.args), not self.is_world_process_zero()
        args.gradient_accumulation_steps *= args.world_size
        args.report_to = [] if is_quiet else args.report_to
        loads = {name: self._workloads_of(self.groups[name])[0] for name in names}
        together, shares = share_out(
            {name: load.inputs * load.mean_length for name, load in loads.items()}, args.world_size
        )
        own = shares[args.process_index]
        if side_by_side := sum(map(len, shares)):
            logger.info(
                f"{args.world_size} processes train {side_by_side} adapters side by side. Only the first one's are "
                "shown, and it then waits for the others."
            )
        pool: Any = pooling_results() if any(shares) else nullcontext({})
        with pool as results:
            records = {name: self._teach(name, self.args) for name in together}
            for name in own:
                with as_only_process():
                    record = self._teach(name, args, is_quiet)
                weights = encoder.adapters_of(name).state_dict()
                results[name] = record, {key: each.cpu() for key, each in weights.items()}
        for name, (record, weights) in results.items():
            encoder.adapters_of(name).load_state_dict(weights)
            records[name] = record
        return records

    def _teach(self, name: str, args: AdapterFusionConfig, is_quiet: bool = False) -> dict[str, Any]:
        group, encoder = self.groups[name], self.model.bert
        label = f"Adapter {list(self.groups).index(name) + 1}/{len(self.groups)}"
        settings = {"label": label, "workspace": self.workspace, "progress_name": slug(name), **self.trainer_kwargs}
        trainer = GroupTrainer(self.model, name, group, self.graph, self.builder, args, **settings)
        for printer in (PrinterCallback, ProgressCallback) if is_quiet else ():
            trainer.remove_callback(printer)
        trainable = sum(parameter.numel() for parameter in encoder.parameters() if parameter.requires_grad)
        logger.info(
            f"{label}, {name!r}: {len(group.triples):,} triples in {len(trainer.train_dataset):,} queries. "
            f"Parameters: {trainable:,} train and {encoder.num_parameters() - trainable:,} are frozen."
        )
        if len(trainer.tails) == 1:
            logger.warning("All its triples have the same tail, so it learns nothing; --selection merge pools groups.")
        record = trainer.teach(self.ranker)
        if self.args.should_save:
            save_group(self.args.output_dir, trainer.model, record, trainer.tails_table(), self.backbone.name)
            trainer.discard_progress()
        trainer.accelerator.free_memory()
        return record

    def _findings(self) -> dict[str, Any]:
        with self.model.using_groups([]), self.accelerator.autocast():
            backbone = BackboneRanker(Untouched(self.backbone), self.graph, self.builder, self.args.use_descriptions)
            probes = probe_findings(self.graph, list(self.groups.values()), self.records, backbone, self.args.seed)
        sample = np.random.default_rng(0).permutation(len(self.graph.entities))[:UNK_SAMPLE]
        unspelled = [
            self.processing_class.unk_token_id in self.builder.tokens(name) for name in self.graph.names(sample)
        ]
        return {
            **probes,
            "earlier_adapters": self.earlier_groups,
            "vocabulary": {"unk_rate": float(np.mean(unspelled))},
        }
