"""The backbone, plain whole-word MLM and the structure method on the same held-out masks, with paired intervals.

python benchmarks/structure_arms.py --corpus FILE... --output_dir DIR [flags of `knowfuse infuse --method structure`]
"""

import argparse
import copy
from pathlib import Path

from knowfuse import Corpus, StructureConfig, StructureTrainer
from knowfuse.commands.structure_report import print_outline, print_report
from knowfuse.commands.training_flags import parse_job

job = argparse.ArgumentParser(add_help=False)
job.add_argument("--model_name_or_path", default="google-bert/bert-base-chinese")
job.add_argument("--corpus", required=True, nargs="+")
job.add_argument("--knowledge", nargs="+")
flags, args = parse_job(None, job, StructureConfig, "structure_arms.py", __doc__)


def trainer_for(arm, **settings):
    arm_args = copy.copy(args)
    vars(arm_args).update(settings, output_dir=str(Path(args.output_dir, arm)))
    return StructureTrainer(flags.model_name_or_path, arm_args, flags.knowledge, corpus=Corpus.load(*flags.corpus))


def cell(figure, style):
    interval = figure["interval"] and " to ".join(format(100 * end, style) for end in figure["interval"])
    return format(100 * figure["value"], style) + (f" ({interval})" if interval else "")


ours = trainer_for("structure")
print_outline(ours.outline())
print_report(ours.infuse())
control = trainer_for("plain", structure_loss=False, add_characters=False, compose_characters=False)
control.train()
backbone, plain, structure = ours.answers["before"], control.measure(), ours.answers["after"]

columns = {
    "backbone": (backbone.hits, ".1f"),
    "plain MLM": (plain.hits, ".1f"),
    "structure": (structure.hits, ".1f"),
    "structure - plain": (structure.hits - plain.hits, "+.1f"),
    "the same, answering within the band": (structure.hits_in_band - plain.hits_in_band, "+.1f"),
}
figures = [(ours.probe.estimates(values), style) for values, style in columns.values()]
print("| accuracy, % | n |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 2) + "|")
for band in figures[0][0]:
    cells = (cell(by_band[band], style) for by_band, style in figures)
    print(f"| {band} | {ours.probe.selections[band].sum():,} |", " | ".join(cells), "|")
