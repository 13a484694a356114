"""Adds a folder for the current format: `python -m tests.stored.write`. The folders of earlier formats never change."""

import json
import shutil
import tempfile
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import transformers

import knowfuse
from knowfuse.cli import main
from knowfuse.hub.saved import Saved
from knowfuse.modeling.checkpoint import FORMAT_VERSION
from tests import samples
from tests.modeling.families import FAMILIES, TEXTS

ASKED = {
    "long_answer-senses": ["--word", "bat", "--sentence", "a bat cave"],
    "long_answer-attributes": ["--text", "treat the toe"],
    "adapter_fusion": ["--head", "today mud a", "--relation", "notice"],
    "structure": ["--character", "穗"],
    "entities": ["--text", "flu notice [MASK]."],
    "tuned": ["--question", "treat flu?", "--context", "the fever and the cash"],
}


def outputs_in(folder):
    model = getattr(transformers, Saved(folder).auto_class).from_pretrained(folder)
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(TEXTS, padding=True, return_tensors="pt")
    return {"class": type(model).__name__, "ids": inputs["input_ids"].tolist(), "outputs": model(**inputs)[0].tolist()}


def write(target, scratch):
    backbone = samples.save_tiny_bert(scratch / "tiny-bert")
    for name, family in FAMILIES.items():
        trainer = family.trainer(backbone, scratch / name, learning_rate=1e-2)
        trainer.infuse()
        samples.stir(trainer.backbone.model).save_pretrained(scratch / name)
    settings = knowfuse.FinetuneConfig(str(scratch / "tuned"), max_steps=5, learning_rate=1e-2)
    knowfuse.FinetuneTrainer(scratch / "adapter_fusion", settings, samples.QUESTIONS).finetune()
    config = knowfuse.ComparisonConfig(str(scratch / "compared"), "long_answer", ["shuffled"], seeds=[1, 2])
    inputs = {"model_name_or_path": backbone, "knowledge": samples.ATTRIBUTES, "train_file": samples.QUESTIONS}
    knowfuse.Comparison(config, inputs | {"infuse": {"max_steps": 1}, "finetune": {"max_steps": 2}}).run()

    target.mkdir()
    shutil.copy(scratch / "compared" / "comparison.json", target)
    for name, question in ASKED.items():
        with redirect_stdout(StringIO()) as answer:
            main(["predict", str(scratch / name), *question, "--json"])
        expected = {**outputs_in(scratch / name), "question": question, "answer": json.loads(answer.getvalue())}
        (target / f"{name}.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", encoding="utf-8")
        # An archive, since the table of characters is mostly zeros, and linters must leave the code alone.
        shutil.make_archive(target / name, "xztar", scratch / name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(Path(__file__).with_name(f"format-{FORMAT_VERSION}"), Path(folder))
