from random import Random
from types import SimpleNamespace

from knowfuse.methods.masking import mask_tokens
from knowfuse.training.examples import Examples, SimilarLengthSampler


class Ragged(Examples):
    def build(self, index, random):
        return SimpleNamespace(input_ids=[0] * (index % 10))


def test_an_epoch_has_each_example_once_in_steps_of_similar_length():
    examples = Ragged(203, seed=0)
    order = list(SimilarLengthSampler(examples, 8))
    assert sorted(order) == list(range(203))
    steps = [[index % 10 for index in order[start : start + 8]] for start in range(0, 200, 8)]
    assert all(max(step) - min(step) <= 1 for step in steps)
    assert steps not in (sorted(steps), sorted(steps, reverse=True))
    examples.epoch = 1
    assert list(SimilarLengthSampler(examples, 8)) != order


def test_masking_takes_its_share_of_real_tokens_only():
    ids = [2, -11, *range(100, 120), 3]
    for seed in range(20):
        inputs, targets = mask_tokens(ids, 4, 50, Random(seed))
        chosen = [at for at, target in enumerate(targets) if target != -100]
        assert len(chosen) == 3
        assert all(targets[at] == ids[at] >= 100 for at in chosen)
        assert all(inputs[at] == ids[at] for at in range(len(ids)) if at not in chosen)
