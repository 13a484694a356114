import json

from tests.samples import ATTRIBUTES, write_csv
from tests.tasks.rows import REVIEWS

JOB = (
    "compare --method long_answer --arms infused --model_name_or_path moving/bert --knowledge moving/facts "
    "--train_file moving/task --infuse.max_steps 1 --finetune.max_steps 1 --probe_fraction 0"
)


def test_a_comparison_keeps_to_the_commits_that_it_began_with(user, hub, tiny_bert, tmp_path):
    def table(rows):
        return {"train.csv": write_csv(tmp_path / "rows.csv", rows).read_bytes()}

    repos = {
        ("model", "moving/bert"): tiny_bert,
        ("dataset", "moving/facts"): table(ATTRIBUTES),
        ("dataset", "moving/task"): table(REVIEWS),
    }
    commits = {f"{kind} {name}@main": hub.put(name, files, kind) for (kind, name), files in repos.items()}
    job = [*JOB.split(), "--output_dir", tmp_path / "out", "--seeds", 1]

    hub.requests.clear()
    user.knowfuse(*job).ok()
    assert len([line for line in hub.requests if "/main" in line]) == len(repos)

    for kind, name in repos:
        hub.put(name, {}, kind)
    assert "2 of 4 runs are finished" in user.knowfuse(*job, 2).ok().out
    assert json.loads((tmp_path / "out/comparison.json").read_bytes())["revisions"] == commits
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert all(commit in page for commit in commits.values())
