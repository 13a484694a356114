"""Adds the files of static vectors for the current format: `python -m tests.stored.write_vectors`."""

import json
from pathlib import Path

from knowfuse.training.formats import VERSIONS
from knowfuse.training.output import VECTORS_REPORT
from knowfuse.vectors import embed, encode
from knowfuse.vectors.options import ENCODERS
from tests.vectors.samples import SENTENCES, knowledge, word_vectors

TEXT = "[HEAD] is a birdish0 [TAIL]"

if __name__ == "__main__":
    folder = Path(__file__).with_name(f"format-{VERSIONS[VECTORS_REPORT]}") / "vectors"
    words, entities, expected = word_vectors(2), embed(knowledge(), size=2, epochs=1), {}
    for method in ENCODERS:
        placed, encoder = encode(words, entities, knowledge(), SENTENCES, method=method, hidden_size=2, epochs=1)
        encoder.save(folder / f"{method}.safetensors")
        expected[method] = encoder.encode([TEXT])[0].tolist()
    placed.save(folder / "placed.safetensors")
    placed.save(folder / "static")
    (folder / "expected.json").write_text(json.dumps({"digest": placed.digest(), "encoded": expected}))
