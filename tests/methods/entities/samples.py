from knowfuse import KnowledgeBase


def rows_of(triples):
    return [dict(zip(("head", "relation", "tail"), triple, strict=True)) for triple in triples]


def knowledge_of(triples):
    return KnowledgeBase.load(rows_of(triples))


def facts_used(model, tokenizer, text):
    return [tuple(each["fact"].values()) for each in model.knowledge_used(tokenizer, text) if each["fact"]]


def parts_of(trainer):
    return trainer.backbone.model.eval(), trainer.backbone.tokenizer
