"""The structure method beside its backbone and two controls, on the same held-out masks, with paired intervals.

One control is plain whole-word MLM. The other is the whole method with the table's rows shuffled among the characters.

python benchmarks/structure_arms.py --corpus FILE... --output_dir DIR [flags of `knowfuse infuse --method structure`]
"""

import copy
from itertools import groupby
from pathlib import Path
from random import Random

from knowfuse import Corpus, CorpusOptions, StructureConfig, StructureTable, StructureTrainer
from knowfuse.commands.parsing import Parser, values_for
from knowfuse.commands.structure_report import print_outline, print_report
from knowfuse.commands.training_flags import parse_job

job = Parser(add_help=False)
job.add_argument("--model_name_or_path", default="google-bert/bert-base-chinese")
job.add_argument("--corpus", required=True, nargs="+")
job.add_argument("--knowledge", nargs="+", default=[])
job.add_options(CorpusOptions)
flags, args = parse_job(None, job, StructureConfig, "structure_arms.py", __doc__)


def trainer_for(arm, table, **settings):
    arm_args = copy.copy(args)
    vars(arm_args).update(settings, output_dir=str(Path(args.output_dir, arm)))
    corpus = Corpus.load(*flags.corpus, **values_for(CorpusOptions, flags))
    return StructureTrainer(flags.model_name_or_path, arm_args, table, corpus=corpus)


def answers_of(control):
    print(f"{Path(control.args.output_dir).name}: trained for {control.train().metrics['train_runtime']:.0f} s")
    return control.measure()


def shuffled(table):
    """The main block's rows stay within it, so that the backbone's characters get parts as common as their own."""
    parts = {}
    for _, block in groupby(sorted(table.parts), key=lambda character: "一" <= character <= "鿿"):
        characters = list(block)
        parts.update(
            zip(characters, Random(0).sample([table.parts[each] for each in characters], len(characters)), strict=True)
        )
    return StructureTable(parts, sources=[{"name": "shuffled"}])


def cell(figure, style):
    interval = figure["interval"] and " to ".join(format(100 * end, style) for end in figure["interval"])
    return format(100 * figure["value"], style) + (f" ({interval})" if interval else "")


table = StructureTable.load(*flags.knowledge)
ours = trainer_for("structure", table)
print_outline(ours.outline())
print_report(ours.infuse())
backbone, structure = ours.answers["before"], ours.answers["after"]
plain = answers_of(trainer_for("plain", table, structure_loss=False, add_characters=False, compose_characters=False))
nonsense = answers_of(trainer_for("shuffled", shuffled(table)))

columns = {
    "backbone": (backbone.hits, ".1f"),
    "plain MLM": (plain.hits, ".1f"),
    "shuffled table": (nonsense.hits, ".1f"),
    "structure": (structure.hits, ".1f"),
    "structure - plain": (structure.hits - plain.hits, "+.1f"),
    "structure - shuffled": (structure.hits - nonsense.hits, "+.1f"),
    "structure - plain, within the band": (structure.hits_in_band - plain.hits_in_band, "+.1f"),
}
figures = [(ours.probe.estimates(values), style) for values, style in columns.values()]
print("| accuracy, % | n |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 2) + "|")
for band in figures[0][0]:
    cells = (cell(by_band[band], style) for by_band, style in figures)
    print(f"| {band} | {ours.probe.selections[band].sum():,} |", " | ".join(cells), "|")
