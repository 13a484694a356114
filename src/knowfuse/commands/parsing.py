"""Flags, without importing torch."""

from __future__ import annotations

import argparse
from dataclasses import fields
from typing import Any, NoReturn, get_args, get_type_hints

from ..errors import InputError


class Parser(argparse.ArgumentParser):
    """A wrong flag is one line like any other error of the user's, and not a page of usage."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")

    @property
    def flag_names(self) -> set[str]:
        return {action.dest for action in self._actions}

    def add_options(self, *options_classes: type) -> None:
        """A flag for each field of these dataclasses, which may have fields in common."""
        for options_class in options_classes:
            group = self.add_argument_group(description=options_class.__doc__)
            for each in (each for each in fields(options_class) if each.name not in self.flag_names):
                hint = get_type_hints(options_class)[each.name]
                kind = _KINDS[next(iter(get_args(hint)), hint)]
                help = each.metadata["help"]
                group.add_argument(f"--{each.name}", default=each.default, help=help, **{"metavar": "X", **kind})


def truth(text: str) -> bool:
    if text.lower() not in ("true", "yes", "false", "no"):
        raise ValueError(text)
    return text.lower() in ("true", "yes")


_KINDS: dict[Any, dict[str, Any]] = {
    str: {},
    int: {"type": int},
    float: {"type": float},
    list[str]: {"nargs": "+"},
    list[int]: {"nargs": "+", "type": int},
    # With a value too, as a recipe gives it.
    bool: {"nargs": "?", "const": True, "type": truth, "metavar": "true|false"},
}


def values_for(options_class: type, flags: argparse.Namespace) -> dict[str, Any]:
    return {each.name: getattr(flags, each.name) for each in fields(options_class) if each.init}
