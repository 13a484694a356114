import gzip
import json

import pytest

from knowfuse import InputError, TaskData, TaskOptions
from knowfuse.tasks.reading import SplitReader
from tests.samples import shared_file


def read(source, **options):
    return SplitReader(TaskOptions(**options)).read(source)


def read_splits(*sources):
    return TaskData.load(*sources).splits


@pytest.fixture
def pubmedqa(tmp_path):
    records = {
        str(pmid): {"QUESTION": f"q{pmid}?", "CONTEXTS": ["a.", "b."], "LONG_ANSWER": "so yes", "final_decision": label}
        for pmid, label in enumerate(["yes", "yes", "no"] * 2, 1)
    }
    (tmp_path / "ori_pqal.json").write_text(json.dumps(records))
    (tmp_path / "test_ground_truth.json").write_text('{"2": "no", "5": "yes"}')
    return tmp_path / "ori_pqal.json", tmp_path / "test_ground_truth.json"


@pytest.mark.parametrize("given_as", [None, "validation", "test"])
def test_pubmedqas_test_questions_are_never_trained_on(pubmedqa, given_as):
    given = {"validation": None, "test": None, given_as: pubmedqa[1]}
    splits = read_splits(pubmedqa[0], given["validation"], given["test"])
    assert [row.id for row in splits["train"].rows] == ["1", "3", "4", "6"]
    assert list(splits) == ["train", given_as or "test"]
    assert [(row.text, row.pair, row.label) for row in splits[given_as or "test"].rows] == [
        ("q2?", "a.\nb.", "no"),
        ("q5?", "a.\nb.", "yes"),
    ]


def test_that_holds_for_a_compressed_file_and_for_validation(pubmedqa):
    packed = pubmedqa[0].with_suffix(".json.gz")
    packed.write_bytes(gzip.compress(pubmedqa[0].read_bytes()))
    pubmedqa[0].unlink()
    splits = read_splits([{"question": each, "context": "c", "label": each} for each in ("no", "yes")], packed, None)
    assert [[row.id for row in splits[name].rows] for name in ("validation", "test")] == [list("1346"), list("25")]


def test_the_hubs_pubmedqa_gives_its_passages_and_not_the_answers_beside_them():
    context = {"contexts": ["a.", "b."], "labels": ["AIM"], "reasoning_required_pred": list("yes")}
    questions = read([{"pubid": 1, "question": "q?", "context": context, "long_answer": "so", "final_decision": "yes"}])
    assert [(row.pair, row.label) for row in questions.rows] == [("a.\nb.", "yes")]
    assert questions.summary()["ignored_columns"] == ["long_answer"]


def test_a_question_that_was_given_another_context_is_still_kept_out_of_training():
    rows = [
        {"n": 1, "id": id, "question": "q?", "context": context, "label": label}
        for id, context, label in ["1ax", "2bx", "3dy", "1cx"]
    ]
    assert [row.id for row in read_splits(rows[:3], None, rows[3:])["train"].rows] == ["2", "3"]


def test_labels_without_their_questions_are_refused(pubmedqa):
    pubmedqa[0].unlink()
    with pytest.raises(InputError, match=r"holds only labels, and no ori_pqal\.json beside it has PMID 2"):
        read(pubmedqa[1])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"question": "q?", "options": {"A": "x", "B": "NA\\n\\""}, "answer_idx": "B"}'),
        ("a.jsonl", '{"question": "q?", "choices": ["x", "NA"], "answer": "na"}'),
        ("a.csv", "question,option2,option1,answer\nq?,NA,x,B\n"),
        ("a.csv", "A,B,question,label\nx,NA,q?,NA\n"),
        ("a.csv", "My exam\nQuestion;Option A;Option B;Answer\nq?;x;NA;b\n"),
    ],
)
def test_options_are_read_in_each_layout(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert [(row.text, row.options, row.label) for row in read(tmp_path / name).rows] == [("q?", ("x", "NA"), "B")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"question": "q?", "options": {"A": "x", "B": "y"}, "answer_idx": "E"}', "line 1: the answer 'E' is neither"),
        ('{"question": "q?", "options": {"A": "x", "B": ""}, "answer": "A"}', "none of them empty"),
        ('{"questions": [{"body": "q?", "type": "list"}]}', "no usable rows .not a yes/no question: 1"),
        ('{"question": "q?", "options": ["a", "", "c"], "answer": "B"}', "none of them empty"),
        ('{"question": {"0": "a?", "1": "b?"}, "label": {"0": "x", "1": "y"}}', "expected a row per example"),
        ('{"title": "a", "body": "b", "label": "c"}', "which column is the text among title, body, label"),
        ('{"text": "a"}', "give --label_column"),
        ('{"text": "a", "label": ["b", "c"]}', "give --task normalization"),
        ('{"sentence1": "a", "sentence2": "b", "score": "high"}', "line 1: the score 'high' is not a number"),
        ('{"data": [{"paragraphs": [{"context": "a"}]}]}', "article 1: expected a list of objects under 'qas'"),
        ('{"question": "a", "context": "b", "answers": [{"text": "b", "answer_start": "x"}]}', "offset 'x' is not"),
        ('{"text": "ab", "entities": [{"from": 0}]}', "line 1: expected .start, end, type."),
        ('{"tokens": ["a", "b"], "ner_tags": [0, 3]}', "by its name, such as O, B-PER"),
        ('{"text": "ab", "spo_list": [{"subject": "a"}]}', "each with a subject, a predicate and an object"),
    ],
)
def test_faults_name_their_cause(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a.json")


def test_the_published_files_are_read_whole():
    splits = read_splits(shared_file("pubmedqa/ori_pqal.json"), None, None)
    assert [len(split.rows) for split in splits.values()] == [500, 500]
    assert sum(row.label == "yes" for row in splits["test"].rows) == 276

    bioasq = read([shared_file("bioasq/10B1_golden.json"), shared_file("bioasq/10B5_golden.json")])
    assert (bioasq.summary()["read"], len(bioasq.rows), sum(row.label == "yes" for row in bioasq.rows)) == (180, 51, 32)

    file = shared_file("medqa/phrases_no_exclude_test.jsonl")
    answers = [json.loads(line)["answer"] for line in file.read_bytes().splitlines()]
    rows = read(file).rows
    assert len(rows) == 1273
    assert all(
        row.options["ABCD".index(row.label)].split()[0] == answer.split()[0]
        for row, answer in zip(rows, answers, strict=True)
    )
    assert not any(option.endswith('\n"') for row in rows for option in row.options)


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("a.tsv", 'label\ttext_a\n1\t"so" good\n0\tbad\n1\tfine\n0\tpoor\n', {}),
        ("a.tsv", '"so" good\t1\nbad\t0\nfine\t1\npoor\t0\n', {}),
        ("a.tsv", 'r1\t1\t"so" good\nr2\t0\tbad\nr3\t1\tfine\nr4\t0\tpoor\n', {}),
        ("a.csv", 'Reviews\n\nReview;Sentiment;\n"""so"" good";1;\nbad;0;\nfine;1;\npoor;0;\n;;\n', {}),
        ("a.tsv", 'stars\tbody\n1\t"so" good\n0\tbad\n1\tfine\n0\tpoor\n1\t\n', {}),
        (
            "a.tsv",
            'x\ty\tz\n1\tk\t"so" good\n0\tl\tbad\n1\tm\tfine\n0\tn\tpoor',
            {"text_column": "z", "label_column": "x"},
        ),
        ("a.tsv", '1\tk\t"so" good\n0\tl\tbad\n1\tm\tfine\n0\tn\tpoor', {"text_column": "3", "label_column": "1"}),
        ("a.tsv", 'text\tlabel\n"so" good\t1\nbad\t0\ntext\tlabel\nfine\t1\npoor\t0\nodd\t-\n', {}),
    ],
)
def test_the_columns_follow_from_headers_values_or_flags(tmp_path, name, text, options):
    (tmp_path / name).write_text(text)
    rows = [(row.text, row.pair, row.label) for row in read(tmp_path / name, **options).rows]
    assert rows == [('"so" good', "", "1"), ("bad", "", "0"), ("fine", "", "1"), ("poor", "", "0")]


@pytest.mark.parametrize(
    "text",
    [
        "-DOCSTART- -X- O O\n\nJo NNP B-NP B-PER\nLi NNP I-NP I-PER\nsaw VBD O O\nUN NNP B-NP B-ORG\n\n\nhi UH O O",
        "token\ttag\r\nJo\tI-PER\r\nLi\tI-PER\r\nsaw\tO\r\nUN\tI-ORG\r\n\t\r\nhi\tO\r\n",
        "# id = 1\nJo B-PER\nLi E-PER\nsaw O\nUN S-ORG\n\nhi O\n",
    ],
    ids=["conll2003", "iob1", "bioes"],
)
def test_conll_columns_are_read_in_each_scheme(tmp_path, text):
    (tmp_path / "eng.train").write_bytes(text.encode())
    assert [(row.text, row.label) for row in read(tmp_path / "eng.train").rows] == [
        ("Jo Li saw UN", ((0, 5, "PER"), (10, 12, "ORG"))),
        ("hi", ()),
    ]


def test_chinese_conll_is_joined_without_spaces_and_a_line_without_a_tag_is_named(tmp_path):
    lines = "做 O\nC B-检查\nT M-检查\n  M-检查\n2 E-检查\n。 O\n"
    (tmp_path / "a.bmes").write_text(lines, encoding="utf-8")
    assert [(row.text, row.label) for row in read(tmp_path / "a.bmes").rows] == [("做CT 2。", ((1, 5, "检查"),))]
    (tmp_path / "a.bmes").write_text(lines + "果\n", encoding="utf-8")
    with pytest.raises(InputError, match="line 7: expected a token and then a tag"):
        read(tmp_path / "a.bmes")


@pytest.mark.parametrize(
    "label",
    [
        {"drug": {"mud": [[4, 6]]}},
        [[4, 7, "drug"]],
        "[(4, 7, 'drug')]",
        [{"start": 3, "end": 7, "label": "drug"}],
        [{"start_idx": 4, "end_idx": 6, "type": "drug", "entity": "mud"}],
    ],
    ids=["cluener", "doccano", "in a cell", "with its space", "cmeee"],
)
def test_entities_are_read_in_each_layout(label):
    assert read([{"text": "the mud  ", "label": label}]).rows[0].label == ((4, 7, "drug"),)


def test_an_entity_at_the_wrong_offsets_is_a_counted_skip():
    rows = [{"text": "the mud", "label": {"drug": {"mud": [span]}}} for span in ([4, 6], [3, 5], [40, 42])]
    assert read(rows).summary()["skipped"] == {"entity that does not match its offsets": 2}


@pytest.mark.parametrize(
    "answer",
    [
        {"answers": [{"text": "mud", "answer_start": 9}]},
        {"answers": {"text": ["mud"], "answer_start": [9]}},
        {"answer": " mud", "answer_start": 8},
    ],
    ids=["squad", "hub", "table"],
)
def test_answers_are_read_in_each_layout(answer):
    assert read([{"question": "q?", "context": "mud  and mud", **answer}]).rows[0].label == (("mud", 9),)


def test_whole_numbers_are_classes_unless_the_header_or_a_flag_says_scores():
    def kind(header, values, **options):
        rows = [{"sentence1": f"a{at}", "sentence2": "b", header: value} for at, value in enumerate(values)]
        return TaskData.load(rows, **options).task.kind

    assert [kind("label", [0, 1.0]), kind("score", [0, 1], task="classification")] == ["classification"] * 2
    assert [kind("label", [0, "1,5"]), kind("score", [0, 1]), kind("label", [0, 1], task="similarity")] == [
        "similarity"
    ] * 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "gout, acute\nflu\n"),
        ("a.tsv", "M10\tgout, acute\nJ11\tflu\n"),
        ("a.csv", 'no,Term\nx,"gout, acute"\ny,flu'),
    ],
)
def test_standard_terms_are_read_from_a_list_or_a_table(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    task = TaskData.load([{"text": "a", "normalized_result": '"b##c"'}], terms_file=str(tmp_path / name)).task
    assert task.labels == ["b", "c", "flu", "gout, acute"]


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ([(["AA", "Aa", "aa"], "aa"), (["x", "y", "z"], "X")], "CA"),
        ([(["O", "A", "B"], "A"), (["x", "y", "z"], "z")], "BC"),
        ([(["1", "2", "3"], 2), (["x", "y", "z"], 0)], "CA"),
        ([("['x', 'y', 'z']", 3), ({"label": list("PQR"), "text": list("xyz")}, 1)], "CA"),
    ],
)
def test_answers_are_letters_texts_or_numbers_as_the_whole_file_shows(rows, labels):
    split = read([{"question": "q?", "choices": options, "answer": answer} for options, answer in rows])
    assert "".join(row.label for row in split.rows) == labels


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"question": "q?", "choices": ["O", "A"], "answer": "A"}, "may be letters or texts"),
        ({"question": "q?", "choices": list("xyz"), "answer": 1}, "may be numbers from 0 or numbers from 1"),
        ({"text": "a", "score": 3, "sentiment": "good"}, "the label may be score or sentiment"),
    ],
)
def test_labels_that_can_be_read_in_two_ways_are_refused(row, cause):
    with pytest.raises(InputError, match=cause):
        read([row])


@pytest.mark.parametrize(
    ("name", "text", "first"),
    [
        ("a.tsv", "q\tone\t3.7\nq\ttwo\t1.2\nr\tsix\t0.5\nr\tten\t2\n", ("q", "one", 3.7)),
        ("a.csv", "question,answer,label\nq,yes,1\n", ("q", "yes", "1")),
        ("a.csv", "text1,text2,score\na,b,１．５\n", ("a", "b", 1.5)),
        ("a.csv", "text,label\nbad,-\ngood,+\n", ("bad", "", "-")),
        ("a.conllu", "0\tJo\tB-PER\n1\tran\tO\n", ("Jo ran", "", ((0, 2, "PER"),))),
        ("a.jsonl", r'{"text": "\ud83d\ude00 \\ud83d \ud83d", "label": "a"}', ("😀 \\ud83d \ufffd", "", "a")),
    ],
)
def test_layouts_that_are_easily_misread(tmp_path, name, text, first):
    (tmp_path / name).write_text(text, encoding="utf-8")
    row = read(tmp_path / name).rows[0]
    assert (row.text, row.pair, row.label) == first


def test_an_unknown_header_never_becomes_a_standard_term(tmp_path):
    rows = "".join(f"A0{at},{name}\n" for at, name in enumerate(["cholera", "typhoid fever", "gout", "flu", "asthma"]))
    (tmp_path / "terms.csv").write_text(f"Code,Diagnosis\n{rows}")
    with pytest.raises(InputError, match="head the terms with 'term'"):
        TaskData.load([{"text": "a", "terms": "gout"}], terms_file=str(tmp_path / "terms.csv"))
