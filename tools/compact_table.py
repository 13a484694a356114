"""Make the default structure table from BabelStone's file: python tools/compact_table.py IDS.TXT

Comments, notes and code points go. Every character keeps all its regional forms.
"""

import lzma
import sys
from pathlib import Path

TARGET = Path(__file__).parents[1] / "src/knowfuse/knowledge/structures/babelstone.txt.xz"
CREDIT = "# From IDS.TXT by Andrew West, https://babelstone.co.uk/CJK/IDS.TXT, whose terms allow any use."

lines = Path(sys.argv[1]).read_text(encoding="utf-8-sig").splitlines()
dated = [line for line in lines if line.startswith("# File Date")]
rows = [line.split("\t")[1:] for line in lines if line.startswith("U+")]
compact = ["\t".join([character, *(cell for cell in cells if cell.startswith("^"))]) for character, *cells in rows]
TARGET.write_bytes(lzma.compress("\n".join([CREDIT, *dated, *compact, ""]).encode(), preset=9 | lzma.PRESET_EXTREME))
