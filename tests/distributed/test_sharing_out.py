from random import Random
from unittest.mock import Mock

import pytest

from knowfuse.errors import InputError
from knowfuse.training.fillers import IS_FILLER, FilledCollator, FilledSampler
from knowfuse.training.side_by_side import MOST_UNEVEN, share_out
from tests.samples import SENSES


def test_a_job_that_would_keep_the_others_waiting_is_done_together():
    assert share_out({"a": 1, "huge": 10, "b": 2, "c": 1}, 2) == (["huge"], [["b"], ["a", "c"]])
    assert share_out({"a": 1, "b": 1}, 4) == (["a", "b"], [[], [], [], []])
    assert share_out({}, 2) == ([], [[], []])


@pytest.mark.parametrize("seed", range(20))
def test_each_job_is_done_once_and_no_process_has_much_more(seed):
    random = Random(seed)
    costs, processes = {str(at): random.paretovariate(1) for at in range(random.randint(1, 40))}, random.randint(2, 8)
    together, shares = share_out(costs, processes)
    assert sorted([*together, *(name for share in shares for name in share)]) == sorted(costs)
    loads = [sum(costs[name] for name in share) for share in shares]
    assert max(loads) <= MOST_UNEVEN * sum(loads) / processes + 1e-9


def test_fillers_make_up_the_last_batches_and_are_dropped():
    assert list(FilledSampler(range(5), 4)) == [0, 1, 2, 3, 4, None, None, None]
    assert list(FilledSampler(range(4), 4)) == [0, 1, 2, 3]
    collate = FilledCollator(lambda rows: {"rows": rows}, ["any"])
    assert collate(["real", None]) == {"rows": ["real"]}
    assert collate([None, None]) == {"rows": ["any"], IS_FILLER: True}


@pytest.mark.parametrize(
    ("other", "message"), [(False, "some machines cannot see it"), (True, "only some of the GPUs")]
)
def test_a_machine_without_the_folder_or_with_another_precision_is_refused(make_trainer, monkeypatch, other, message):
    monkeypatch.setattr("knowfuse.training.resuming.gather_object", lambda own: [*own, other])
    with pytest.raises(InputError, match=message):
        make_trainer(SENSES).train()


def test_a_process_whose_peer_has_refused_ends_with_one_line(make_trainer):
    trainer = make_trainer(SENSES)
    trainer.accelerator.wait_for_everyone = Mock(side_effect=RuntimeError("Connection closed by peer"))
    with pytest.raises(InputError, match=r"another process has stopped.*closed by peer"):
        trainer.train()
