from __future__ import annotations

import copy
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import torch
from tqdm.auto import tqdm
from transformers import set_seed

from ...errors import InputError
from ...knowledge import Lexicon, LexiconOptions, read_passages
from ...knowledge.hub_data import local_file
from ...modeling import BertForLongAnswerPrompt
from ...training.workload import Workload
from ...training.workspace import Workspace
from ..backbone import load_backbone
from ..masking import LanguageCheck
from ..ranking import accuracy
from ..trainer import InfusionTrainer
from .config import LongAnswerConfig
from .examples import LongAnswerCollator, LongAnswerExamples, passage_of
from .preparation import prepare
from .probe import Outcomes, Probe
from .split import split_lexicon

logger = logging.getLogger(__name__)

MLM_PASSAGES = 300
MLM_PASSAGE_LENGTH = 60


@dataclass
class Measurement:
    held_out: Outcomes
    trained: Outcomes
    mlm_loss: float


class LongAnswerTrainer(InfusionTrainer):
    """Infuses a `Lexicon` into a BERT.

    Args:
        model: The backbone's Hub id or folder.
        args: The settings, or just the output folder.
        knowledge: A `Lexicon`, or anything that `Lexicon.load` takes.
        kwargs: For `Trainer`, such as `callbacks`.

    Example:
        >>> report = LongAnswerTrainer("google-bert/bert-base-uncased", "out", "glossary.csv").infuse()
    """

    method = "long_answer"
    config_class = LongAnswerConfig
    knowledge_class = Lexicon
    options_class = LexiconOptions
    plain_mlm: ClassVar = {"objective": "mlm"}

    def __init__(self, model: str | Path, args: LongAnswerConfig | str | Path, knowledge: Any, **kwargs: Any) -> None:
        # A copy, since the defaults that get settled here would be wrong for the caller's next run.
        args = copy.copy(args) if isinstance(args, LongAnswerConfig) else LongAnswerConfig(output_dir=str(args))
        workspace = Workspace(args.output_dir, args.should_save)
        self.lexicon = lexicon = knowledge if isinstance(knowledge, Lexicon) else Lexicon.load(knowledge)
        self.split = split = split_lexicon(lexicon, args)
        passages = (
            read_passages(local_file(args.mlm_eval_file))
            if args.mlm_eval_file
            else list(map(passage_of, split.probe or split.train))
        )

        set_seed(args.seed)
        backbone = load_backbone(model, BertForLongAnswerPrompt, args.dropout)
        args.fit_method_defaults(lexicon.shape, backbone.model.config.pretrained_mlm_head)
        tokenizer, self.vocabulary_figures = prepare(backbone, lexicon, args)
        builder, examples = tokenizer.prompt_builder, LongAnswerExamples(split, tokenizer, args)

        self.held_out_probe, self.trained_probe = Probe(split.probe, builder), Probe(split.trained_probe, builder)
        self.language_check = LanguageCheck(
            [builder.plain(text, max_length=MLM_PASSAGE_LENGTH) for text in passages[:MLM_PASSAGES]], tokenizer
        )
        longest = max(*examples.lengths, *(len(prompt.input_ids) for prompt in self.held_out_probe.prompts), 0)
        if longest > tokenizer.model_max_length:
            raise InputError(
                f"a prompt has {longest} tokens and the backbone takes {tokenizer.model_max_length}; "
                "lower --max_context_length or --max_answer_length"
            )
        collator = LongAnswerCollator(tokenizer)
        args.fit_defaults(backbone.model.config, len(examples))
        super().__init__(
            backbone,
            args,
            lexicon,
            workspace=workspace,
            train_dataset=examples,
            data_collator=collator,
            processing_class=tokenizer,
            **kwargs,
        )
        self.claim_workspace()
        objective = f"{args.answer} answers" if args.objective == "answer" else "plain MLM"
        logger.info(
            f"Training on {len(split.train):,} of {len(lexicon):,} records with {objective}. "
            f"Held out for the probe: {split.num_held_out:,} (--probe_fraction 0 holds out none)."
        )

    def outline(self) -> dict[str, Any]:
        return {"knowledge": self.lexicon.summary()}

    def workloads(self) -> list[Workload]:
        (training,), size = super().workloads(), self.args.per_device_eval_batch_size
        asked = Workload(2 * (len(self.held_out_probe) + len(self.trained_probe)), training.mean_length, size)
        passages = [len(inputs) for inputs, _ in self.language_check.rows]
        return [training, asked, Workload(2 * len(passages), sum(passages) / max(len(passages), 1), size)]

    def infuse(self) -> dict[str, Any]:
        with self.whole_run():
            before, result = self.measure("Probe before"), self.train()
            findings = self.findings(before, self.measure("Probe after"))
            self.save_model(_internal_call=True)
            return self.write_report(findings, result)

    @torch.no_grad()
    def measure(self, label: str) -> Measurement:
        self.model.eval()
        size, probes = self.args.per_device_eval_batch_size, (self.held_out_probe, self.trained_probe)
        is_quiet = self.args.disable_tqdm or not self.is_world_process_zero()
        with tqdm(total=sum(map(len, probes)), desc=label, disable=is_quiet) as progress, self.accelerator.autocast():
            held_out, trained = (probe.run(self.model, size, progress) for probe in probes)
            return Measurement(held_out, trained, self.language_check.loss(self.model, size))

    def findings(self, before: Measurement, after: Measurement) -> dict[str, Any]:
        split, slot = self.split, self.held_out_probe.slots[0]
        if split.probe:
            probe = self.held_out_probe.report(before.held_out, after.held_out, split.train)
        else:
            probe = {"metric": f"{slot}_accuracy", "n": 0, "baseline": None, "before": None, "after": None}
        trained: dict[str, Any] = {"n": len(self.trained_probe), "before": None, "after": None}
        if trained["n"]:
            trained |= {"before": accuracy(before.trained[slot]), "after": accuracy(after.trained[slot])}
        return {
            "split": {
                "trained": len(split.train),
                "held_out": split.num_held_out,
                "left_out": len(split.kept) - len(split.train),
                "held_out_by": split.held_out_by,
                "questions_with_untrained_answer": self._count_untrained_answers(slot),
            },
            "probe": probe,
            "trained_probe": trained,
            "mlm_loss": {
                "text": Path(self.args.mlm_eval_file or ("held-out texts" if split.probe else "trained texts")).name,
                "n": len(self.language_check.rows),
                "new_head": not self.model.config.pretrained_mlm_head,
                "before": before.mlm_loss,
                "after": after.mlm_loss,
            },
            "vocabulary": self.vocabulary_figures,
        }

    def _count_untrained_answers(self, slot: str) -> int:
        answers = {getattr(record, slot) for record in self.split.train}
        return sum(getattr(record, slot) not in answers for record in self.split.probe)
