from __future__ import annotations

from .display import say
from .parsing import Parser


def run(argv: list[str]) -> None:
    parser = Parser(
        prog="knowfuse export", description="Write a checkpoint as a stock BERT, which needs no custom code."
    )
    parser.add_argument("checkpoint", help="the folder that `knowfuse infuse` wrote")
    parser.add_argument("output_dir", help="a new or empty folder")
    flags = parser.parse_args(argv)

    from ..methods.export import export
    from .runtime import quiet_libraries

    quiet_libraries()
    export(flags.checkpoint, flags.output_dir)
    say(f"Wrote a stock BERT to {flags.output_dir}")
