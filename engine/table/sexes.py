"""Which of a column's texts mean female and which male. A code such as 1 or 2 is never guessed."""

from collections.abc import Iterable

import numpy as np

from engine.table.column import Column
from engine.table.levels import level_key
from engine.table.names import phrases, words_in
from engine.table.parsing import fold
from engine.table.yes_no import NO, YES, YES_AND_NO

FEMALE, MALE = 1.0, 0.0
_FEMALE = (
    "f fem female females woman women girl w weiblich frau femme féminin feminin mujer femenino feminino mulher "
    "femmina femminile donna vrouw k kvinna kvinne kvinde kobieta kadın nainen ж жен женский женщина 女 女性 ♀"
)
_MALE = (
    "m male males man men boy masc männlich maennlich mann homme masculin h hombre varón varon masculino homem "
    "maschio maschile uomo mand mężczyzna erkek mies м муж мужской мужчина 男 男性 ♂"
)
_WORDS = dict.fromkeys(_FEMALE.split(), FEMALE) | dict.fromkeys(_MALE.split(), MALE)
_NAMES_ONE = phrases("^(?:is |sex |gender )?(female|woman|male|man)(?: sex| gender)?$")
_NAMES_SEX = phrases(
    "^(?:patient |pt |biological |birth )?(?:sex|gender|geschlecht|sexe|sexo|sesso|geslacht|kön|płeć|пол|riagendr)"
    "(?: at birth| code)?$"
)


def is_named_sex(name: str) -> bool:
    return any(pattern.search(words_in(name.partition("(")[0])) for pattern in (_NAMES_SEX, _NAMES_ONE))


def sex_of_word(text: str) -> float:
    """Also of "2 - Female"; NaN for any other word."""
    return _WORDS.get(fold(text).lstrip("0123456789 .-=:,(").rstrip(".)"), np.nan)


def sexes_at(column: Column, rows: np.ndarray | slice) -> np.ndarray:
    """FEMALE, MALE or NaN for the text in each of these rows, whatever its state."""
    used = texts_in_use(column)
    sexes = np.full(len(column.texts), np.nan)
    sexes[list(used)] = _read(column, list(used.values()))
    return sexes[column.codes[rows]]


def texts_in_use(column: Column) -> dict[int, str]:
    """By code; none where they are too many to be sexes."""
    codes = np.flatnonzero(np.bincount(column.codes, ~column.gaps))
    return {code: column.texts.strings[code].strip() for code in codes.tolist()} if len(codes) <= 50 else {}


def coding(column: Column) -> tuple[str, ...]:
    """The texts for female and male, as `Spec.sexes` holds them, where only the name or the other text tells them."""
    words = {fold(text) for text in texts_in_use(column).values()}
    if column.spec.sexes:
        return column.spec.sexes
    if "m" in words and words & {"h", "hombre", "homem", "mujer", "mulher"} and "f" not in words:
        return "m", "h"
    if (named := _NAMES_ONE.search(words_in(column.name))) and words <= YES | NO:
        yes, no = next(pair for pair in YES_AND_NO if words & {*pair} or not words)
        return (yes, no) if _WORDS[named[1]] == FEMALE else (no, yes)
    return ()


def _read(column: Column, texts: Iterable[str]) -> list[float]:
    notation, texts = column.spec.notation, list(texts)
    stated = dict(zip((level_key(text, notation) for text in coding(column)), (FEMALE, MALE), strict=False))
    if {"m", "v"} <= set(map(fold, texts)):  # man and vrouw, or mujer and varón
        stated.setdefault("m", np.nan)
    return [stated.get(level_key(text, notation), sex_of_word(text)) for text in texts]
