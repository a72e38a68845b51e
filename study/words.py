"""The words of the participants' pages, as a study has replaced them."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from study.definition import Problems, Study
from study.errors import suggest
from study.stimulus import MISSING, NO, YES

DEFAULTS: dict[str, str] = tomllib.loads(
    files("study").joinpath("words.toml").read_text(encoding="utf-8")
)
BLANK = re.compile(r"\{(\w+)\}")
NUMBER = re.compile(r"-?\d+\.\d+(e\+\d+)?")
RIGHT_TO_LEFT_LANGUAGES = {"ar", "ckb", "dv", "fa", "he", "ks", "ps", "sd", "ug", "ur", "yi"}
RIGHT_TO_LEFT_SCRIPTS = {"adlm", "arab", "hebr", "nkoo", "rohg", "syrc", "thaa"}


class Words:
    """Call it with a key, and with a value for each blank: `words("break", done=22, total=88)`."""

    def __init__(self, replaced: Mapping[str, str], language: str = "en") -> None:
        self.texts, self.language = DEFAULTS | dict(replaced), language

    def __call__(self, key: str, **blanks: object) -> str:
        return BLANK.sub(lambda blank: str(blanks.get(blank[1], blank[0])), self.texts[key])

    def value(self, written: str, *, respell: bool = True) -> str:
        """Return a value in the study's language. A code such as 250.01 must not be respelt."""
        if key := {YES: "yes", NO: "no", MISSING: "missing"}.get(written):
            return self(key)
        return self.number(written) if respell and NUMBER.fullmatch(written) else written

    def number(self, written: str) -> str:
        """Use the language's decimal mark: a German reads 4.779 as over four thousand."""
        return written.replace(".", decimal_mark(self.language))

    def percent(self, share: float) -> str:
        """Write a whole percentage. Only all is 100, and only none is 0."""
        share = round(float(share), 7)  # a model's probabilities carry rounding noise
        kept = min(max(share, 0.01), 0.99) if 0 < share < 1 else share
        return self("percent", number=f"{kept * 100:.0f}")


@cache
def decimal_mark(language: str) -> str:
    # Imported here so that `check` does not wait for it.
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_decimal_symbol

    try:
        return get_decimal_symbol(Locale.parse(language, sep="-"))
    except (UnknownLocaleError, ValueError):
        broader = language.rpartition("-")[0]
        return decimal_mark(broader) if broader else "."


def direction(language: str) -> str:
    """Return "rtl" or "ltr" for a language tag. A script in the tag outranks the language."""
    first, *rest = language.lower().split("-")
    if rest and len(rest[0]) == 4:
        return "rtl" if rest[0] in RIGHT_TO_LEFT_SCRIPTS else "ltr"
    return "rtl" if first in RIGHT_TO_LEFT_LANGUAGES else "ltr"


def problems(study: Study) -> Problems:
    if not re.fullmatch(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*", study.language):
        yield (
            "language",
            f'"{study.language}" is not a language tag. Write it like "de" or "pt-BR".',
        )
    for key, text in study.words.items():
        place = f"words.{key}"
        if key not in DEFAULTS:
            yield place, f"the pages have no such word. {suggest(key, list(DEFAULTS))}"
            continue
        known = BLANK.findall(DEFAULTS[key])
        for blank in sorted(set(BLANK.findall(text)) - set(known)):
            yield place, f"nothing fills in {{{blank}}} here. {suggest(blank, known)}"
        if not text.strip():
            yield place, "this is empty. Write the words, or remove the line."
        elif key == "months" and len(text.split()) != 12:
            yield place, "name all twelve months, one word each, with spaces between them."
        elif key == "catch" and "{answer}" not in text:
            yield place, "nobody could pass this check. Put {answer} in it."
