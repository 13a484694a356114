"""Each reader of tables, with clean rows for it and what it makes of a file."""

from collections.abc import Callable
from typing import NamedTuple

from knowfuse import Corpus, Graph, KnowledgeBase, Lexicon, StructureTable, TaskData
from knowfuse.knowledge.options import FileOptions
from knowfuse.knowledge.queries import read_queries
from knowfuse.tasks.readers.terms import read_terms

# All of them can be written in Windows-1252.
NAMES = ["apnea", "Ménière's disease", "NA", "007", "1e5", "null", "café au lait spot", "déjà vu"]
TEXTS = [f"a sign, {name[::-1]} or so; seen in the clinic à côté" for name in NAMES]
CHINESE_NAMES = ["苹果", "糖尿病", "高血压", "感冒", "肺炎", "胃溃疡", "骨折", "贫血"]
CHINESE_TEXTS = [f"一种常见的情况，第{number}类，需要到医院检查和治疗" for number in "一二三四五六七八"]


class Reader(NamedTuple):
    """`rows` makes a table of names and texts. `read` returns the content, and its account of the rows, if any."""

    header: str
    chinese_header: str
    rows: Callable
    read: Callable


def _lexicon(path):
    read = Lexicon.load(path)
    return read.records, read.summary()


def _graph(path):
    read = Graph.load(path)
    return read.in_words(read.triples), read.summary()


def _nodes(path):
    read = Graph.load(path, [{"head": f"n{at}", "relation": "is", "tail": f"n{at + 1}"} for at in range(7)])
    return read.in_words(read.triples), None


def _entities(path):
    read = KnowledgeBase.load(path)
    return read.entities.to_pylist(), read.summary()


def _task(path):
    data = TaskData.load(path)
    rows = [(row.text, row.pair, row.options, data.task.reference(row)) for row in data.splits["train"].rows]
    return [data.task.kind, *rows], data.summary()["train"]


def _structures(path):
    read = StructureTable.load(path)
    return list(read.parts.items()), read.summary()


def _corpus(path):
    read = Corpus.load(path)
    return list(read), read.summary()


def _questions(path):
    return [query for row, query in read_queries(path, [("word", "sentence")], FileOptions()) if not row.error], None


READERS = {
    "glossary": Reader("term definition", "词 释义", lambda at, name, text: [name, text], _lexicon),
    "senses": Reader(
        "word sense sentence", "词 释义 例句", lambda at, name, text: [name, text, f"{name} {at}"], _lexicon
    ),
    "attributes": Reader(
        "entity category text", "疾病 类别 内容", lambda at, name, text: [name, "ab"[at % 2], text], _lexicon
    ),
    "triples": Reader("head relation tail", "头实体 关系 尾实体", lambda at, name, text: [text, "is", name], _graph),
    "nodes": Reader("id name description", "编号 名称 描述", lambda at, name, text: [f"n{at}", name, text], _nodes),
    "entities": Reader("name description", "名称 描述", lambda at, name, text: [name, text], _entities),
    "classes": Reader("text label", "文本 标签", lambda at, name, text: [text, ["1e5", "007"][at % 2]], _task),
    "pairs": Reader(
        "sentence1 sentence2 score", "句子1 句子2 分数", lambda at, name, text: [text, name, f"{at}.5"], _task
    ),
    "choices": Reader(
        "question A B answer", "问题 A B 答案", lambda at, name, text: [text, name, "no", "AB"[at % 2]], _task
    ),
    "corpus": Reader("title text", "标题 正文", lambda at, name, text: [name, text], _corpus),
    "questions": Reader("word sentence", "词 例句", lambda at, name, text: [name, text], _questions),
    "terms": Reader(
        "code term", "编码 术语", lambda at, name, text: [f"A{at}", name], lambda path: (read_terms(path), None)
    ),
    "structures": Reader(
        "character parts",
        "字 结构",
        lambda at, name, text: ["称的意思想草呆杏"[at], f"{'禾白音田相早口木'[at]} 心"],
        _structures,
    ),
}


def table_for(reader, chinese=False):
    cells = zip(*((CHINESE_NAMES, CHINESE_TEXTS) if chinese else (NAMES, TEXTS)), strict=True)
    return [READERS[reader].header.split(), *(READERS[reader].rows(at, *each) for at, each in enumerate(cells))]
