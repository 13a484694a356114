import os

import pytest

from tests import samples

os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return samples.save_tiny_bert(tmp_path_factory.mktemp("backbones") / "tiny-bert")


@pytest.fixture(scope="session")
def make_trainer(tiny_bert, tmp_path_factory):
    """A long-answer trainer on the tiny BERT, for a few steps unless told otherwise."""
    from knowfuse import LongAnswerConfig, LongAnswerTrainer

    def make(knowledge, model=tiny_bert, **settings):
        defaults = {"output_dir": str(tmp_path_factory.mktemp("out")), "max_steps": 3, "bf16": False}
        return LongAnswerTrainer(model, LongAnswerConfig(**{**defaults, "disable_tqdm": True, **settings}), knowledge)

    return make


def infused(make_trainer, knowledge, **settings):
    trainer = make_trainer(knowledge, max_steps=200, learning_rate=3e-3, probe_fraction=0.2, **settings)
    trainer.report = trainer.infuse()
    return trainer


@pytest.fixture(scope="session")
def senses_run(make_trainer):
    return infused(make_trainer, samples.SENSES)


@pytest.fixture(scope="session")
def attributes_run(make_trainer):
    return infused(make_trainer, samples.ATTRIBUTES)
