"""The prompt templates. `{prompt}` stands for a run of learned tokens."""

from __future__ import annotations

from string import Formatter

from ...errors import InputError
from ...knowledge import Lexicon
from ...knowledge.records import CHINESE

FIELDS = {"senses": ("word", "sense", "sentence"), "attributes": ("entity", "category", "text")}

# shape -> name -> (English, Chinese)
TEMPLATES = {
    "senses": {
        "learned": ("{word}{prompt}{sense}. {sentence}", "{word}{prompt}{sense}。{sentence}"),
        "plain": ("{word} means {sense}. {sentence}", "{word}的意思是{sense}。{sentence}"),
        "quoted": ('"{word}" means {sense}. {sentence}', "「{word}」的意思是{sense}。{sentence}"),
        "among": ("Here, {word} means {sense}. {sentence}", "其中，{word}的意思是{sense}。{sentence}"),
        "context": (
            "In this sentence, {word} means {sense}. {sentence}",
            "在这句话中，{word}的意思是{sense}。{sentence}",
        ),
    },
    "attributes": {
        "learned": ("{entity}{prompt}{category}{prompt}{text}",) * 2,
        "plain": ("For {entity}, the {category} is: {text}", "{entity}的{category}是：{text}"),
        "quoted": ('For "{entity}", the {category} is: {text}', "「{entity}」的{category}是：{text}"),
        "among": ("Here, for {entity}, the {category} is: {text}", "其中，{entity}的{category}是：{text}"),
        "context": (
            "In this text, for {entity}, the {category} is: {text}",
            "在这段话中，{entity}的{category}是：{text}",
        ),
    },
}


def choose_template(prompt: str, lexicon: Lexicon) -> str:
    """A shipped template in the lexicon's language, or the user's own once it is checked."""
    shipped = TEMPLATES[lexicon.shape]
    if prompt in shipped:
        is_chinese = 2 * sum(bool(CHINESE.search("".join(record[:3]))) for record in lexicon.records) > len(lexicon)
        return shipped[prompt][is_chinese]
    needed = FIELDS[lexicon.shape]
    try:
        names = [name for _, name, _, _ in Formatter().parse(prompt) if name not in (None, "prompt")]
    except ValueError as error:
        raise InputError(f"--prompt: {error}; write {{{{ and }}}} for braces that are text") from error
    if sorted(map(str, names)) != sorted(needed):
        each = ", ".join(f"{{{name}}}" for name in needed)
        raise InputError(f"--prompt must be one of {', '.join(shipped)}, or a template with {each} once each")
    return prompt


def count_learned_runs(template: str) -> int:
    return sum(name == "prompt" for _, name, _, _ in Formatter().parse(template))
