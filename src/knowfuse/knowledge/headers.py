"""The headers that we know, in English and Chinese, by what their column holds."""

import re

from .records import clean

# Any cell of the first rows may be tried as a header.
LONGEST_HEADER = 300
_NAMES = {
    "term": "word, term, headword, lemma, 词, 字, 词语, 词条, 单词, 词汇, 汉字, 术语, 名词, 詞, 詞語, 詞條, 術語",
    "entity": "entity, name, entity name, disease, disease name, drug, drug name, concept, subject, "
    "实体, 名称, 疾病, 疾病名称, 病名, 药品, 药品名称, 概念, 實體, 名稱",
    "short_form": "abbreviation, acronym, keyword, 缩写",
    "definition": "sense, definition, meaning, gloss, def, description, desc, explanation, "
    "释义, 词义, 义项, 定义, 解释, 含义, 描述, 釋義, 詞義, 定義, 解釋",
    "sentence": "sentence, example, example sentence, context, usage, usage example, example usage, sample sentence, "
    "例句, 句子, 示例, 用例",
    "phrase": "phrase, collocation, 词组, 短语, 組詞, 组词, 詞組",
    "category": "category, relation, attribute, property, predicate, 类别, 关系, 属性, 類別, 關係, 屬性",
    "text": "text, value, content, fact, object, 文本, 内容, 属性值, 內容",
}
_QUALIFIER = re.compile(r" ?(\d+|[(（\[][^()（）]*[)）\]])$")
_IDENTIFIER = re.compile(r"(.* )?(id|oid|uuid)|index|no|#|unnamed \d+|index level \d+|编号|序号|編號|序號|")


def canonical(header: str) -> str:
    """Headers match in any case, and whatever separates their words."""
    return " ".join(re.sub(r"[_\-.:：*]", " ", clean(header[:LONGEST_HEADER]).casefold()).split())


_KINDS = {name + plural: kind for kind, names in _NAMES.items() for name in names.split(", ") for plural in ("", "s")}


def kind_of(header: str) -> str | None:
    """A number or a remark in brackets may follow the name: Example 2, Definition (EN)."""
    return _KINDS.get(_QUALIFIER.sub("", canonical(header)))


def is_identifier(header: str) -> bool:
    """Row numbers and database keys say nothing about an entity."""
    return _IDENTIFIER.fullmatch(canonical(header)) is not None
