from collections import Counter

import pytest

from knowfuse import Graph, Lexicon, StructureTable

COUNT = 200


def wrong(before, after):
    return len(set(after) - set(before)) / len(before)


@pytest.mark.parametrize("fraction", [0, 0.3, 1])
def test_attributes_keep_their_texts_and_names_and_lose_their_facts(fraction):
    lexicon = Lexicon.load([{"entity": f"e{at}", "category": f"c{at % 3}", "text": f"t{at}"} for at in range(COUNT)])
    records = lexicon.shuffled(fraction, 1).records
    assert wrong(lexicon.records, records) == fraction
    assert [each[:2] for each in records] == [each[:2] for each in lexicon.records]
    assert Counter(each.text for each in records) == Counter(each.text for each in lexicon.records)


@pytest.mark.parametrize("fraction", [0, 0.3, 1])
def test_senses_keep_their_number_and_lose_their_word_and_their_sentences(fraction):
    rows = [{"word": f"w{at // 20}", "sense": f"s{at // 5}", "sentence": f"w{at // 20} {at}"} for at in range(COUNT)]
    lexicon = Lexicon.load(rows)
    shuffled = lexicon.shuffled(fraction, 1)
    assert shuffled.summary() == lexicon.summary()
    assert [(each.word, each.sentence) for each in shuffled.records] == [(row["word"], row["sentence"]) for row in rows]
    assert 0.7 * fraction <= wrong(lexicon.records, shuffled.records) <= fraction
    # Sentences that shared a sense are not just given another one together.
    pairs = {(old.sense, new.sense) for old, new in zip(lexicon.records, shuffled.records, strict=True)}
    assert len(pairs) >= 40 * (1 + fraction)


@pytest.mark.parametrize("fraction", [0, 0.3, 1])
def test_a_graph_keeps_its_queries_and_each_relations_tails(fraction):
    graph = Graph.load([{"head": f"h{at}", "relation": f"r{at % 4}", "tail": f"t{at}"} for at in range(COUNT)])
    before, after = (each.in_words(each.triples) for each in (graph, graph.shuffled(fraction, 1)))
    assert wrong(before, after) == fraction
    assert [each[:2] for each in after] == [each[:2] for each in before]
    assert Counter(each[1:] for each in after) == Counter(each[1:] for each in before)


def test_everyday_characters_trade_their_parts_among_themselves_by_the_seed():
    table = StructureTable.load(
        {"称": "⿰禾尔", "穗": "⿰禾惠", "想": "⿱相心", "草": "⿱艹早", "水": "水", "𰻝": "⿺辶心"}
    )
    parts = table.shuffled(1, 1).parts
    assert [each for each in parts if parts[each] == table.parts[each]] == ["水", "𰻝"]
    assert sorted(parts.values()) == sorted(table.parts.values())
    assert parts == table.shuffled(1, 1).parts and len({table.shuffled(1, seed).digest() for seed in range(9)}) > 1
