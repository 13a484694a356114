from __future__ import annotations

from rich.filesize import decimal

from ..hub.options import PublishOptions
from .display import print_table, say
from .parsing import Parser, values_for


def run(argv: list[str]) -> None:
    parser = Parser(
        prog="knowfuse publish",
        description="Check that a model loads without knowfuse, and upload it to the Hub in one commit.",
        allow_abbrev=False,
    )
    parser.add_argument("checkpoint", help="the folder that `infuse`, `finetune`, `join`, `export` or `vectors` wrote")
    parser.add_argument("repo", help="the repository, as owner/name")
    parser.add_argument("--dry_run", action="store_true", help="list the files and check them, and upload nothing")
    parser.add_options(PublishOptions)
    flags = parser.parse_args(argv)

    from ..hub.publishing import staged
    from .runtime import quiet_libraries

    quiet_libraries()
    options = PublishOptions(**values_for(PublishOptions, flags))
    with staged(flags.checkpoint, flags.repo, options, flags.dry_run) as upload:
        files, left_out = upload.publication.files, upload.publication.left_out
        sizes = {**files, f"{len(files)} files": sum(files.values())}
        print_table(["goes up", "size"], ([name, decimal(size)] for name, size in sizes.items()), numbers_from=1)
        if left_out:
            print_table(["stays here", "why"], left_out.items())
        say(upload.finish().outcome)
