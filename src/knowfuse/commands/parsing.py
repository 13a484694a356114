"""Flags, without importing torch."""

from __future__ import annotations

import argparse
from dataclasses import fields
from typing import Any, NoReturn

from ..errors import InputError


class Parser(argparse.ArgumentParser):
    """A wrong flag is one line like any other error of the user's, and not a page of usage."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")

    def add_options(self, options_class: type) -> None:
        """A flag for each field of a reader's options."""
        group = self.add_argument_group("reading files", options_class.__doc__)
        for each in fields(options_class):
            kind: dict[str, Any] = {"metavar": "X"}
            if str(each.type).startswith("list"):
                kind["nargs"] = "+"
            elif str(each.type).startswith("bool"):
                # With a value too, as a recipe gives it.
                kind = {"nargs": "?", "const": True, "type": truth, "metavar": "true|false"}
            group.add_argument(f"--{each.name}", help=each.metadata["help"], **kind)


def truth(text: str) -> bool:
    if text.lower() not in ("true", "yes", "false", "no"):
        raise ValueError(text)
    return text.lower() in ("true", "yes")


def values_for(options_class: type, flags: argparse.Namespace) -> dict[str, Any]:
    return {each.name: getattr(flags, each.name) for each in fields(options_class) if each.init}
