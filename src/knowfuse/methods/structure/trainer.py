from __future__ import annotations

import copy
import logging
from collections import Counter
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from tqdm.auto import tqdm
from transformers import set_seed

from ...charts import draw_frequencies
from ...errors import InputError
from ...figures import SAVED
from ...knowledge.corpora import Corpus
from ...knowledge.records import is_chinese
from ...knowledge.structures import StructureOptions, StructureTable
from ...modeling import BertWithStructureEmbeddings
from ...training.workload import Workload
from ...training.workspace import Workspace
from ..backbone import load_backbone
from ..trainer import InfusionTrainer
from ..untouched import Untouched
from .characters import HAS_LEARNED_HELD_OUT
from .config import StructureConfig
from .coverage import unknown_rates
from .examples import StructureCollator, StructureExamples, count_passages
from .lamb import Lamb
from .packing import HoldOut, PackedText, pack
from .parts_probe import parts_report, rank_from_parts
from .preparation import prepare
from .probe import Answers, CharacterProbe

logger = logging.getLogger(__name__)

CHART_FILE = "frequencies.png"
CHARACTERS_FOR_RATES = 200_000


class StructureTrainer(InfusionTrainer):
    """Trains a BERT on a corpus, with the structure of Chinese characters.

    Args:
        model: The backbone's Hub id or folder.
        args: The settings, or just the output folder.
        knowledge: A `StructureTable`, or anything that `StructureTable.load` takes. Default: BabelStone's table.
        corpus: A `Corpus`, or anything that `Corpus.load` takes.
        kwargs: For `Trainer`, such as `callbacks`.

    Example:
        >>> report = StructureTrainer("google-bert/bert-base-chinese", "out", corpus="records.txt").infuse()
    """

    method = "structure"
    config_class = StructureConfig
    knowledge_class = StructureTable
    options_class = StructureOptions
    reads_corpus = True
    required_source = "corpus"
    plain_mlm: ClassVar = {"structure_loss": False, "add_characters": False, "compose_characters": False}

    def __init__(
        self,
        model: str | Path,
        args: StructureConfig | str | Path,
        knowledge: Any = None,
        *,
        corpus: Any,
        **kwargs: Any,
    ) -> None:
        args = copy.copy(args) if isinstance(args, StructureConfig) else StructureConfig(output_dir=str(args))
        workspace = Workspace(args.output_dir, args.should_save)
        self.corpus = corpus if isinstance(corpus, Corpus) else Corpus.load(corpus)
        self.table = knowledge if isinstance(knowledge, StructureTable) else StructureTable.load(knowledge or ())

        set_seed(args.seed)
        backbone = load_backbone(model, BertWithStructureEmbeddings, args.dropout, args.from_scratch)
        if args.max_seq_length > (longest := backbone.model.config.max_position_embeddings):
            raise InputError(f"--max_seq_length: the backbone takes at most {longest} tokens")
        self.text = _packed(self.corpus, args)
        backbone.model.config.update({"balance_weight": args.balance_weight})
        if args.word_task == "plm":
            backbone.model.add_position_head()
        texts = self.text, self.text.of_held_out()
        takes_all = args.takes_all(sum(count_passages(text, args.max_seq_length) for text in texts))
        in_corpus = set().union(*(text.counts for text in texts)) if takes_all else self.text.counts
        tokenizer, self.characters = prepare(backbone, self.table, in_corpus, args)

        examples = StructureExamples(self.text, tokenizer, self.characters, args)
        self.probes = {
            key: CharacterProbe(self.text, examples.encode, backbone.tokenizer, args.max_seq_length, whole_words)
            for key, whole_words in {"probe": True, "single_character_probe": False}.items()
        }
        args.fit_defaults(backbone.model.config, len(examples))
        if args.lamb:
            kwargs.setdefault("optimizer_cls_and_kwargs", _lamb(args))
        collator = StructureCollator(tokenizer, self.characters)
        super().__init__(
            backbone,
            args,
            self.table,
            self.corpus,
            workspace=workspace,
            train_dataset=examples,
            held_out=examples.of_held_out(self.characters) if takes_all else None,
            data_collator=collator,
            processing_class=tokenizer,
            **kwargs,
        )
        args.require(not (args.lamb and self.shards), "lamb", "false with FSDP: LAMB needs whole weights")
        self.claim_workspace()
        logger.info(
            f"Training on {len(examples):,} passages of {args.max_seq_length} tokens. Held out for the probe: "
            f"{len(self.text.held_out):,} documents{', which are trained on after it' if self.held_out else ''}."
        )

    def outline(self) -> dict[str, Any]:
        return {
            "knowledge": self.table.summary(),
            "corpus": self.corpus.summary(),
            "coverage": self.table.coverage(self.text.counts),
        }

    def workloads(self) -> list[Workload]:
        rows = 2 * sum(len(probe.ids) / probe.row_length for probe in self.probes.values())
        return [*super().workloads(), Workload(rows, self.args.max_seq_length, self.args.per_device_eval_batch_size)]

    def infuse(self) -> dict[str, Any]:
        with self.whole_run():
            has_head = Untouched(self.backbone).has_mlm_head
            before = self.measure("Probe before", as_backbone=True) if has_head else {}
            parts_before = self._rank_from_parts()
            result, (after, parts_after) = self.train_and_probe(
                lambda: (self.measure("Probe after"), self._rank_from_parts())
            )
            # Kept question by question, for paired comparisons with another run.
            self.answers = {"before": before, "after": after}
            model = self.probed_model
            findings = {
                "split": {"passages": len(self.train_dataset), "held_out_documents": len(self.text.held_out)},
                **{key: probe.report(before.get(key), after[key], model) for key, probe in self.probes.items()},
                "parts_probe": parts_report(self.characters, parts_before, parts_after, model),
                "vocabulary": self._vocabulary_figures(),
            }
            self.save_model(_internal_call=True)
            return self.write_report(findings, result)

    def prepare_for_held_out(self) -> None:
        tokenizer = self.processing_class
        self.data_collator = StructureCollator(tokenizer, self.characters.after_probe())
        if self.args.structure_loss and self.characters.held_out:
            tokenizer.tables = {**tokenizer.tables, HAS_LEARNED_HELD_OUT: True}

    def write_model(self, folder: Path, state_dict: Any) -> None:
        super().write_model(folder, state_dict)
        counts = {each: count for each, count in self.text.counts.items() if is_chinese(each)}
        exposures, of_components = (self.table.exposures(counts, operators) for operators in (True, False))
        draw_frequencies(counts, exposures, of_components, folder / CHART_FILE)

    @torch.no_grad()
    def measure(self, label: str = "Probe", as_backbone: bool = False) -> dict[str, Answers]:
        is_quiet = self.args.disable_tqdm or not self.is_world_process_zero()
        with self.accelerator.autocast():
            size = self.args.per_device_eval_batch_size
            return {
                key: probe.run(self.model.eval(), size, None if is_quiet else f"{label} ({at}/2)", as_backbone)
                for at, (key, probe) in enumerate(self.probes.items(), 1)
            }

    def _rank_from_parts(self) -> np.ndarray:
        return rank_from_parts(self.model, self.processing_class, self.characters)

    def _vocabulary_figures(self) -> dict[str, Any]:
        """The rates are those of the held-out text, by the backbone's tokenizer and by the saved one."""
        texts = self.text.held_out or self.text.sample(CHARACTERS_FOR_RATES).split("\n")
        before, after = (unknown_rates(each, texts) for each in (self.backbone.tokenizer, self.processing_class))
        known = len(self.characters.trained) + len(self.characters.held_out)
        return {
            "model": SAVED,
            "added_tokens": len(self.characters.added),
            "composed_characters": len(self.processing_class.tables["structures"]) - known,
            "parts": self.model.config.num_parts - 1,
            "unk_rate_before": before[0],
            "unk_rate_after": after[0],
            "chinese_unk_rate_before": before[1],
            "chinese_unk_rate_after": after[1],
        }


def _packed(corpus: Corpus, args: StructureConfig) -> PackedText:
    hold_out = HoldOut(args.probe_fraction, args.max_probe_samples * args.max_seq_length, args.seed)
    is_quiet = args.disable_tqdm or args.process_index > 0
    documents = tqdm(corpus, "Reading the corpus", unit=" documents", delay=2, disable=is_quiet)
    text = pack(documents, hold_out, args.output_dir)
    corpus.require_chinese(Counter("".join(text.held_out)) + Counter(text.counts))
    if not any(map(is_chinese, text.counts)):
        raise InputError("all of the corpus's Chinese was held out; give more of it, or --probe_fraction 0")
    return text


def _lamb(args: StructureConfig) -> tuple[Any, dict[str, Any]]:
    return Lamb, {"lr": args.learning_rate, "betas": (args.adam_beta1, args.adam_beta2)}
