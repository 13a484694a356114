from __future__ import annotations

import copy
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import torch
from tqdm.auto import tqdm
from transformers import set_seed
from transformers.trainer_utils import TrainOutput

from ...errors import InputError
from ...figures import SAVED
from ...knowledge import Lexicon, LexiconOptions, read_passages
from ...knowledge.hub_data import local_file
from ...modeling import BertForLongAnswerPrompt
from ...modeling.modeling_long_answer import HARD_NEGATIVES
from ...tokenization.padding import PADDING
from ...training.stages import Measured
from ...training.workload import Workload
from ...training.workspace import Workspace
from ..backbone import load_backbone
from ..masking import LanguageCheck
from ..trainer import InfusionTrainer
from ..untouched import Untouched
from .config import LongAnswerConfig
from .examples import LongAnswerCollator, LongAnswerExamples, passage_of
from .homonyms import Wordings
from .preparation import prepare
from .probe import UNTRAINED_PROMPTS, Answers, Outcomes, Probe, Untrained
from .questions import Questions
from .split import candidates_of, split_lexicon

logger = logging.getLogger(__name__)

MLM_PASSAGES = 300
MLM_PASSAGE_LENGTH = 60


@dataclass
class Before:
    """What is measured before training. `held_out` is by slot."""

    held_out: dict[str, Untrained]
    trained: Untrained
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
        wordings = Wordings.of(lexicon)
        self.split = split = split_lexicon(wordings.lexicon, args, wordings.names)
        passages = (
            read_passages(local_file(args.mlm_eval_file))
            if args.mlm_eval_file
            else list(map(passage_of, split.probe or split.train))
        )

        set_seed(args.seed)
        backbone = load_backbone(model, BertForLongAnswerPrompt, args.dropout)
        tokenizer, self.vocabulary_figures = prepare(backbone, wordings, args)
        builder = tokenizer.prompt_builder
        # At first, held-out answers stay out, or they would be learned as ones that are never right.
        examples = LongAnswerExamples(split.train, Questions(builder, candidates_of(split.kept)), tokenizer, args)
        among_all = Questions(builder, builder.known)
        second_stage = {}
        if split.held_out and args.takes_all(len(split.kept)):
            second_stage["held_out"] = LongAnswerExamples(split.held_out, among_all, tokenizer, args)
            second_stage["replayed"] = examples.asked_by(among_all)

        self.held_out_probe = Probe(split.probe, among_all)
        self.trained_probe = Probe(split.trained_probe, among_all)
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
            **second_stage,
            **kwargs,
        )
        self.claim_workspace()
        objective = f"{args.answer} answers" if args.objective == "answer" else "plain MLM"
        logger.info(
            f"Training on {len(split.train):,} of {len(lexicon):,} records with {objective}. "
            f"Held out for the probe: {len(split.held_out):,}{', which are trained on after it' * bool(second_stage)}."
        )

    def outline(self) -> dict[str, Any]:
        return {"knowledge": self.lexicon.summary()}

    def workloads(self) -> list[Workload]:
        (training,), size = super().workloads(), self.args.per_device_eval_batch_size
        # The backbone embeds the kept texts once, and the names are encoded for it and for each stage.
        texts = len(self.split.kept) + 3 * (len(self.held_out_probe) + len(self.trained_probe))
        passages = [len(inputs) for inputs, _ in self.language_check.rows]
        loads = [
            training,
            Workload(texts, training.mean_length, size),
            Workload(2 * len(passages), sum(passages) / max(len(passages), 1), size),
        ]
        if self.args.answer == "embedding":
            names = self.processing_class.prompt_builder.known_candidates("entity").ids
            length = float((names != PADDING).sum() / len(names))
            loads.append(Workload(4 * len(names), length, size))
            if self.args.objective == "answer":
                per_text = 1 + HARD_NEGATIVES
                loads.append(Workload(per_text * training.inputs, length, per_text * size, training.steps))
        return loads

    def infuse(self) -> dict[str, Any]:
        with self.whole_run():
            before = self._measure_untrained()
            result, (held_out, mlm_loss) = self.train_and_probe(
                lambda: (self._ask(self.held_out_probe, "Probe"), self._mlm_loss())
            )
            self.model.config.calibration = held_out.calibration
            findings = self._findings(before, held_out.outcomes, mlm_loss)
            self.save_model(_internal_call=True)
            return self.write_report(findings, result)

    def train_and_probe(self, probe: Callable[[], Measured]) -> tuple[TrainOutput, Measured]:
        """Each stage begins with an index of the weights as they are, also when it resumes, and so does the end."""

        def renew_and_probe() -> Measured:
            self._renew_index()
            return probe()

        self._renew_index()
        result = super().train_and_probe(renew_and_probe)
        if self.planned_steps.second:
            self._renew_index()
        return result

    def _renew_index(self) -> None:
        if self.model.answer_index is not None:
            entities = self.processing_class.prompt_builder.known_candidates("entity")
            self.model.answer_index.clear()
            with self._measuring():
                rows = entities.index_rows.to(self.model.device)
                self.model.answer_index(entities.ids.to(self.model.device), rows, self.model.encode_names)

    @contextmanager
    def _measuring(self) -> Iterator[None]:
        self.model.eval()
        with torch.no_grad(), self.accelerator.autocast():
            yield

    def _ask(self, probe: Probe, label: str) -> Answers:
        is_quiet = self.args.disable_tqdm or not self.is_world_process_zero() or not len(probe)
        with tqdm(total=len(probe), desc=label, disable=is_quiet) as progress, self._measuring():
            return probe.run(self.model, self.args.per_device_eval_batch_size, progress)

    def _mlm_loss(self) -> float:
        with self._measuring():
            return self.language_check.loss(self.model, self.args.per_device_eval_batch_size)

    def _measure_untrained(self) -> Before:
        logger.info("Measuring the untouched backbone, and lookups in the knowledge.")
        backbone = Untouched(self.backbone)
        slots = self.held_out_probe.slots
        # Also where only a sample trains, since a user's lookup would have the whole file.
        known = self.split.kept
        with self._measuring():
            held_out = {slot: self.held_out_probe.run_untrained(slot, known, backbone) for slot in slots}
            trained = self.trained_probe.run_untrained(slots[0], known, backbone)
        if self.args.answer != "embedding":
            # Where this is the backbone's best, training has to beat it too.
            for slot, outcomes in self._ask(self.held_out_probe, "Probe of the untrained prompts").outcomes.items():
                held_out[slot].backbone[UNTRAINED_PROMPTS] = outcomes
        return Before(held_out, trained, self._mlm_loss())

    def _findings(self, before: Before, held_out: Outcomes, mlm_loss: float) -> dict[str, Any]:
        """`held_out` and `mlm_loss` are from between the stages, since the second trains on their texts."""
        split, slot = self.split, self.held_out_probe.slots[0]
        trained = self._ask(self.trained_probe, "Probe of trained records").outcomes
        return {
            "split": {
                "trained": len(split.train),
                "held_out": len(split.held_out),
                "left_out": len(split.kept) - len(split.train),
                "held_out_by": split.held_out_by,
                "questions_with_untrained_answer": self._count_untrained_answers(slot),
            },
            "probe": self.held_out_probe.report(before.held_out, held_out, self.probed_model),
            "trained_probe": self.trained_probe.result(slot, before.trained, trained, SAVED),
            "mlm_loss": {
                "text": Path(self.args.mlm_eval_file or ("held-out texts" if split.probe else "trained texts")).name,
                "n": len(self.language_check.rows),
                "new_head": not self.model.config.pretrained_mlm_head,
                "model": self.probed_model,
                "before": before.mlm_loss,
                "after": mlm_loss,
            },
            "vocabulary": self.vocabulary_figures,
        }

    def _count_untrained_answers(self, slot: str) -> int:
        answers = {getattr(record, slot) for record in self.split.train}
        return sum(getattr(record, slot) not in answers for record in self.split.probe)
