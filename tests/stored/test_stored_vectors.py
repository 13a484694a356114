"""Never change a stored file to make these pass."""

import json
from pathlib import Path

import pytest

from knowfuse.vectors import TextEncoder, Vectors
from tests.stored.write_vectors import TEXT


@pytest.mark.any_version
@pytest.mark.parametrize("version", [1, 2])
def test_vectors_their_reports_and_encoders_open_whole(version, tmp_path):
    folder = Path(__file__).with_name(f"format-{version}") / "vectors"
    expected = json.loads((folder / "expected.json").read_bytes())
    for name in ("placed.safetensors", "static"):
        vectors = Vectors.load(folder / name)
        assert vectors.digest() == expected["digest"]
        vectors.save(tmp_path / name, "sentence_transformers")
        assert "from a sentence" in (tmp_path / name / "README.md").read_text(encoding="utf-8")
    for method, vector in expected["encoded"].items():
        assert TextEncoder.load(folder / f"{method}.safetensors").encode([TEXT])[0] == pytest.approx(vector, abs=1e-5)
