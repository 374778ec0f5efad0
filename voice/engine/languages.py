"""Which voice reads which part of a text. One that reads another's language makes gibberish."""

import unicodedata
from collections import defaultdict

import py3langid

from voice.engine import script

# In log-likelihood. A few names make English look foreign by up to 16; a short foreign sentence does by about 40.
DOUBT = 20
_ALIKE = {"HIRAGANA": "CJK", "KATAKANA": "CJK", "KATAKANA-HIRAGANA": "CJK", "IDEOGRAPHIC": "CJK", "FULLWIDTH": "LATIN"}


def parts(words: str, spoken: list[str]) -> list[tuple[str | None, str]]:
    """The text in order, each part with the language to read it in, or None if that is not among those spoken."""
    runs, by_alphabet = _runs(words), defaultdict[str, str](str)
    for alphabet, text in runs:
        by_alphabet[alphabet] += text
    chosen = {alphabet: _language(alphabet, text, spoken) for alphabet, text in by_alphabet.items()}
    return [(chosen[alphabet], text) for alphabet, text in runs]


def _runs(words: str) -> list[tuple[str, str]]:
    """Digits and punctuation go with the letters before them."""
    alphabets = [_alphabet(character) for character in words]
    runs = [(next(filter(None, alphabets), ""), "")]
    for alphabet, character in zip(alphabets, words, strict=True):
        if alphabet in ("", runs[-1][0]):
            runs[-1] = runs[-1][0], runs[-1][1] + character
        else:
            runs.append((alphabet, character))
    return runs


def _alphabet(character: str) -> str:
    if not character.isalpha() or character in "µºªʼ":
        return ""
    name = unicodedata.name(character, "").partition(" ")[0]
    return _ALIKE.get(name, name)


def _language(alphabet: str, text: str, spoken: list[str]) -> str | None:
    if alphabet == "CJK":
        language = "ja" if script.has_kana(text) else "zh"
        return language if language in spoken else None
    if not alphabet:
        return spoken[0]
    odds = dict(py3langid.rank(text))
    if alphabet != "LATIN":
        return next((language for language in list(odds)[:3] if language in spoken), None)
    plausible = [each for each in spoken if each in odds and odds[each] >= max(odds.values()) - DOUBT]
    return min(plausible, key=lambda language: language == "zh", default=None)
