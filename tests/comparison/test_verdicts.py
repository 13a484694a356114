import numpy as np
import pytest
from scipy import stats

from knowfuse import ComparisonConfig, metrics
from knowfuse.comparison.arms import Arm, arms_of
from knowfuse.comparison.statistics import Estimate, Resampler, Scores, holm
from knowfuse.comparison.verdicts import Difference, Judgement, judge
from knowfuse.comparison.wording import explain
from knowfuse.hub.compared import ONE_CHECKPOINT

pytestmark = pytest.mark.any_version

ROWS = 200
MEAN_OF_HITS = metrics.load("squad")
TWO = [Arm("a", ""), Arm("b", "")]


def arms_with(arms, **config):
    return arms_of(ComparisonConfig("unused", "long_answer", arms, **config))


@pytest.fixture(scope="module")
def resampler():
    return Resampler(range(ROWS))


def simulated(random, resampler, gains, seeds=5, seed_noise=0.2, row_luck=0.5):
    """Arms on a new test set. Rows are easy or hard for all, each arm has its luck with each, and seeds differ."""
    ease, scores = random.normal(1, 1.5, ROWS), {}
    for arm, gain in gains.items():
        odds = ease + gain + random.normal(0, row_luck, ROWS) + random.normal(0, seed_noise, (seeds, 1))
        hits = odds + random.normal(0, 0.5, odds.shape) > 0
        tallies = [np.column_stack([np.ones(ROWS), each, each]) for each in hits]
        scores[arm] = resampler.scores(MEAN_OF_HITS, "exact_match", tallies)
    return scores


def share_of(verdict, times, compare):
    return np.mean([compare() == verdict for _ in range(times)])


@pytest.mark.parametrize("seeds", [2, 3, 10])
@pytest.mark.parametrize(("seed_noise", "row_luck"), [(0, 0), (0.5, 0), (0, 1), (0.2, 0.5)])
def test_equal_arms_are_said_to_have_helped_in_at_most_one_of_twenty(resampler, seeds, seed_noise, row_luck):
    """With two arms, the hardest case: no control stands in the way, and there is nothing to correct for."""
    random = np.random.default_rng(0)

    def compare():
        return judge([simulated(random, resampler, {"a": 0, "b": 0}, seeds, seed_noise, row_luck)], TWO, 0.05)[
            0
        ].verdict

    assert share_of("helped", 400, compare) <= 0.05


def test_a_test_over_seeds_alone_would_not_keep_that_promise(resampler):
    random = np.random.default_rng(0)

    def compare():
        a, b = simulated(random, resampler, {"a": 0, "b": 0}, 10, 0, 1).values()
        return stats.ttest_rel(b.by_seed, a.by_seed, alternative="greater").pvalue < 0.025

    assert share_of(True, 200, compare) > 0.15


def test_a_sweep_over_equal_arms_finds_a_winner_no_more_often(resampler):
    random = np.random.default_rng(0)

    def compare():
        backbone, *others = simulated(random, resampler, dict.fromkeys(range(11), 0), 3).values()
        return "helped" in [each.verdict for each in judge([{"a": backbone, "b": b} for b in others], TWO, 0.05)]

    assert share_of(True, 200, compare) <= 0.05


@pytest.mark.parametrize(
    ("infused", "shuffled", "verdict", "words"),
    [
        (2, 0, "helped", "also beats each control: shuffled"),
        (-2, 0, "hurt", "points below the backbone"),
        (2, 2, "cannot tell", "may not be the knowledge's doing"),
    ],
)
def test_a_real_difference_is_found_and_one_that_a_control_shares_is_not_the_knowledges(
    resampler, infused, shuffled, verdict, words
):
    random, gains = np.random.default_rng(0), {"backbone": 0, "infused": infused, "shuffled": shuffled}
    judgements = [judge([simulated(random, resampler, gains)], arms_with(["shuffled"]), 0.05)[0] for _ in range(40)]
    right = [each for each in judgements if each.verdict == verdict and words in explain(each, "accuracy", 0.05)]
    assert len(right) >= 36


def with_useless_knowledge(random, resampler, arms, seeds):
    """Each infusion is off by 1.5 points, and each fine-tuning by 0.5. In the long run all arms are equal."""
    draws, scores = random.random(resampler.count), {}
    for arm in arms:
        infusions = 0 if arm.name == "backbone" else random.normal(0, 0.015, 1 if arm.is_one_checkpoint else seeds)
        hits = draws < (0.75 + infusions + random.normal(0, 0.005, seeds))[:, None]
        scores[arm.name] = Scores(hits.mean(1), hits.astype(float) @ resampler.draws / resampler.count, resampler.count)
    return scores


def verdicts_on_useless_knowledge(arms, seeds, times):
    """The judgements, and the shares of them that say anything of the knowledge, and of a checkpoint."""
    random, resampler = np.random.default_rng(0), Resampler(range(1000))
    judgements = [judge([with_useless_knowledge(random, resampler, arms, seeds)], arms, 0.05)[0] for _ in range(times)]
    said = [{each.verdict, *(difference.verdict for difference in each.differences)} for each in judgements]
    kinds = ({"helped", "hurt"}, {"better checkpoint", "worse checkpoint"})
    return judgements, *(np.mean([bool(each & kind) for each in said]) for kind in kinds)


@pytest.mark.parametrize(("arms", "seeds", "times"), [(["infused"], 3, 2000), (None, 5, 1000)])
def test_knowledge_with_no_effect_is_said_to_have_one_in_at_most_one_of_twenty(arms, seeds, times):
    _, of_knowledge, of_checkpoints = verdicts_on_useless_knowledge(arms_with(arms), seeds, times)
    assert 0 < of_knowledge <= 0.05
    assert of_checkpoints == 0


@pytest.mark.parametrize(
    "arms",
    [
        arms_with(["infused"], infuse_once=True),
        arms_with(None, infuse_once=True),
        arms_of(ComparisonConfig("unused", checkpoints=["finished"])),
    ],
    ids=["infused once", "with controls", "a finished checkpoint"],
)
def test_one_checkpoint_often_differs_by_luck_and_nothing_is_said_of_its_knowledge(arms):
    judgements, of_knowledge, of_checkpoints = verdicts_on_useless_knowledge(arms, 5, 100)
    assert of_knowledge == 0
    assert of_checkpoints > 0.15
    for explanation in (explain(each, "accuracy", 0.05) for each in judgements[:20]):
        assert explanation.endswith(ONE_CHECKPOINT)
        assert "knowledge" not in explanation.removesuffix(ONE_CHECKPOINT)


def test_a_finished_checkpoint_beside_an_infused_arm_is_judged_as_a_checkpoint():
    scores = {"backbone": constant_rows(0.5, 0.5), "infused": constant_rows(0.9, 0.9), "old": constant_rows(0.1, 0.1)}
    (judgement,) = judge([scores], arms_with(["infused"], checkpoints=["old"]), 0.05)
    assert [each.verdict for each in judgement.differences] == ["helped", "worse checkpoint"]


def constant_rows(*by_seed, groups=100):
    return Scores(np.array(by_seed), np.tile(np.array(by_seed)[:, None], 5), groups)


def test_without_noise_in_the_rows_it_is_the_paired_t_test():
    a, b = (0.80, 0.83, 0.79, 0.85), (0.82, 0.84, 0.83, 0.86)
    estimate, expected = Estimate.of(constant_rows(*b) - constant_rows(*a)), stats.ttest_rel(b, a)
    assert estimate.p_value == pytest.approx(expected.pvalue)
    assert estimate.interval(0.05) == pytest.approx(list(expected.confidence_interval()))


def test_rows_of_one_group_count_as_one():
    hits = np.repeat(np.arange(20) % 2, 10)
    tallies = [np.column_stack([np.ones(200), hits, hits])] * 2
    errors = [
        Estimate.of(Resampler(groups).scores(MEAN_OF_HITS, "f1", tallies)).error
        for groups in (range(200), np.arange(200) // 10)
    ]
    assert errors == pytest.approx([0.5 / 200**0.5, 0.5 / 20**0.5], rel=0.1)


def test_holms_correction_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_the_seeds_that_would_tell_are_those_of_a_power_table():
    # For a difference of one standard deviation, a paired t-test at 5% has 80% power from 10 pairs on.
    assert Estimate(0.01, 0.01**2, 0, 3, 500).would_tell(0.05) == (10, 1)
    assert Estimate(0.01, 0.001**2, 0.01**2, 3, 500).would_tell(0.05) == (3, 10)
    assert Estimate(0.01, 0.05**2, 0, 3, 500).would_tell(0.05) == (200, 1)
    assert Estimate(0.0, 0.01**2, 0, 3, 500).would_tell(0.05) is None


@pytest.mark.parametrize(
    ("backbone", "infused", "words"),
    [
        (constant_rows(0.5, 0.5, 0.5), constant_rows(0.5, 0.51, 0.52), "about 7 more seeds would tell"),
        (constant_rows(0.5), constant_rows(0.9), "One seed cannot show"),
        (constant_rows(0, 0, groups=3), constant_rows(1, 1, groups=3), "under 10 independent rows"),
    ],
)
def test_cannot_tell_says_what_would(backbone, infused, words):
    (judgement,) = judge([{"backbone": backbone, "infused": infused}], arms_with(["infused"]), 0.05)
    assert judgement.verdict == "cannot tell" and words in explain(judgement, "accuracy", 0.05)


def test_what_would_tell_covers_every_difference_that_is_in_the_way():
    """The weaker difference is with the control, and needs seeds. That with the backbone needs test rows."""
    over_backbone = Difference("infused", "backbone", Estimate(0.015, 0.001**2, 0.01**2, 3, 500))
    over_control = Difference("infused", "shuffled", Estimate(0.01, 0.02**2, 0, 3, 500))
    assert Judgement("cannot tell", over_control, [over_backbone, over_control], 0.05).would_tell == (35, 5)
