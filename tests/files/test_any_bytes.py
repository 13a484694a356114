"""Whatever a file holds, each parser gives a result or our own error. Seeded damage to good files finds the most."""

import json
from random import Random

import pytest

from knowfuse import Graph, InputError, Lexicon, TaskData
from knowfuse.commands.recipes import expand_recipe
from knowfuse.knowledge.grouping.type_groups import read_type_groups
from tests.files.readers import READERS, table_for
from tests.files.test_forms import json_lines, saved, workbook
from tests.samples import EXAM, TRIPLES
from tests.tasks.rows import ROWS
from tests.umls_sample import write_umls

pytestmark = pytest.mark.any_version

TRIES = 120
SPLINTERS = [
    *(bytes([each]) for each in b'\t\n\r",;|:[]{}\\\0 -.#0\xff'),
    b"null",
    b"[]",
    b"{}",
    b"-1",
    b"1e999",
    "龘²".encode(),
]
OBO = (
    '[Term]\nid: A:1\nname: gout\ndef: "Hot toe." []\nis_a: A:2 ! x\nrelationship: r A:2\n'
    "[Term]\nid: A:2\nname: ache\n[Typedef]\nid: r\nname: in\n"
)
SQUAD = {
    "data": [
        {
            "paragraphs": [
                {"context": "a b", "qas": [{"id": "1", "question": "q", "answers": [{"text": "b", "answer_start": 2}]}]}
            ]
        }
    ]
}
BIOASQ = {
    "questions": [
        {"id": each, "type": "yesno", "body": each, "exact_answer": each, "snippets": [{"text": "a"}]}
        for each in ("yes", "no")
    ]
}
PUBMEDQA = {
    str(at): {"QUESTION": each, "CONTEXTS": ["a"], "final_decision": each} for at, each in enumerate(["yes", "no"])
}
CLUENER = [{"text": "北京很大", "label": {"place": {"北京": [[0, 1]]}}}, {"text": "上海", "label": {}}]


def lines(rows):
    return "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)


def load_task(path):
    return TaskData.load(path).summary()


PARSERS = {
    **{
        f"{name}{form(table_for(name))[0][1:]}": (reader.read, *form(table_for(name)))
        for name, reader in READERS.items()
        for form in (saved, json_lines)
    },
    "workbook": (Lexicon.load, *workbook(table_for("glossary"))),
    "obo": (Lexicon.load, "a.obo", OBO),
    "obo graph": (Graph.load, "a.obo", OBO),
    "wordnet": (
        Lexicon.load,
        "data.noun",
        '00001740 03 n 01 bat 0 000 | a club; "swing a bat"\n00001741 03 n 01 bat 0 000 | a beast\n',
    ),
    "turtle": (
        Graph.load,
        "a.ttl",
        '@prefix : <http://x/> .\n:a :b :c ; <http://www.w3.org/2000/01/rdf-schema#label> "A"@en .\n:c :b [ :d :a ] .',
    ),
    "type groups": (
        lambda path: read_type_groups(path, Graph.load(TRIPLES[:4])),
        "a.csv",
        "type,group,parent\nDrug,a,b\nSign,b,\n",
    ),
    "conll": (load_task, "a.conll", "Ann B-PER\nLee I-PER\nruns O\n\nRome B-LOC\nis O\n"),
    "sts": (load_task, "a.txt", "".join(f"id{at}||a {at}||b||{at}\n" for at in range(4))),
    "squad": (load_task, "a.json", json.dumps(SQUAD)),
    "bioasq": (load_task, "a.json", json.dumps(BIOASQ)),
    "pubmedqa": (load_task, "a.json", json.dumps(PUBMEDQA)),
    "cluener": (load_task, "a.json", lines(CLUENER)),
    **{kind: (load_task, "a.jsonl", lines(rows[:6])) for kind, rows in {**ROWS, "multiple_choice": EXAM}.items()},
    "recipe": (lambda path: expand_recipe([str(path)]), "a.yaml", "method: a\nseeds: [1, 2]\nb:\n  c: &x d\n  e: *x\n"),
}


def damaged(content, random):
    start = random.randrange(len(content))
    end = start + random.choice([0, 0, 1, 1, 3, 12, 60, len(content)])
    other = random.randrange(len(content))
    filling = random.choice(
        [random.choice(SPLINTERS), random.randbytes(random.randrange(9)), content[other : other + 20]]
    )
    return content[:start] + filling + content[end:]


def with_a_wrong_value(content, random):
    """Still JSON, which random bytes seldom are."""
    values = list(map(json.loads, content.splitlines()))
    holder, key = values, random.randrange(len(values))
    while isinstance(holder[key], dict | list) and holder[key] and random.random() < 0.8:
        holder = holder[key]
        key = random.choice(list(holder)) if isinstance(holder, dict) else random.randrange(len(holder))
    holder[key] = random.choice(
        [None, True, -1, 2.5, 99, "", "x", "²", [], [[]], [None], ["x", 1], {}, {"text": []}, [{"a": 1}]]
    )
    return lines(values).encode()


def outcomes_of(parse, path, content, tries=TRIES):
    random, outcomes = Random(0), set()
    for attempt in range(tries):
        spoil = with_a_wrong_value if ".json" in path.name and attempt % 3 else damaged
        path.write_bytes(spoiled := spoil(content, random) if attempt else content)
        try:
            parse(path)
            outcomes.add("read")
        except InputError:
            assert attempt, "the good file is refused"
            outcomes.add("refused")
        except Exception as error:
            raise AssertionError(f"{error!r} on {spoiled!r}") from error
    return outcomes


@pytest.mark.parametrize("parser", PARSERS)
def test_a_damaged_file_gives_a_result_or_our_own_error(parser, tmp_path):
    parse, name, content = PARSERS[parser]
    content = content.encode() if isinstance(content, str) else content
    assert outcomes_of(parse, tmp_path / name, content) == {"read", "refused"}


@pytest.mark.parametrize("name", ["META/MRCONSO.RRF", "META/MRREL.RRF", "META/MRSTY.RRF", "NET/SRSTR"])
def test_so_does_a_damaged_file_of_umls(name, tmp_path):
    file = write_umls(tmp_path) / name
    assert outcomes_of(lambda _: Graph.load(tmp_path), file, file.read_bytes(), 60) == {"read", "refused"}
