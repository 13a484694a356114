"""Every method, mechanism, objective and task, with the model on another device than the default."""

import pytest
import torch

from knowfuse.methods.objectives import OBJECTIVES
from tests.devices import DEVICE, WrongDeviceError, on_stand_in_gpu
from tests.modeling.families import EACH_MECHANISM, FAMILIES
from tests.samples import ENTITIES, QUESTIONS
from tests.tasks.rows import ROWS

pytestmark = pytest.mark.any_version

# Only real devices have the fused optimizer.
QUICK = {"max_steps": 1, "optim": "adamw_torch"}
PROBED = {**QUICK, "max_probe_samples": 4, "probe_fraction": 0.2}
INFUSIONS = FAMILIES | EACH_MECHANISM


@pytest.fixture
def gpu():
    with on_stand_in_gpu():
        yield


def devices_of(trainer):
    return {each.device for each in (*trainer.model.parameters(), *trainer.model.buffers())}


@pytest.mark.parametrize(
    "mistake",
    [
        lambda there: there + torch.ones(2),
        lambda there: torch.cat([there[:1], torch.zeros(1)]),
        lambda there: torch.nn.Linear(2, 2)(there),
        lambda there: torch.arange(2)[there.long()],
        lambda there: there.__setitem__(torch.arange(2), torch.ones(2)),
        lambda there: (2 * there).numpy(),
        lambda there: there * there.cpu(),
    ],
)
def test_the_stand_in_refuses_what_a_gpu_refuses(gpu, mistake):
    with pytest.raises(WrongDeviceError):
        mistake(torch.ones(2, device=DEVICE))


def test_the_stand_in_allows_what_a_gpu_allows(gpu):
    there = torch.arange(2.0).to(DEVICE)
    result = torch.nn.Identity()(there[torch.tensor([1, 0])] * torch.tensor(2.0) + there.new_ones(2))
    assert (result.device, result.cpu().numpy().tolist()) == (DEVICE, [3, 1])


@pytest.mark.parametrize("name", INFUSIONS)
def test_each_method_and_mechanism_infuses(name, tiny_bert, gpu, tmp_path):
    trainer = INFUSIONS[name].trainer(tiny_bert, tmp_path, **PROBED)
    trainer.infuse()
    assert devices_of(trainer) == {DEVICE}


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", INFUSIONS)
def test_each_method_and_mechanism_infuses_on_a_real_gpu(name, tiny_bert, tmp_path):
    trainer = INFUSIONS[name].trainer(tiny_bert, tmp_path, use_cpu=False)
    trainer.infuse()
    assert {each.type for each in devices_of(trainer)} == {"cuda"}


@pytest.mark.parametrize(
    "mechanism", ["entity_embedding", "linker", "entity_memory", "fact_memory", "fusion", "pooled"]
)
def test_each_mechanism_starts_from_given_vectors(make_entities_trainer, mechanism, gpu):
    """Only then does the model encode anything once it has its mechanisms."""
    vectors = {row["name"]: [at, at % 3] for at, row in enumerate(ENTITIES)}
    trainer = make_entities_trainer(mechanism, vectors=vectors, **PROBED)
    trainer.infuse()
    assert devices_of(trainer) == {DEVICE}


def test_a_finished_model_gets_a_side_adapter(make_entities_trainer, gpu):
    first = make_entities_trainer("tags", **PROBED)
    first.infuse()
    trainer = make_entities_trainer("side_adapters", model=first.args.output_dir, **PROBED)
    trainer.infuse()
    assert devices_of(trainer) == {DEVICE}


@pytest.mark.parametrize("adapter", [None, "facts"], ids=["whole", "adapter"])
def test_all_objectives_train(make_objectives_trainer, adapter, gpu):
    names = [name for name, each in OBJECTIVES.items() if each.__module__.startswith("knowfuse.")]
    trainer = make_objectives_trainer(",".join(names), adapter=adapter, **PROBED)
    assert trainer.infuse()["objectives"].keys() == set(names)
    assert devices_of(trainer) == {DEVICE}


@pytest.mark.parametrize("task", [*ROWS, "questions"])
def test_each_task_fine_tunes(make_finetuner, task, gpu):
    trainer = make_finetuner(ROWS.get(task, QUESTIONS), **QUICK)
    trainer.finetune()
    assert devices_of(trainer) == {DEVICE}
