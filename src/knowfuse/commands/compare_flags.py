"""The flags of `knowfuse compare`. Their names are paths, such as `--sweep.infuse.learning_rate`, as in its recipes."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ..comparison.setups import MODEL, STAGES, classes_of, full_names
from ..errors import InputError
from .parsing import Parser
from .recipes import as_flags, is_recipe, read_recipe, refuse_repeats
from .training_flags import ConfigParser

Flag = tuple[str, list[str]]


def flags_in(argv: list[str]) -> list[Flag]:
    """Each flag with its values, those of a leading recipe first."""
    refuse_repeats(argv)
    if argv and is_recipe(argv[0]):
        argv = [*_flattened(read_recipe(Path(argv[0])), "", Path(argv[0]).parent), *argv[1:]]
    flags: list[Flag] = []
    for word in ("--help" if each == "-h" else each for each in argv):
        name, equals, value = word.removeprefix("--").partition("=")
        if word.startswith("--"):
            flags.append((name, [value] if equals else []))
        elif flags:
            flags[-1][1].append(word)
        else:
            raise InputError(f"{word!r} is neither a flag nor a .yaml file (see `knowfuse compare --help`)")
    # A stage's own recipe yields to all else, wherever it is named.
    flags.sort(key=lambda flag: flag[0] not in STAGES)
    return [each for flag in flags for each in _with_recipe_read(*flag)]


def as_words(name: str, values: list[str]) -> list[str]:
    return [f"--{name}={values[0]}"] if len(values) == 1 else [f"--{name}", *values]


@dataclass
class StageFlags:
    """Flags for the two stages, with the types that `infuse` and `finetune` give them. A later one wins."""

    method: str | None
    settings: dict[str, Any] = field(default_factory=dict)
    sweep: dict[str, list[Any]] = field(default_factory=dict)
    variants: dict[str, dict[str, Any]] = field(default_factory=dict)

    def add(self, name: str, values: list[str]) -> None:
        section, _, rest = name.partition(".")
        if section in ("sweep", "variants") and not rest:
            raise InputError("give a sweep as --sweep.SETTING A B, and a variant as --variants.NAME.SETTING A")
        if section == "sweep":
            first, *others = full_names(rest, self.method)
            if others:
                raise InputError(
                    f"--{name}: both stages have it; give --sweep.infuse.{rest} or --sweep.finetune.{rest}"
                )
            self._forget(first)
            self.sweep[rest] = [self._typed(first, [value]) for value in values]
        elif section == "variants":
            variant, _, name = rest.partition(".")
            self.variants.setdefault(variant, {}).update(self._parsed(name, values) if name else {})
        else:
            for full, value in self._parsed(name, values).items():
                self._forget(full)
                self.settings[full] = value

    def _forget(self, full: str) -> None:
        for settings in (self.settings, *self.variants.values()):
            settings.pop(full, None)
        self.sweep = {name: each for name, each in self.sweep.items() if full not in full_names(name, self.method)}

    def _parsed(self, name: str, values: list[str]) -> dict[str, Any]:
        stage, dot, bare = name.rpartition(".")
        if bare.startswith("no_") and not values:
            name, values = stage + dot + bare.removeprefix("no_"), ["false"]
        return {full: self._typed(full, values) for full in full_names(name, self.method)}

    def _typed(self, full: str, values: list[str]) -> Any:
        stage, _, name = full.rpartition(".")
        return getattr(_parser_for(self.method, stage or "finetune").parse_args(as_words(name, values)), name)


@cache
def _parser_for(method: str | None, stage: str) -> argparse.ArgumentParser:
    config_class, *others = classes_of(method)[stage]
    job = Parser(add_help=False)
    job.add_argument(f"--{MODEL}")
    job.add_options(*others)
    return ConfigParser(config_class, parents=[job], prog="knowfuse compare", allow_abbrev=False)


def _flattened(recipe: dict[str, Any], prefix: str, folder: Path) -> Iterator[str]:
    """From the general to the particular, so that the order of a recipe's lines does not matter."""

    def rank(line: tuple[str, Any]) -> int:
        section = line[0].partition(".")[0]
        return {"sweep": 2, "variants": 3}.get(section, int(line[0] not in STAGES or not isinstance(line[1], str)))

    for name, value in sorted(recipe.items(), key=rank):
        if name in STAGES and isinstance(value, str) and is_recipe(value):
            yield f"--{prefix}{name}={folder / value}"
        elif prefix == "variants." and not value:
            yield f"--{prefix}{name}"
        elif isinstance(value, dict) and not name.endswith(("_kwargs", "_config")):
            if prefix == "variants." and "." in name:
                raise InputError(f"the variant {name!r} has a dot in its name, which would read as a setting")
            yield from _flattened(value, f"{prefix}{name}.", folder)
        else:
            yield from as_flags(prefix + name, value)


def _with_recipe_read(name: str, values: list[str]) -> list[Flag]:
    """`--infuse RECIPE.yaml` stands for the flags of that recipe of `knowfuse infuse`. So for `--finetune`."""
    if name.rpartition(".")[2] not in STAGES:
        return [(name, values)]
    if len(values) != 1 or not is_recipe(values[0]):
        raise InputError(f"--{name} must be one .yaml file, or be followed by a dot and a setting")
    flags = flags_in(values)
    ours = ("output_dir", "seed")
    return [(key if key == "method" else f"{name}.{key}", each) for key, each in flags if key not in ours]
