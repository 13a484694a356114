import transformers

from tests.samples import save_tiny_bert

TERMS = [{"term": term, "definition": f"thing {number}"} for number, term in enumerate(["CT", "MRI", "龘", "靐", "ct"])]


def test_missing_characters_are_added_and_known_text_keeps_its_ids_and_offsets(make_trainer, tmp_path):
    backbone = save_tiny_bert(tmp_path / "cased", lowercase=False)
    trainer = make_trainer(TERMS, model=backbone)
    assert trainer.infuse()["vocabulary"] == {"added_tokens": 7, "unk_rate_before": 4 / 6, "unk_rate_after": 0}
    base, ours = map(transformers.AutoTokenizer.from_pretrained, (backbone, trainer.args.output_dir))
    pair = ("the banks of a ct, 水果 [MASK]", "mrs ctrl")
    assert ours(*pair, return_offsets_mapping=True).data == base(*pair, return_offsets_mapping=True).data
    assert ours.tokenize("CT龘") == ["C", "##T", "龘"]
    assert len(ours) == transformers.AutoModel.from_pretrained(trainer.args.output_dir).config.vocab_size
