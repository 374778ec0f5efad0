"""The numbers that Word shows before paragraphs. It does not store them, yet a contract's clauses are cited by them."""

import re
from collections import defaultdict
from typing import Any

from docx.oxml.ns import nsmap, qn

_ROMAN = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40, "X": 10, "IX": 9}
_ROMAN |= {"V": 5, "IV": 4, "I": 1}
_CHINESE = ("chineseCounting", "japaneseCounting", "taiwaneseCounting", "ideographDigital")


def value(element: Any, path: str) -> str:
    found = None if element is None else element.find(path, nsmap)
    return "" if found is None else found.get(qn("w:val"), "")


class Numbering:
    def __init__(self, part: Any) -> None:
        self._lists = {each.get(qn("w:numId")): each for each in part.iterchildren(qn("w:num"))}
        self._designs = {each.get(qn("w:abstractNumId")): each for each in part.iterchildren(qn("w:abstractNum"))}
        # Lists of one design count on from each other, unless one says where it starts.
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()

    def next(self, list_id: str, depth: int) -> str:
        """The label of the list's next item, such as `3.2`, `(b)` or `第三条`."""
        level = self._level(list_id, depth)
        if level is None:
            return ""
        counts = self._counts[value(self._lists[list_id], "w:abstractNumId")]
        restart = value(self._lists[list_id], f"w:lvlOverride[@w:ilvl='{depth}']/w:startOverride")
        counts[depth] = counts[depth] + 1 if depth in counts else _start(level)
        if restart and (list_id, depth) not in self._begun:
            counts[depth] = int(restart)
        self._begun.add((list_id, depth))
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]

        def number(found: re.Match[str]) -> str:
            above = self._level(list_id, int(found[1]) - 1)
            form = value(above, "w:numFmt") if level.find(qn("w:isLgl")) is None else "decimal"
            return _spelt(counts.setdefault(int(found[1]) - 1, _start(above)), form)

        return "-" if value(level, "w:numFmt") == "bullet" else re.sub(r"%(\d)", number, value(level, "w:lvlText"))

    def _level(self, list_id: str, depth: int) -> Any:
        own = self._lists.get(list_id)
        if own is None:
            return None
        design = self._designs.get(value(own, "w:abstractNumId"))
        style = value(design, "w:numStyleLink")
        if style:
            design = next((each for each in self._designs.values() if value(each, "w:styleLink") == style), None)
        path = f"w:lvl[@w:ilvl='{depth}']"
        levels = own.findall(f"w:lvlOverride/{path}", nsmap) + ([] if design is None else design.findall(path, nsmap))
        return levels[0] if levels else None


def _start(level: Any) -> int:
    return int(value(level, "w:start") or 0)


def _spelt(number: int, form: str) -> str:
    if form.startswith(_CHINESE) and 0 < number < 1000:
        places = zip(f"{number:03}", ("百", "十", ""), strict=True)
        text = "".join("零一二三四五六七八九"[int(digit)] + place * (digit != "0") for digit, place in places)
        return re.sub("^一十", "十", text.strip("零"))
    if form.endswith("Letter") and 0 < number < 1000:
        text = chr(ord("A") + (number - 1) % 26) * ((number + 25) // 26)
    elif form.endswith("Roman") and 0 < number < 4000:
        text = ""
        for numeral, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            text += numeral * times
    else:
        text = f"{number:02}" if form == "decimalZero" else str(number)
    return text.lower() if form.startswith("lower") else text
