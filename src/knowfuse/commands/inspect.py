from __future__ import annotations

from ..knowledge import Lexicon, LexiconOptions
from .display import print_json, print_knowledge, print_table
from .parsing import Parser, values_for

RECORDS_SHOWN = 5


def run(argv: list[str]) -> None:
    parser = Parser(prog="knowfuse inspect", description="Show what is read from knowledge files, and what is skipped.")
    parser.add_argument("files", nargs="+", metavar="FILE", help="tables, OBO files or a WordNet folder")
    parser.add_argument("--json", action="store_true", help="print the report's 'knowledge' object and a few records")
    parser.add_options(LexiconOptions)
    flags = parser.parse_args(argv)

    lexicon = Lexicon.load(*flags.files, **values_for(LexiconOptions, flags))
    shown = lexicon.records[:RECORDS_SHOWN]
    if flags.json:
        print_json({**lexicon.summary(), "examples": [record._asdict() for record in shown]}, indent=2)
    else:
        print_knowledge(lexicon.summary())
        print_table(shown[0]._fields, shown)
