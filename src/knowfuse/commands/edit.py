from __future__ import annotations

from ..knowledge.graphs import GraphOptions
from .display import print_json, say
from .parsing import Parser, values_for
from .recipes import refuse_repeats

SHOWN = 10


def run(argv: list[str]) -> None:
    parser = Parser(prog="knowfuse edit", description="Change the facts that a model carries, with no training.")
    parser.add_argument("checkpoint", help="a model of --method entities, fine-tuned or not")
    parser.add_argument("output_dir", help="a new or empty folder")
    files = {"nargs": "+", "metavar": "FILE"}
    parser.add_argument("--add", **files, help="new triples, entities, types or aliases")  # type: ignore[arg-type]
    parser.add_argument("--change", **files, help="triples whose tails replace those of their head and relation")  # type: ignore[arg-type]
    parser.add_argument("--remove", **files, help="triples, or a list of entities")  # type: ignore[arg-type]
    parser.add_argument("--json", action="store_true", help="print what was done as JSON")
    parser.add_options(GraphOptions)
    refuse_repeats(argv)
    flags = parser.parse_args(argv)

    from ..methods.entities import edit
    from .runtime import quiet_libraries

    quiet_libraries()
    done = edit(
        flags.checkpoint, flags.output_dir, flags.add, flags.change, flags.remove, **values_for(GraphOptions, flags)
    )
    if flags.json:
        return print_json(done)
    for what, count in done["counts"].items():
        say(f"{what.capitalize()}: {count:,}")
    for what, count in done["skipped"].items():
        say(f"Rows skipped in --{what}: {count:,}")
    for kind in ("entities", "relations"):
        if names := done[f"new_{kind}"]:
            say(f"New {kind} ({len(names):,}): {'; '.join(names[:SHOWN])}{'; ...' * (len(names) > SHOWN)}")
    for notice in done["notices"]:
        say(notice)
    return say(f"Wrote the model to {flags.output_dir}")
