"""Libraries that only an extra installs."""

from __future__ import annotations

from importlib.util import find_spec

from .errors import InputError


def require_extra(extra: str, *modules: str) -> None:
    if missing := [name for name in modules if not find_spec(name)]:
        raise InputError(f"this needs {missing[0]}; in knowfuse's folder, run: pip install '.[{extra}]'")
