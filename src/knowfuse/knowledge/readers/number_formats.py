"""A spreadsheet's number as its format shows it: 7 under `000` is the code 007."""

from __future__ import annotations

import datetime
import re
from decimal import Decimal
from itertools import takewhile

# A quoted text, an escaped character, a currency, a colour or condition, padding, a date's part, or any character.
_TOKEN = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|[_*].|general|e[+-]|y+|m+|d+|.', re.IGNORECASE | re.DOTALL)
_CURRENCY = re.compile(r"\[\$([^\]-]*)")
_DIGITS = ("0", "#", "?")
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905


def shown_number(value: float, number_format: str) -> str:
    """With the format's zeros, signs and units. No digit is rounded away, and thousands are not set apart."""
    tokens = _tokens(number_format)
    sign = "-" * (value < 0)
    # A spreadsheet shows 15 digits, which hides the error of binary fractions.
    number = Decimal(f"{abs(value):.15g}")
    places = [position for position, token in enumerate(tokens) if token in _DIGITS]
    is_fraction_or_power = any(token.lower() in ("/", "e+", "e-") for token in tokens)
    if is_fraction_or_power or not places:
        return sign + f"{number:f}" + "".join(map(_literal, _after_general(tokens)))
    whole, _, fraction = f"{(number * 100 ** tokens.count('%')).normalize():f}".partition(".")
    point = tokens.index(".") if "." in tokens else places[-1] + 1
    end = max(point, places[-1] + 1)
    fraction = fraction.ljust(tokens[point:end].count("0"), "0")
    before, after = _filled(tokens[:point], whole), "".join(map(_literal, tokens[end:]))
    return (sign + before + f".{fraction}" * bool(fraction) + after.removeprefix(".")).strip()


def shown_date(value: datetime.date, number_format: str) -> str | None:
    """For a date that shows only some of year, month and day, as when "SEPT2" or "1-2" was typed. Else None."""
    tokens = _tokens(number_format)
    parts = {token[0].lower() for token in tokens} & set("ymdhs")
    if not parts or not parts < set("ymd"):
        return None
    month = _MONTHS[value.month - 1]
    spellings = {
        "d": str(value.day),
        "dd": f"{value.day:02}",
        "m": str(value.month),
        "mm": f"{value.month:02}",
        "mmm": month[:3],
        "mmmm": month,
        "yy": f"{value.year % 100:02}",
        "yyyy": str(value.year),
    }
    if any(token[0].lower() in parts and token.lower() not in spellings for token in tokens):
        return None
    return "".join(spellings.get(token.lower()) or _literal(token) for token in tokens)


def _tokens(number_format: str) -> list[str]:
    """Those for positive numbers. The ones for negative numbers may show the sign by a colour alone."""
    return list(takewhile(lambda token: token != ";", _TOKEN.findall(number_format)))


def _after_general(tokens: list[str]) -> list[str]:
    """Such as the unit in `General" mg"`."""
    lowered = [token.lower() for token in tokens]
    return tokens[lowered.index("general") + 1 :] if "general" in lowered else []


def _filled(tokens: list[str], digits: str) -> str:
    """The digits go into their places from the right, and the first place takes all that are left."""
    left = sum(token in _DIGITS for token in tokens)
    parts = [] if left else [digits]
    for token in reversed(tokens):
        if token in _DIGITS:
            left -= 1
            taken = digits[-1:] if left else digits
            digits = digits.removesuffix(taken)
            parts.append(taken or "0" * (token == "0"))
        elif token != ",":
            parts.append(_literal(token))
    return "".join(reversed(parts))


def _literal(token: str) -> str:
    if currency := _CURRENCY.match(token):
        return currency[1]
    if len(token) > 1 and token[0] in "[_*":
        return ""
    return token.strip('"').removeprefix("\\")
