"""Figures that are in no source, and that no plain sum gives."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import permutations
from math import prod
from typing import NamedTuple

from assistant.when import chinese
from orchestration.rules.text import some
from workers.doubts.work import Work

NUMBER = re.compile(r"(?<![\d.])(?:\d{1,3}(?:,\d{3}(?!\d))+|\d{1,15})(?:\.\d{1,10})?")
DIGITS = re.compile(r"\d{1,15}(?:\.\d{1,10})?")  # in a CSV file, 120,450 is two numbers
CLOCK = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:+.Z-]+)?|\d\d?:\d\d")
HEDGE = re.compile(
    r"(?:about|around|roughly|approximately|nearly|almost|over|under|~|约|近|左右)\W{0,3}$", re.IGNORECASE
)
SCALES = {"k": 1e3, "thousand": 1e3, "千": 1e3, "万": 1e4, "m": 1e6, "million": 1e6, "亿": 1e8, "billion": 1e9}
SCALE = re.compile(rf" ?({'|'.join(SCALES)})(?![a-z])", re.IGNORECASE)
COUNTS = 12  # up to here, a whole number may well be a count, a month or an item's place in a list
MOST_OPERANDS, MOST_FIGURES = 14, 200


class Figure(NamedTuple):
    text: str
    value: float
    slack: float  # how far rounding can have moved it
    is_percentage: bool

    def is_among(self, values: Iterable[float]) -> bool:
        return any(abs(value - self.value) <= self.slack for value in values)


def unsourced(work: Work) -> str:
    """With no source at all, an agent speaks from its own knowledge, and there is nothing to compare."""
    if not (work.sources or work.actions):
        return ""
    written = [_content(each.arguments) for each in work.actions if each.tool != "run_command"]
    if not work.sources and any(each.tool.endswith("_file") for each in work.actions) and not _figures(work.told):
        return ""
    echoes = [each.got for each in work.actions if each.tool.endswith("_reminder")]
    lacking = _not_from([work.told, *work.sources], written) or _not_from(
        [work.told, *work.sources, *echoes], [work.summary], written
    )
    return f"gives {some(lacking)}, which is in no source and is no sum of their figures." if lacking else ""


def _content(arguments: dict[str, object]) -> str:
    return "\n".join(str(value) for name, value in arguments.items() if name not in ("path", "at", "cron", "id", "old"))


def _not_from(sources: list[str], texts: list[str], also: Iterable[str] = ()) -> list[str]:
    year = datetime.now(UTC).year
    stated = [figure for text in texts for figure in _figures(CLOCK.sub(" ", text))][:MOST_FIGURES]
    doubtful = [each for each in stated if each.is_percentage or each.value > COUNTS or "." in each.text]
    if not doubtful:
        return []
    given = {value for text in [*sources, *also] for value in _values(text)} | {year - 1, year, year + 1}
    doubtful = [each for each in doubtful if not each.is_among(given)]
    if not doubtful:
        return []
    totals = [total for text in sources for total in _totals(text)]
    operands = [each.value for each in stated if each.is_among(given)]
    operands += [each.value for text in sources for each in _figures(CLOCK.sub(" ", text))]
    for _ in range(3):  # one result may be worked out from another
        amounts, percentages = _worked_out(list(dict.fromkeys(operands))[:MOST_OPERANDS])
        sound = [each for each in doubtful if each.is_among(percentages if each.is_percentage else totals + amounts)]
        doubtful, operands = [each for each in doubtful if each not in sound], [each.value for each in sound] + operands
    return list(dict.fromkeys(each.text for each in doubtful))


def _figures(text: str) -> list[Figure]:
    found = []
    for match in NUMBER.finditer(text):
        value, decimals = float(match[0].replace(",", "")), len(match[0].partition(".")[2])
        after = text[match.end() : match.end() + 10]
        is_percentage = after.lstrip().startswith(("%", "percent", "per cent"))
        slack = 0.5 / 10**decimals if decimals or is_percentage else 1e-6
        if HEDGE.search(text[max(match.start() - 16, 0) : match.start()]):
            slack = max(slack, 0.5, value / 50)
        found.append(Figure(match[0] + "%" * is_percentage, value, slack + 1e-9, is_percentage))
    return found


def _values(text: str) -> Iterator[float]:
    """Every way in which a source's figures might be quoted."""
    for each in _figures(text):
        yield from (each.value, each.value / 100 if each.is_percentage else each.value * 100 * (each.value < 1))
        yield from (each.value / scale for scale in set(SCALES.values()) if each.value >= scale)
    for match in DIGITS.finditer(f"{text}\n{chinese.to_english(text[:2000])}"):
        scale = SCALE.match(match.string, match.end())
        yield from (float(match[0]), float(match[0]) * SCALES[scale[1].lower()] if scale else 0)


def _totals(text: str) -> Iterator[float]:
    """The sums and means of a table's rows and columns, whole or by group, with a row's product as one more column."""
    groups: dict[object, list[float]] = defaultdict(list)
    for number, line in enumerate(CLOCK.sub(" ", text).splitlines()):
        is_csv = bool(re.search(r"[^\d ],\d|\d,[^\d ]", line))
        row = [float(each.replace(",", "")) for each in (DIGITS if is_csv else NUMBER).findall(line)]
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


def _worked_out(operands: list[float]) -> tuple[list[float], list[float]]:
    amounts, percentages = [each * 12 for each in operands], []
    for a, b in permutations(operands, 2):
        amounts += [a + b, a - b, a * b, (a + b) / 2, a * b / 100, a * (100 + b) / 100, a * (100 - b) / 100]
        if b:
            amounts.append(a / b)
            percentages += [100 * a / b, 100 * abs(a - b) / b]
    return amounts, percentages
