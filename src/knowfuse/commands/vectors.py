"""`knowfuse vectors`. Each subcommand says which inputs it takes, and the flags follow from that."""

from __future__ import annotations

import argparse
import re
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from .. import vectors as library
from ..errors import InputError
from ..training.output import new_files
from ..vectors import options
from ..vectors.files import WRITTEN, check_keys, format_for, new_output, write_new_output
from ..vectors.table import ENTITY, RELATION, Vectors
from . import vector_inputs, vectors_report
from .display import print_json, print_table, say
from .parsing import Parser, values_for
from .recipes import expand_recipe

ENCODER_ENDING = ".encoder.safetensors"


class Command(NamedTuple):
    """`inputs` are in the order of its function's arguments. One that ends in ? may be left out."""

    about: str
    inputs: tuple[str, ...]
    settings: type | None = None


_BRIDGE = ("vectors", "entity_vectors", "knowledge", "corpus?")
COMMANDS = {
    "refine": Command(
        "move given vectors towards a lexicon", ("vectors", "constraints", "tests?"), options.RefineOptions
    ),
    "train": Command(
        "train vectors on a corpus and a lexicon", ("corpus", "constraints?", "tests?"), options.TrainOptions
    ),
    "embed": Command("make vectors of a graph's entities and relations", ("knowledge",), options.EmbedOptions),
    "align": Command("bring entities into the space of words", _BRIDGE, options.AlignOptions),
    "encode": Command("train an encoder from text into a graph's space", _BRIDGE, options.EncodeOptions),
    "score": Command("score vectors on word similarity and analogies", ("vectors", "tests")),
    "nearest": Command("list the nearest words or entities", ("vectors",)),
    "convert": Command("write vectors in another format, or as a model to publish", ("vectors",)),
}


def run(argv: list[str]) -> None:
    parser = Parser(
        prog="knowfuse vectors",
        usage="%(prog)s COMMAND [--help] ...",
        description="commands:\n" + "\n".join(f"  {name:10}{each.about}" for name, each in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, help=argparse.SUPPRESS)
    name = parser.parse_args(argv[:1] or ["--help"]).command
    flags = _parser_of(name).parse_args(expand_recipe(argv[1:]))
    {"score": _score, "nearest": _nearest}.get(name, _make)(name, flags)


def _parser_of(name: str) -> Parser:
    command = COMMANDS[name]
    parser = Parser(
        prog=f"knowfuse vectors {name}",
        usage="%(prog)s [RECIPE.yaml] [flags]",
        description=f"{command.about.capitalize()}.",
        allow_abbrev=False,
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of tables")
    if name == "nearest":
        asked = parser.add_mutually_exclusive_group(required=True)
        asked.add_argument("--word", help=f"a word, or {ENTITY}id")
        asked.add_argument("--text", help="any text. After `encode`, its encoder reads it")
        parser.add_argument("--entities", action="store_true", help="list only entities")
        parser.add_argument("--top_k", type=int, default=10, help="how many")
    elif name != "score":
        parser.add_argument("--output", required=True, help="a new .txt, .vec, .bin or .safetensors file, or folder")
        parser.add_argument("--output_format", choices=WRITTEN, help="default: by the name of --output")
    vector_inputs.add_flags(parser, command.inputs, command.settings)
    return parser


def _make(name: str, flags: argparse.Namespace) -> None:
    command, output = COMMANDS[name], Path(flags.output).expanduser()
    settings = values_for(command.settings, flags) if command.settings else {}
    if command.settings:
        command.settings(**settings)
    output_format = format_for(output, flags.output_format)
    encoder_file = _encoder_of(output)
    with new_output(output, output_format), new_files(encoder_file) if name == "encode" else nullcontext():
        inputs = vector_inputs.read(flags, command.inputs)
        for each in inputs:
            if isinstance(each, Vectors):
                check_keys(each, output_format)
            if not flags.json:
                vectors_report.print_input(each)
        result = getattr(library, name)(*inputs, **settings) if command.settings else inputs[0]
        made, encoder = result if name == "encode" else (result, None)
        output_format = format_for(output, flags.output_format, made.file_format)
        write_new_output(made, output, output_format)
        if encoder:
            encoder.write(encoder_file)
    if flags.json:
        return print_json({**made.report, "vectors": made.summary()}, indent=2)
    if command.settings:
        vectors_report.print_outcome(made.report)
    if name == "convert" and _encoder_of(flags.vectors).is_file():
        say(f"The encoder stays in {_encoder_of(flags.vectors)}, and is no part of this.")
    also = f", and the encoder to {encoder_file}" if encoder else ""
    return say(f"Wrote {vectors_report.contents(made)} to {output} ({output_format}){also}")


def _encoder_of(vectors: str | Path) -> Path:
    return Path(f"{Path(vectors).expanduser()}{ENCODER_ENDING}")


def _score(name: str, flags: argparse.Namespace) -> None:
    vectors, tests = vector_inputs.read(flags, COMMANDS[name].inputs)
    report = {"scores": tests.scores(vectors)}
    print_json(report, indent=2) if flags.json else vectors_report.print_scores(report)


def _nearest(name: str, flags: argparse.Namespace) -> None:
    if flags.top_k < 1:
        raise InputError("--top_k must be above 0")
    (vectors,) = vector_inputs.read(flags, COMMANDS[name].inputs)
    prefix, words = ENTITY if flags.entities else "", vectors
    query: Any = flags.word
    if flags.word is not None and flags.word not in vectors:
        if (query := ENTITY + flags.word) not in vectors:
            raise InputError(f"{vectors.name}: has no vector for {flags.word!r}; its keys are like {vectors.keys[0]!r}")
    elif flags.text is not None and _encoder_of(flags.vectors).is_file():
        encoder = library.TextEncoder.load(_encoder_of(flags.vectors))
        query, words = encoder.encode([flags.text])[0], encoder.words
        prefix = RELATION if encoder.method == "relation_sentences" else ENTITY
    elif flags.text is not None:
        query = vectors.mean_of(flags.text)
    if not (found := vectors.nearest(query, flags.top_k, prefix)):
        raise InputError(f"{vectors.name}: has no {'entities' if prefix else 'other vector'} to list")
    if flags.text and (unknown := words.unknown_words(re.sub(r"\[(HEAD|TAIL)]", " ", flags.text))):
        print(f"Passed over, for want of a vector: {', '.join(unknown)}", file=sys.stderr)
    if flags.json:
        return print_json([{"key": key, "cosine": cosine} for key, cosine in found], indent=2)
    return print_table(["key", "cosine"], ([key, f"{cosine:.3f}"] for key, cosine in found), numbers_from=1)
