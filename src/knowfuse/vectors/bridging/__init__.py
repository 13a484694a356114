"""Between words and entities: `alignment.py` moves entities to the words' space, and `encoding.py` text to theirs."""
