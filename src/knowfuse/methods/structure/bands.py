"""Chinese characters by their frequency. The bands are shares of the text, so they suit a corpus of any size."""

from __future__ import annotations

from collections.abc import Mapping

from ...knowledge.records import is_chinese

# Each band ends where it and the more frequent characters make up this share of the text.
BAND_ENDS = {"common": 0.9, "middle": 0.99, "rare": 1.0}


def frequency_bands(counts: Mapping[str, int]) -> dict[str, str]:
    """A character that does not occur is not listed, and is rare."""
    ranked = sorted(filter(is_chinese, counts), key=lambda character: (-counts[character], character))
    total, covered, bands = sum(counts[character] for character in ranked), 0, {}
    for character in ranked:
        bands[character] = next(band for band, end in BAND_ENDS.items() if covered < end * total)
        covered += counts[character]
    return bands
