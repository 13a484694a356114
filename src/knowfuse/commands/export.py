from __future__ import annotations

from .display import say
from .parsing import Parser


def run(argv: list[str]) -> None:
    parser = Parser(
        prog="knowfuse export", description="Write a checkpoint as a stock BERT, which needs no custom code."
    )
    parser.add_argument("checkpoint", help="the folder that `knowfuse infuse` or `knowfuse finetune` wrote")
    parser.add_argument("output_dir", help="a new or empty folder")
    parser.add_argument(
        "--to_adapters", action="store_true", help="write adapters and fusion beside it, for `adapters`"
    )
    flags = parser.parse_args(argv)

    from ..methods.export import export
    from .runtime import quiet_libraries

    quiet_libraries()
    warning = export(flags.checkpoint, flags.output_dir, flags.to_adapters)
    say(f"Wrote a stock BERT{' and its adapter_setup' if flags.to_adapters else ''} to {flags.output_dir}")
    if warning:
        say(warning)
