"""Every public file of knowledge or of a task, with the number of records that its makers give."""

import pytest

from knowfuse import Graph, Lexicon, StructureTable, TaskOptions
from knowfuse.tasks.reading import SplitReader
from tests.samples import shared_file

pytestmark = pytest.mark.any_version

LEXICONS = {
    "wsp/val.txt": 20_000,
    "wsp/test.txt": 20_000,
    "dcp/val.txt": 1_000,
    "dcp/test.txt": 1_000,
    "medicalkg/medical2.json": 20,
    "medicalkg/medical2.json.bak": 100,
}
STRUCTURES = {
    "ids/babelstone/IDS.TXT": 97_680,
    "ids/cjkvi/ids.txt": 88_937,
    "ids/chise/IDS-UCS-Ext-A.txt": 6_604,
    "ids/chaizi/chaizi-jt.txt": 17_951,
}
GRAPHS = {
    "kbert_kgs/Medical.spo": 13_864,
    "kbert_kgs/HowNet.spo": 52_576,
    "umls/nci_excerpt/MRREL.RRF": 710,
    "hetionet/edges-5k.sif.gz": 99_676,
    "hetionet/edges-10.sif": 240,
    "wn18rr/train.tsv": 86_835,
    "wn18rr/dev.tsv": 3_034,
    "wn18rr/test.tsv": 3_134,
    "lexical_constraints/ppdb_synonyms.txt": 53_809,
    "lexical_constraints/ppdb_antonyms.txt": 638,
    "lexical_constraints/wordnet_antonyms.txt": 12_574,
}
TASKS = {
    "chnsenticorp/train.tsv": 1_500,
    "chnsenticorp/dev.tsv": 1_200,
    "book_review/train.tsv": 3_000,
    "book_review/dev.tsv": 1_000,
    "stsb_zh/cnsd-sts-train.txt": 5_231,
    "stsb_zh/cnsd-sts-dev.txt": 1_458,
    "ocnli/train.3k.json": 2_000,
    "ocnli/dev.json": 800,
    "tnews/train_few_all.json": 1_185,
    "tnews/test_public.json": 2_010,
    "iflytek/train_0.json": 928,
    "iflytek/dev_0.json": 690,
    "cmrc2018/cmrc2018_trial.json": 1_002,
    "cmrc2018/cmrc2018_dev.json": 332,
    "drcd/DRCD_dev.json": 468,
    "drcd/DRCD_test.json": 159,
    "cluener/train.json": 1_200,
    "cluener/dev.json": 400,
    "cblue/CMeIE/CMeIE_dev.json": 500,
    "cblue/CHIP-CDN/CHIP-CDN_train.json": 1_000,
    "cblue/CHIP-CDN/CHIP-CDN_dev.json": 400,
    "cblue/CHIP-CTC/CHIP-CTC_train.json": 1_500,
    "cblue/CHIP-CTC/CHIP-CTC_dev.json": 500,
    "cblue/KUAKE-QQR/KUAKE-QQR_train.json": 1_000,
    "cblue/KUAKE-QQR/KUAKE-QQR_dev.json": 1_600,
    "cblue/KUAKE-QTR/KUAKE-QTR_train.json": 1_000,
    "cblue/KUAKE-QTR/KUAKE-QTR_dev.json": 400,
    "xnli_zh/dev.tsv": 600,
    "pubmedqa/ori_pqal.json": 1_000,
    "pubmedqa/test_ground_truth.json": 500,
    "medqa/phrases_no_exclude_test.jsonl": 1_273,
    "bioasq/10B1_golden.json": 90,
    "bioasq/10B5_golden.json": 90,
    "wordsim/SimLex-999.txt": 999,
    "wordsim/EN-SimVerb-3500.txt": 3_500,
    "wordsim/EN-WS-353-ALL.txt": 353,
}
FLAGS = {
    "wordsim/SimLex-999.txt": {"text_column": "word1", "pair_column": "word2", "label_column": "SimLex999"},
    **{name: {"triples_file": [name.partition("/")[2]]} for name in GRAPHS if name.startswith("wn18rr")},
    **{name: {"delimiter": " ", "relation_name": "is like"} for name in GRAPHS if name.startswith("lexical")},
}


def read(name):
    path, flags = shared_file(name), FLAGS.get(name, {})
    if name in TASKS:
        return SplitReader(TaskOptions(**flags)).read(path)
    if "triples_file" in flags:
        flags = {"triples_file": [path]}
    return (Lexicon if name in LEXICONS else Graph if name in GRAPHS else StructureTable).load(path, **flags)


@pytest.mark.parametrize(("name", "count"), (LEXICONS | STRUCTURES | GRAPHS | TASKS).items())
def test_every_record_is_used_or_counted(name, count):
    account = read(name).summary()
    assert (account["read"], account["used"] + sum(account["skipped"].values())) == (count, count)
    assert account["used"] > count / 4
