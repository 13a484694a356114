from __future__ import annotations

from dataclasses import dataclass

from ...settings import Checked, setting
from ..options import FileOptions

# The letters by which tables name the standard that a form comes from.
REGIONS = {"mainland": "G", "taiwan": "T", "hongkong": "H", "macau": "M", "japan": "J", "korea": "K", "vietnam": "V"}


@dataclass
class StructureOptions(Checked, FileOptions):
    """For a table of character structures."""

    region: str = setting("mainland", f"Whose form to take where forms differ: {', '.join(REGIONS)}.")

    def __post_init__(self) -> None:
        self.require(self.region in REGIONS, "region", f"one of {', '.join(REGIONS)}")
