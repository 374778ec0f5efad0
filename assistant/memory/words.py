"""Text as the terms by which it is found: English stems, and each Chinese character and pair of characters."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from Stemmer import Stemmer  # type: ignore[import-not-found]

LONGEST_TERM = 40
# BM25's constants. The usual length is fixed, so that a weight can be worked out once, as its memory is stored.
SATURATION, LENGTH_MATTERS, USUAL_LENGTH = 1.2, 0.5, 16

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_ACCENTS = re.compile("[\u0300-\u036f]")
_COMMON = """
    a about an and any are as at be been being both but by can could d did do does doing for from had has have having
    he her hers him his how i if in into is it its ll m me my of on or our re s she should so some t than that the their
    them then there these they this those to us user ve was we were what when where which who whom whose why will with
    would you your
    的 了 是 我 你 他 她 它 们 在 有 吗 呢 吧 啊 和 就 都 也 很 么 什 哪 个 这 那 什么 我的 我们 怎么 用户
"""
_IRREGULAR = """
    ate:eat began:begin bought:buy broke:break brought:bring built:build came:come caught:catch children:child
    chose:choose drank:drink drew:draw driven:drive drove:drive eaten:eat favourite:favorite felt:feel flew:fly
    found:find gave:give given:give gone:go got:get grew:grow heard:hear held:hold kept:keep knew:know learnt:learn
    lost:lose made:make men:man met:meet paid:pay ran:run rode:ride said:say sang:sing saw:see seen:see sent:send
    slept:sleep sold:sell spent:spend spoke:speak swam:swim taken:take taught:teach thought:think told:tell took:take
    went:go women:woman won:win wore:wear written:write wrote:write
"""
COMMON = frozenset(_COMMON.split())
IRREGULAR = dict(pair.split(":") for pair in _IRREGULAR.split())


def terms(text: str) -> list[str]:
    plain = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).casefold()
    found: list[str] = []
    for unspaced, word in _TOKEN.findall(plain):
        pieces = [*unspaced, *(unspaced[start : start + 2] for start in range(len(unspaced) - 1))]
        found += [piece for piece in pieces if piece not in COMMON]
        if word and word not in COMMON:
            found.append(_stem(word[:LONGEST_TERM]))
    return found


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return str(Stemmer("english", 0).stemWord(IRREGULAR.get(word, word)))  # threads cannot share a stemmer


def weights(text: str) -> dict[str, float]:
    counts = Counter(terms(text))
    damping = SATURATION * (1 - LENGTH_MATTERS + LENGTH_MATTERS * counts.total() / USUAL_LENGTH)
    return {term: count * (SATURATION + 1) / (count + damping) for term, count in counts.items()}


def share(text: str, within: str) -> float:
    """How much of the text's wording is found in the other, from 0 to 1."""
    own = set(terms(text))
    return len(own.intersection(terms(within))) / len(own) if own else 0
