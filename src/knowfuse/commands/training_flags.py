"""The flags of a command that trains: its own, and those of its config."""

from __future__ import annotations

import argparse
from typing import Any

from transformers import HfArgumentParser

from ..errors import InputError
from .parsing import Parser, values_for
from .runtime import quiet_libraries, use_all_cores


class ConfigParser(HfArgumentParser):
    error = Parser.error


def parse_job(
    argv: list[str] | None, job: Parser, config_class: Any, prog: str, usage: str
) -> tuple[argparse.Namespace, Any]:
    """Returns all flags and the config, and readies the process for training."""
    parser = ConfigParser(
        config_class, parents=[job], prog=prog, usage=usage, formatter_class=argparse.HelpFormatter, allow_abbrev=False
    )
    flags = parser.parse_args(argv)
    try:
        args = config_class(**values_for(config_class, flags))
    except ValueError as error:
        raise InputError(str(error)) from error
    quiet_libraries()
    use_all_cores(args)
    return flags, args
