import os
from unittest import mock

import pytest

from tests import samples
from tests.hub.stand_in import Hub
from tests.hub.user import User
from tests.umls_sample import CONCEPTS, link, write_umls

pytest_plugins = ["tests.gpus"]

os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def own_environment():
    """The stock `TrainingArguments` of transformers 4 leave their precision there, for later tests' processes."""
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return samples.save_tiny_bert(tmp_path_factory.mktemp("backbones") / "tiny-bert")


@pytest.fixture(scope="session")
def umls(tmp_path_factory):
    """Large enough for the paper's threshold of 1,000."""
    concepts = {f"D{at}": (f"gout {at}", *CONCEPTS["C1"][1:]) for at in range(1100)}
    links = [link(cui, "isa", "C2") for cui in concepts]
    return write_umls(tmp_path_factory.mktemp("umls"), links=links, concepts=CONCEPTS | concepts)


def quick_settings(tmp_path_factory):
    return {"output_dir": str(tmp_path_factory.mktemp("out")), "max_steps": 3, "bf16": False, "disable_tqdm": True}


@pytest.fixture(scope="session")
def make_trainer(tiny_bert, tmp_path_factory):
    """A long-answer trainer on the tiny BERT, for a few steps unless told otherwise."""
    from knowfuse import LongAnswerConfig, LongAnswerTrainer

    def make(knowledge, model=tiny_bert, **settings):
        return LongAnswerTrainer(model, LongAnswerConfig(**quick_settings(tmp_path_factory) | settings), knowledge)

    return make


@pytest.fixture(scope="session")
def make_graph_trainer(tiny_bert, tmp_path_factory):
    from knowfuse import AdapterFusionConfig, AdapterFusionTrainer

    def make(knowledge=samples.TRIPLES, model=tiny_bert, callbacks=None, **settings):
        args = AdapterFusionConfig(**quick_settings(tmp_path_factory) | settings)
        return AdapterFusionTrainer(model, args, knowledge, callbacks=callbacks)

    return make


@pytest.fixture(scope="session")
def graph_run(make_graph_trainer):
    trainer = make_graph_trainer(max_steps=150, learning_rate=1e-2, probe_fraction=0.2, reduction_factor=2)
    trainer.report = trainer.infuse()
    return trainer


@pytest.fixture(scope="session")
def make_finetuner(graph_run, tmp_path_factory):
    from knowfuse import FinetuneConfig, FinetuneTrainer

    def make(*splits, model=graph_run.args.output_dir, **settings):
        defaults = {"output_dir": str(tmp_path_factory.mktemp("tuned")), "bf16": False, "disable_tqdm": True}
        return FinetuneTrainer(model, FinetuneConfig(**{**defaults, **settings}), *splits)

    return make


def tuned(trainer):
    trainer.results = trainer.finetune()
    return trainer


@pytest.fixture(scope="session")
def questions_run(make_finetuner):
    return tuned(make_finetuner(samples.QUESTIONS[:-18], None, samples.QUESTIONS[-18:], learning_rate=3e-3))


@pytest.fixture(scope="session")
def exam_run(make_finetuner, tmp_path_factory):
    return tuned(
        make_finetuner(
            samples.write_jsonl(tmp_path_factory.mktemp("exam") / "a.jsonl", samples.EXAM), learning_rate=2e-3
        )
    )


def infused(make_trainer, knowledge, **settings):
    trainer = make_trainer(knowledge, max_steps=200, learning_rate=3e-3, probe_fraction=0.2, **settings)
    trainer.report = trainer.infuse()
    return trainer


@pytest.fixture(scope="session")
def senses_run(make_trainer):
    return infused(make_trainer, samples.SENSES)


@pytest.fixture(scope="session")
def attributes_run(make_trainer):
    return infused(make_trainer, samples.ATTRIBUTES, answer="embedding")


@pytest.fixture(scope="session")
def make_structure_trainer(tiny_bert, tmp_path_factory):
    from knowfuse import StructureConfig, StructureTrainer

    def make(corpus=samples.CORPUS, knowledge=samples.STRUCTURES, model=tiny_bert, **settings):
        args = StructureConfig(**quick_settings(tmp_path_factory) | {"max_seq_length": 32} | settings)
        return StructureTrainer(model, args, knowledge, corpus=corpus)

    return make


@pytest.fixture(scope="session")
def structure_run(make_structure_trainer):
    trainer = make_structure_trainer(max_steps=150, learning_rate=5e-3, probe_fraction=0.3, sampled_characters=8)
    trainer.report = trainer.infuse()
    return trainer


@pytest.fixture(scope="session")
def make_objectives_trainer(tiny_bert, tmp_path_factory):
    from knowfuse import KnowledgeBase, ObjectivesConfig, ObjectivesTrainer

    whole = KnowledgeBase.load(samples.TRIPLES, samples.ENTITIES)

    def make(objectives, knowledge=whole, corpus=samples.MENTIONS, model=tiny_bert, **settings):
        defaults = {"objectives": objectives, "max_seq_length": 48, "max_entity_length": 16}
        args = ObjectivesConfig(**quick_settings(tmp_path_factory) | defaults | settings)
        return ObjectivesTrainer(model, args, knowledge, corpus=corpus)

    return make


@pytest.fixture(scope="session")
def objectives_run(make_objectives_trainer):
    settings = {"max_steps": 60, "learning_rate": 1e-2, "probe_fraction": 0.2, "per_device_train_batch_size": 16}
    trainer = make_objectives_trainer("triple_mask,relation:0.5", **settings)
    trainer.report = trainer.infuse()
    return trainer


@pytest.fixture(scope="session")
def make_entities_trainer(tiny_bert, tmp_path_factory):
    from knowfuse import EntitiesConfig, EntitiesTrainer, KnowledgeBase

    whole = KnowledgeBase.load(samples.TRIPLES, samples.ENTITIES)

    def make(mechanisms, knowledge=whole, corpus=None, vectors=None, model=tiny_bert, **settings):
        args = EntitiesConfig(**quick_settings(tmp_path_factory) | {"mechanisms": mechanisms} | settings)
        return EntitiesTrainer(model, args, knowledge, corpus=corpus, vectors=vectors)

    return make


@pytest.fixture(scope="session")
def facts_run(make_entities_trainer):
    # The tiny BERT is random, so it must train too before it can tell relations apart.
    settings = {"max_steps": 200, "learning_rate": 3e-3, "backbone_learning_rate": 3e-3, "probe_fraction": 0.2}
    trainer = make_entities_trainer("fact_memory", **settings)
    trainer.report = trainer.infuse()
    return trainer


@pytest.fixture(scope="session")
def hub_server():
    with Hub() as server:
        yield server
        server.shutdown()


@pytest.fixture
def hub(hub_server):
    yield hub_server
    hub_server.faults.clear()


@pytest.fixture(scope="session")
def user(hub_server, tmp_path_factory):
    user = User(hub_server, tmp_path_factory.mktemp("home"))
    with user.process:
        yield user
