"""A made-up UMLS release of a few concepts."""

CONCEPTS = {
    "C1": ("gout", "T047", "Disease or Syndrome"),
    "C2": ("arthritis", "T047", "Disease or Syndrome"),
    "C3": ('5" toe', "T023", "Body Part, Organ, or Organ Component"),
    "C4": ("NA", "T121", "Pharmacologic Substance"),
}
SRSTR = """Entity|isa||D|
Disease or Syndrome|isa|Entity|D|
Pharmacologic Substance|isa|Entity|D|
Body Part, Organ, or Organ Component|isa|Entity|D|
Pharmacologic Substance|treats|Disease or Syndrome|D|
Disease or Syndrome|affects|Entity|D|
"""


def atom(cui, name, language="ENG", status="P", form="PF", preferred="Y", source="SNOMEDCT_US", suppress="N"):
    return f"{cui}|{language}|{status}|L1|{form}|S1|{preferred}|A1||||{source}|PT|1|{name}|0|{suppress}||\n"


def link(head, relation, tail, rel="RO", source="SNOMEDCT_US", suppress="N"):
    return f"{tail}|A1|AUI|{rel}|{head}|A2|AUI|{relation}|R1||{source}|{source}|||{suppress}||\n"


LINKS = [link("C1", "isa", "C2", "CHD"), link("C1", "has_finding_site", "C3"), link("C4", "may_treat", "C1")]


def write_umls(folder, atoms=(), links=(), concepts=CONCEPTS):
    meta = folder / "META"
    meta.mkdir(parents=True)
    (folder / "NET").mkdir()
    (folder / "NET" / "SRSTR").write_text(SRSTR)
    (meta / "MRCONSO.RRF").write_text(
        "".join([*atoms, *(atom(cui, each[0]) for cui, each in concepts.items())]), "utf-8"
    )
    (meta / "MRREL.RRF").write_text("".join([*LINKS, *links]))
    (meta / "MRSTY.RRF").write_text(
        "".join(f"{cui}|{code}|A1|{kind}|AT1||\n" for cui, (_, code, kind) in concepts.items())
    )
    return folder
