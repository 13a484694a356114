"""The headers that we know in a graph's tables, without case or spaces, and in order of preference."""


def _words(text: str) -> list[str]:
    return text.split()


# Beside a subject and an object, "source" says where the fact is from.
ENDS = [
    pair.split("/")
    for pair in _words(
        "head/tail subject/object 头实体/尾实体 頭實體/尾實體 主语/宾语 主体/客体 实体1/实体2 起点/终点 头/尾 "
        "entity1/entity2 node1/node2 source/target from/to start/end src/dst x/y h/t s/o "
        "entity/value 实体/值 实体/属性值"
    )
]
# A table of nodes may have these too: a gene's start and end, a point's x and y.
WEAK_ENDS = ("start", "x", "h", "s")
# What may follow an end's word, as in "head_entity" and "source_id".
PLAIN_ENDINGS = ("", "s", "entity", "node")
ID_ENDINGS = ("index", "id", "entityid", "nodeid", "cui", "curie", "uri", "iri", "code", "编号")
END_ENDINGS = (*PLAIN_ENDINGS, *ID_ENDINGS, "name")
RELATIONS = _words(
    "relation relations relationship relationtype relationshiptype relationname predicate metaedge interaction "
    "edgetype edge rel relationid property attribute 关系 關係 关系类型 谓语 属性 r p type label"
)
TRUTH = _words("label truth valid istrue correct y target")

NODE_COLUMNS = {
    "id": _words("id nodeid entityid nodeindex idid identifier cui curie uri iri key code index 编号 实体id"),
    "name": _words("name nodename entityname preferredname preflabel label title text entity node term 名称 实体 名稱"),
    "type": _words("type types nodetype entitytype kind category class semantictype group labels 类型 类别 類型"),
    "description": _words("description definition desc def gloss comment 描述 定义 定義"),
    "alias": _words("aliases alias synonyms synonym altlabel othernames 别名 別名 同义词"),
}
RELATION_NAMES = _words("name relationname label text metaedge relation predicate description 名称 关系")
RELATION_IDS = ("abbreviation", "relationid")
