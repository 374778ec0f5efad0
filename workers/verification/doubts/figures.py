"""Figures that are in no source, and that no plain sum gives."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, permutations
from math import prod
from typing import NamedTuple

from django.utils import timezone

from assistant.when import chinese
from texts.display import some
from workers.verification.doubts.work import Work

NUMBER = re.compile(r"(?<![\d.])(?:\d{1,3}(?:,\d{3}(?!\d))+|\d{1,15})(?:\.\d{1,10})?")
DIGITS = re.compile(r"\d{1,15}(?:\.\d{1,10})?")  # in a CSV file, 120,450 is two numbers
CLOCK = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:+.Z-]+)?|\d\d?:\d\d")
HEDGE = re.compile(
    r"(?:about|around|roughly|approximately|nearly|almost|over|under|~|约|近|左右)\W{0,3}$", re.IGNORECASE
)
SCALES = {"k": 1e3, "thousand": 1e3, "千": 1e3, "万": 1e4, "m": 1e6, "million": 1e6, "亿": 1e8, "billion": 1e9}
SCALE = re.compile(rf" ?({'|'.join(SCALES)})(?![a-z])", re.IGNORECASE)
MINUS = re.compile(r"(?<=[\s,;|\"(:])[-−][$€£¥]?$")  # not a list's bullet, nor the dash in 3-5
PERCENT = re.compile(r" ?(?:%|per ?cent)")
DUE_DAY = re.compile(r"^\w{3} (\d+) \w{3} \d{4}", re.MULTILINE)
CALCULATES = re.compile(
    r"\b(?:total|sum|add|altogether|average|mean|differ|compar|more|less|cheap|save[sd]? \W|left|remain|each|per|split"
    r"|scale|double|half|convert|calculat|comput|work out|count|how (?:many|much|far|long)|in all|rose|fell|chang|grow"
    r"|increas|decreas|share|rate|percent|discount|tax|tip|cost|year|balance|profit)"
    r"|共|总|合计|平均|差|比|剩|余|每|算|换|折|率|增|减|涨|降|倍|加",
    re.IGNORECASE,
)
COUNTS = 12  # up to here, a whole number may well be a count, a month or an item's place in a list
MOST_OPERANDS, MOST_FIGURES = 14, 200


class Figure(NamedTuple):
    text: str
    value: float
    slack: float  # how far rounding can have moved it
    scale: float  # a million, say
    is_percentage: bool

    def is_among(self, ordered: list[float]) -> bool:
        low, high = self.value - self.slack, self.value + self.slack
        return any(bisect_left(ordered, low * scale) < bisect_right(ordered, high * scale) for scale in {1, self.scale})


def unsourced(work: Work) -> str:
    """With no source at all, an agent speaks from its own knowledge, and there is nothing to compare."""
    if not (work.sources or (work.written and NUMBER.search(work.told))):
        return ""
    sources, echoes = [work.told, *work.sources], [each.got for each in work.actions]
    may_calculate = bool(CALCULATES.search("\n".join([work.told, work.summary, *work.written])))
    lacking = _not_from(sources, [*work.written, work.summary], echoes, may_calculate)
    return f"gives {some(lacking)}, which is in no source and is no sum of their figures." if lacking else ""


def _not_from(sources: list[str], texts: list[str], echoes: list[str], may_calculate: bool) -> list[str]:
    stated = [figure for text in texts for figure in _figures(text)][:MOST_FIGURES]
    doubtful = [each for each in stated if each.is_percentage or each.value > COUNTS or "." in each.text]
    if not doubtful:
        return []
    year = timezone.now().year
    days = [int(day) for text in echoes for day in DUE_DAY.findall(text)]
    given = sorted({*(value for text in sources for value in _values(text)), *days, year - 1, year, year + 1})
    operands = [each.value * each.scale for each in stated if each.is_among(given)]
    doubtful, totals = [each for each in doubtful if not each.is_among(given)], []
    if doubtful and may_calculate:
        totals = sorted(abs(total) for text in sources for total in _totals(text))
        operands += [each.value * each.scale for text in sources for each in _figures(text)]
    factors = [each.value for each in _figures(sources[0])][:2]
    for _ in range(3 if doubtful else 0):  # one result may be worked out from another
        amounts, percentages = _worked_out(list(dict.fromkeys(operands))[:MOST_OPERANDS], factors)
        amounts = sorted(totals + amounts)
        sound = [each for each in doubtful if each.is_among(percentages if each.is_percentage else amounts)]
        operands = [each.value * each.scale for each in sound] + operands
        doubtful = [each for each in doubtful if each not in sound]
    return list(dict.fromkeys(each.text for each in doubtful))


def _figures(text: str) -> list[Figure]:
    found = []
    for match in islice(NUMBER.finditer(text := CLOCK.sub(" ", text)), 10 * MOST_FIGURES):
        value, decimals = float(match[0].replace(",", "")), len(match[0].partition(".")[2])
        is_percentage, scale = bool(PERCENT.match(text, match.end())), SCALE.match(text, match.end())
        slack = 0.5 / 10**decimals if decimals or is_percentage else 0
        if HEDGE.search(text[max(match.start() - 16, 0) : match.start()]):
            slack = max(slack, 0.5, value / 50)
        times = SCALES[scale[1].lower()] if scale else 1
        found.append(Figure(match[0] + "%" * is_percentage, value, slack + 1e-6, times, is_percentage))
    return found


def _values(text: str) -> Iterator[float]:
    """Every way in which a source's figures might be quoted."""
    for each in _figures(text):
        yield from (each.value, each.value * each.scale)
        yield each.value / 100 if each.is_percentage else each.value * (100 if each.value < 1 else 1)
    yield from map(float, DIGITS.findall(f"{text}\n{chinese.to_english(text[:2000])}"))


def _totals(text: str) -> Iterator[float]:
    """The sums and means of a table's rows and columns, whole or by group, with a row's product as one more column."""
    groups: dict[object, list[float]] = defaultdict(list)
    for number, line in enumerate(CLOCK.sub(" ", text).splitlines()):
        is_csv = bool(re.search(r"[^\d ],\d|\d,[^\d ]", line))
        row = list(map(_signed, (DIGITS if is_csv else NUMBER).finditer(line)))
        labels = ["", *(cell.strip() for cell in re.split(r"[,;|\t]", line)[:10] if not DIGITS.search(cell))]
        groups["all"] += row
        groups[number] += row
        yield prod(row[-2:])
        for column, value in enumerate([prod(row[-2:]), *row[:-10:-1]] if row else []):
            for label in dict.fromkeys(labels):
                groups[column, label].append(value)
    yield len(text.splitlines())
    yield len(text.splitlines()) - 1
    for values in filter(None, groups.values()):
        yield from (sum(values), sum(values) / len(values), len(values))


def _signed(number: re.Match[str]) -> float:
    value = float(number[0].replace(",", ""))
    return -value if MINUS.search(number.string, max(number.start() - 2, 0), number.start()) else value


def _worked_out(operands: list[float], factors: list[float]) -> tuple[list[float], list[float]]:
    """Amounts, and percentages. The factors are the request's own, as in a recipe for 6 in place of 4."""
    amounts, percentages = [each * period for each in operands for period in (2, 7, 12)], []
    for a, b in permutations(operands, 2):
        amounts += [a + b, a - b, a * b]
        if 0 < b < 100:
            amounts += [a * b / 100, a * (100 + b) / 100, a * (100 - b) / 100]
        if b:
            amounts += [a / b, *(a * factor / b for factor in factors)]
            percentages += [100 * a / b, 100 * abs(a - b) / b]
    return amounts, sorted(percentages)
