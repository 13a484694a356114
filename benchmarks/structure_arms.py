"""The backbone, plain whole-word MLM and the structure method on the same held-out masks, with paired intervals.

python benchmarks/structure_arms.py --corpus FILE... --output_dir DIR [flags of `knowfuse infuse --method structure`]
"""

import copy
from pathlib import Path

from knowfuse import Corpus, CorpusOptions, StructureConfig, StructureTrainer
from knowfuse.commands.parsing import Parser, values_for
from knowfuse.commands.structure_report import print_outline, print_report
from knowfuse.commands.training_flags import parse_job

job = Parser(add_help=False)
job.add_argument("--model_name_or_path", default="google-bert/bert-base-chinese")
job.add_argument("--corpus", required=True, nargs="+")
job.add_argument("--knowledge", nargs="+", default=[])
job.add_options(CorpusOptions)
flags, args = parse_job(None, job, StructureConfig, "structure_arms.py", __doc__)


def trainer_for(arm, **settings):
    arm_args = copy.copy(args)
    vars(arm_args).update(settings, output_dir=str(Path(args.output_dir, arm)))
    corpus = Corpus.load(*flags.corpus, **values_for(CorpusOptions, flags))
    return StructureTrainer(flags.model_name_or_path, arm_args, flags.knowledge, corpus=corpus)


def cell(figure, style):
    interval = figure["interval"] and " to ".join(format(100 * end, style) for end in figure["interval"])
    return format(100 * figure["value"], style) + (f" ({interval})" if interval else "")


def print_comparison(probe, backbone, plain, structure):
    columns = {
        "backbone": (backbone.hits, ".1f"),
        "plain MLM": (plain.hits, ".1f"),
        "structure": (structure.hits, ".1f"),
        "structure - plain": (structure.hits - plain.hits, "+.1f"),
        "the same, within the band": (structure.hits_in_band - plain.hits_in_band, "+.1f"),
    }
    figures = [(probe.estimates(values), style) for values, style in columns.values()]
    print("| accuracy, % | n |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 2) + "|")
    for band in figures[0][0]:
        cells = (cell(by_band[band], style) for by_band, style in figures)
        print(f"| {band} | {probe.selections[band].sum():,} |", " | ".join(cells), "|")


ours = trainer_for("structure")
print_outline(ours.outline())
print_report(ours.infuse())
control = trainer_for("plain", structure_loss=False, add_characters=False, compose_characters=False)
result, plain = control.train_and_probe(control.measure)
print(f"Plain MLM trained for {result.metrics['train_runtime']:.0f} s.")
for key, probe in ours.probes.items():
    print(f"\n{key}:\n")
    print_comparison(probe, ours.answers["before"][key], plain[key], ours.answers["after"][key])
