"""What users of similar tools report as broken, where no test elsewhere is about it.

The others are in modeling/test_checkpoint_promises.py, tokenization/, files/, faults/, methods/ and comparison/.
"""

import logging
import re
import socket

import pytest
import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode

from knowfuse import AdapterFusionQAConfig, BertAdapterFusionQA, metrics
from tests.commands.running import output
from tests.modeling.families import same
from tests.samples import write_csv

RUNS = ["senses_run", "graph_run", "structure_run"]


@pytest.fixture(params=RUNS)
def model(request):
    return transformers.AutoModel.from_pretrained(request.getfixturevalue(request.param).args.output_dir)


def test_every_lookup_table_of_ours_is_saved(model):
    def unsaved(each):
        return {name.removeprefix("bert.") for name, _ in each.named_buffers() if name not in each.state_dict()}

    assert unsaved(model) == unsaved(transformers.BertModel(model.config))


def test_a_mask_for_each_token_sets_what_it_sees(model):
    ids, sees = torch.tensor([[5, 6, 7, 8]]), torch.block_diag(torch.ones(2, 2), torch.ones(2, 2))
    # As in the stock BERT, whose transformers 4 takes three dimensions and whose transformers 5 takes four.
    mask = sees[None] if transformers.__version__.startswith("4.") else ((1 - sees) * torch.finfo().min)[None, None]
    same(model(ids, attention_mask=mask).last_hidden_state[:, :2], model(ids[:, :2]).last_hidden_state)


def test_metrics_need_no_network(monkeypatch):
    def refuse(*args):
        pytest.fail("it reached for the network")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    assert metrics.load("classification").compute(predictions=["a", "b"], references=["a", "a"])["accuracy"] == 0.5


def test_fusing_twenty_adapters_takes_under_two_and_a_half_times_the_backbones_arithmetic():
    """Forming each adapter's key and value would take over five times. A count of operations, which no load changes."""
    config = AdapterFusionQAConfig(group_names=list(map(str, range(20))), num_hidden_layers=1, vocab_size=9)
    model = BertAdapterFusionQA(config)

    def operations(groups):
        with model.using_groups(groups), FlopCounterMode(display=False) as counter:
            model(torch.ones(1, 16, dtype=torch.long))
        return counter.get_total_flops()

    assert 1 < operations(config.group_names) / operations([]) < 2.5


def test_it_logs_how_many_parameters_train_and_how_many_are_frozen(make_graph_trainer, caplog):
    trainer = make_graph_trainer(max_steps=1)
    with caplog.at_level(logging.INFO, "knowfuse"):
        trainer.train()
    counts = [
        int(each.replace(",", "")) for each in re.search(r"(\S+) train and (\S+) are frozen", caplog.text).groups()
    ]
    encoder = trainer.model.bert
    assert (counts[0], sum(counts)) == (
        sum(each.numel() for each in encoder.adapters_of("Drug").parameters()),
        encoder.num_parameters(),
    )


def test_a_table_that_matches_little_of_the_text_is_noticed(make_structure_trainer):
    table = dict.fromkeys("的意思是水", "⿰禾尔")
    coverage = make_structure_trainer(["的意思是水" + "广州简称穗" * 3] * 9, table, probe_fraction=0).outline()[
        "coverage"
    ]
    assert (coverage["share_of_text"], sorted(coverage["most_frequent_missing"])) == (0.25, sorted("广州简称穗"))


@pytest.mark.parametrize(("tail", "rate"), [("nothing", "0.0%"), ("Hay Fever", "25.0%"), ("糖尿病", "25.0%")])
def test_a_graph_that_matches_little_of_the_task_is_noticed_before_training(tiny_bert, tmp_path, capsys, tail, rate):
    """Neither "flu" in "influence" nor "fever, hay" is a match."""
    graph = [{"head": f"flu {at}".removesuffix(" 0"), "relation": "is", "tail": tail} for at in range(30)]
    texts = ["an influence", "fever, hay", "with hay fever.", "他有糖尿病吗"]
    rows = [{"text": f"{text} x{at}", "label": at % 2} for at in range(10) for text in texts]
    files = {"knowledge": graph, "train_file": rows[8:], "test_file": rows[:8]}
    flags = [
        each for name, content in files.items() for each in (f"--{name}", write_csv(tmp_path / f"{name}.csv", content))
    ]
    job = [
        "--method",
        "adapter_fusion",
        "--model_name_or_path",
        tiny_bert,
        "--output_dir",
        tmp_path / "out",
        "--dry_run",
    ]
    said = output(capsys, "compare", *job, *flags, "--seeds", 1, "--arms", "infused")
    assert (f"occurs in {rate} of the training rows" in said, "so few" in said) == (True, rate == "0.0%")
