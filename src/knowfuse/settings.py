"""Dataclasses whose fields are also command-line flags."""

from dataclasses import field
from typing import Any

from .errors import InputError


def setting(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


class Checked:
    """Checks for `__post_init__`, whose errors name the flag."""

    def require(self, holds: bool, name: str, what: str) -> None:
        if not holds:
            raise InputError(f"--{name} must be {what}")

    def require_positive(self, *names: str) -> None:
        for name in names:
            self.require(getattr(self, name) is None or getattr(self, name) > 0, name, "above 0")

    def refuse(self, *names: str, because: str) -> None:
        for name in names:
            self.require(getattr(self, name) in (None, False, "no"), name, f"left out: {because}")
