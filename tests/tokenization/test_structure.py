import copy
import pickle
from random import Random

import pytest
import torch
import transformers
from transformers import AutoTokenizer

from knowfuse.modeling import configuration_structure
from knowfuse.tokenization.tokenization_structure import FIRST_COMPOSED_ID

ORDINARY = [*"的意思是。水果苹 ,“”é猫\t\u200b😀", "flu", "River", " bank ", "[MASK]", "12", "\ue000"]
# In the table and not in the corpus. The last two are in no block that BERT's normalizer knows.
COMPOSED = [*"靐呆杏想𰻝𰻞"]


@pytest.fixture(scope="module")
def folder(structure_run):
    return structure_run.args.output_dir


@pytest.fixture(scope="module")
def tokenizer(folder):
    return AutoTokenizer.from_pretrained(folder)


def composed(character):
    return FIRST_COMPOSED_ID + ord(character)


def text_of(random, pieces):
    return "水" + "".join(random.choices(pieces, k=random.randint(0, 30)))


def test_the_model_and_the_tokenizer_agree_on_composed_ids():
    assert configuration_structure.FIRST_COMPOSED_ID == FIRST_COMPOSED_ID


def test_ordinary_text_keeps_the_base_tokenizers_ids_and_offsets(tokenizer, tiny_bert):
    base, random = AutoTokenizer.from_pretrained(tiny_bert), Random(0)
    for _ in range(300):
        texts = [text_of(random, ORDINARY) for _ in range(random.randint(1, 2))]
        assert tokenizer(*texts, return_offsets_mapping=True).data == base(*texts, return_offsets_mapping=True).data


def test_each_token_has_the_id_and_structure_of_the_text_at_its_offsets(tokenizer):
    """With padding on either side, truncation, pairs, overflowing windows and every kind of tensor."""
    random, seen = Random(0), 0
    for _ in range(150):
        rows, is_pair = random.randint(1, 3), random.random() < 0.5
        firsts = [text_of(random, [*ORDINARY, *COMPOSED, "穗"]) for _ in range(rows)]
        texts = [[text[-3:] + "水" for text in firsts[::-1]], firsts] if is_pair else [firsts]
        encoded = tokenizer(
            *(texts if rows > 1 else [each[0] for each in texts]),
            truncation="only_second" if is_pair else True,
            max_length=14,
            stride=2,
            padding=True,
            padding_side=random.choice(["left", "right"]),
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            return_tensors=random.choice([None, "pt", "np"]),
        )
        structures = tokenizer.get_structure_ids(encoded["input_ids"])
        for row, sample in enumerate(encoded["overflow_to_sample_mapping"]):
            for at, side in enumerate(encoded.sequence_ids(row)):
                start, end = encoded["offset_mapping"][row][at]
                token = "" if side is None else texts[side][sample][start:end]
                parts = [tokenizer.tables["parts"][part] for part in structures[row][at] if part]
                assert parts == tokenizer.decompose(token)
                assert (int(encoded["input_ids"][row][at]) >= FIRST_COMPOSED_ID) == (token in COMPOSED)
                seen += token in COMPOSED
    assert seen > 500


def test_every_way_of_calling_gives_the_same_ids(tokenizer):
    water, ids = tokenizer.convert_tokens_to_ids("水"), tokenizer("水靐", "呆")["input_ids"]
    assert ids[1:3] + ids[4:5] == [water, composed("靐"), composed("呆")]
    assert tokenizer.encode("水靐", "呆") == tokenizer([("水靐", "呆")])["input_ids"][0] == ids
    assert tokenizer(["水", "靐"], ["呆"], is_split_into_words=True)["input_ids"] == ids
    assert tokenizer([["水靐"]], [["呆"]], is_split_into_words=True)["input_ids"] == [ids]
    assert tokenizer([["水", "靐"]], is_split_into_words=True)["input_ids"] == [ids[:4]]
    assert pickle.loads(pickle.dumps(tokenizer))("水靐", "呆")["input_ids"] == ids
    assert tokenizer.convert_tokens_to_ids(tokenizer.tokenize("水靐")) == ids[1:3]
    assert tokenizer.decode(torch.tensor(ids), skip_special_tokens=True) == "水 靐 呆"
    assert tokenizer("")["input_ids"] == [tokenizer.cls_token_id, tokenizer.sep_token_id]


def test_the_look_alikes_in_text_from_pdfs_are_read_as_their_characters(tokenizer):
    assert tokenizer.tokenize("是\u2f54果\u2f62") == ["是", "水", "果", "[UNK]"]


def test_a_component_is_not_the_character_of_the_same_shape(tokenizer, structure_run):
    assert tokenizer.decompose("简")[:2] == ["⿱", "竹"] and tokenizer.decompose("flu") == []
    assert tokenizer.decompose("穗") == ["⿰", "禾", "⿱", "{7}", "心"]
    assert "禾" in tokenizer.part_vocabulary and tokenizer.tokenize("禾⿰") == ["[UNK]", "[UNK]"]
    model = copy.deepcopy(structure_run.model).eval()
    before = model(**tokenizer("水果", return_tensors="pt"))[0], model(**tokenizer("杏", return_tensors="pt"))[0]
    model.composer.parts.weight.data[[tokenizer.part_vocabulary[part] for part in "水木"]] *= -1
    assert torch.equal(model(**tokenizer("水果", return_tensors="pt"))[0], before[0])
    assert not torch.allclose(model(**tokenizer("杏", return_tensors="pt"))[0], before[1])
    assert tokenizer.get_structure_ids([-100]) == [[0] * 7]


def test_users_can_add_tokens_as_to_any_tokenizer(folder):
    tokenizer, model = AutoTokenizer.from_pretrained(folder), transformers.AutoModel.from_pretrained(folder)
    assert len(tokenizer) == model.config.vocab_size
    before = model(**tokenizer("水靐", return_tensors="pt"))[0]
    tokenizer.add_tokens(["<e>"])
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    assert model(**tokenizer("<e>靐", return_tensors="pt"))[0].shape[1] == 4
    torch.testing.assert_close(model(**tokenizer("水靐", return_tensors="pt"))[0], before)


def test_stock_collators_carry_composed_characters_and_their_masks_hide_them(tokenizer, folder):
    rows = [tokenizer(text) for text in ("靐", "水呆杏想")]
    assert transformers.DataCollatorWithPadding(tokenizer)(rows)["input_ids"][0, 1] == composed("靐")
    labelled = [{**row, "labels": [0] * len(row["input_ids"])} for row in rows]
    tagger = transformers.AutoModelForTokenClassification.from_pretrained(folder)
    assert tagger(**transformers.DataCollatorForTokenClassification(tokenizer)(labelled)).loss.isfinite()
    batch = transformers.DataCollatorForLanguageModeling(
        tokenizer, mlm_probability=1.0, mask_replace_prob=1.0, random_replace_prob=0.0
    )(rows)
    assert not torch.tensor(tokenizer.get_structure_ids(batch["input_ids"])).any()
    losses = [
        each.from_pretrained(folder)(**batch).loss
        for each in (transformers.AutoModel, transformers.AutoModelForMaskedLM)
    ]
    torch.testing.assert_close(*losses)


def test_stock_pipelines_read_composed_characters(folder):
    def run(task, *args, **kwargs):
        return transformers.pipeline(task, folder, device="cpu")(*args, **kwargs)

    first, second = run("fill-mask", ["呆[MASK]", "杏[MASK]"], top_k=1)
    assert first[0]["sequence"].startswith("呆") and first[0]["score"] != second[0]["score"]
    first, second = run("text-classification", ["呆", "杏水"], batch_size=2)
    assert first["score"] != second["score"]
    tags = run("token-classification", "水 靐𰻝𰻞", ignore_labels=[])
    assert [(tag["word"], tag["start"]) for tag in tags] == [("水", 0), ("靐", 2), ("𰻝", 3), ("𰻞", 4)]
    if "question-answering" in transformers.pipelines.SUPPORTED_TASKS:
        context = "水果靐呆杏" * 10
        answer = run("question-answering", question="想", context=context, max_seq_len=24, doc_stride=4)
        assert context[answer["start"] : answer["end"]] == answer["answer"] != ""
