from __future__ import annotations

from .display import say
from .parsing import Parser


def run(argv: list[str]) -> None:
    parser = Parser(prog="knowfuse join", description="Add Pfeiffer adapters of the `adapters` library to a fusion.")
    parser.add_argument(
        "checkpoint", help="an adapter_fusion checkpoint, or the BERT that the adapters were trained on"
    )
    parser.add_argument(
        "adapters", nargs="+", metavar="ADAPTER", help="a folder that `save_adapter` wrote, or its Hub id"
    )
    parser.add_argument("--output_dir", required=True, help="a new or empty folder")
    flags = parser.parse_args(argv)

    from ..methods.adapter_fusion import join_adapters
    from .runtime import quiet_libraries

    quiet_libraries()
    groups = join_adapters(flags.checkpoint, flags.adapters, flags.output_dir)
    say(f"Wrote a model with the groups {'; '.join(groups)} to {flags.output_dir}")
