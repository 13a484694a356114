"""The versions of what we store. A change that an older knowfuse would misread raises the number."""

from __future__ import annotations

from ..errors import InputError
from ..modeling.checkpoint import FORMAT_VERSION
from .output import COMPARISON_FILE, REPORT_FILE, RESULTS_FILE, VECTORS_REPORT

VERSIONS = {"checkpoint": FORMAT_VERSION, REPORT_FILE: 2, RESULTS_FILE: 2, COMPARISON_FILE: 2, VECTORS_REPORT: 2}


def check_format(name: str, kind: str, version: int | None) -> None:
    if version is not None and not (isinstance(version, int) and version <= VERSIONS[kind]):
        raise InputError(
            f"{name}: has format version {version}, and this knowfuse reads up to {VERSIONS[kind]}; upgrade knowfuse"
        )
