"""Parts of a job that no receipt shows."""

import re
from collections.abc import Iterable

from assistant.memory import words
from texts.display import some
from workers.verification.doubts.work import Receipt, Work, share

# Chinese has no space before a name, so a match may begin with other words.
FILE = re.compile(
    r"[\w./:@-]{1,100}?\.(?:txt|md|csv|tsv|json|ya?ml|toml|ini|cfg|conf|log|html|tex|py|sh|pdf|docx)(?![A-Za-z0-9])"
)
BETWEEN_ITEMS = re.compile(r"[,;、。\n]|[.:] | and |和|以及|还有")
NAME = re.compile(r"(?<=[a-z,] )(?!(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)[A-Z][a-z]{2,}\b(?!\.\w)")
MONTHS = re.compile("Jan|Feb|March|April|May|June|July|Aug|Sept|Oct|Nov|Dec")
QUOTED = re.compile(r"(?<=[\"“「])[^\"“”「」\n]{2,80}(?=[\"”」])")
ALL = re.compile(r"\b(?:all|every\w*|each|throughout)\b|所有|全部|每个", re.IGNORECASE)
KEEPS_EVERY_LINE = re.compile(
    r"\b(?:translate|convert|sort|merge|combine|copy)\b|翻译|译成|转换|排序|合并", re.IGNORECASE
)
ONLY_SOME = re.compile(
    r"\b(?:only|first|last|part|section|duplicates?|summar\w+)\b|只|部分|第|去重|摘要", re.IGNORECASE
)
MOST_NAMES = 200
ASKS_FOR = {
    "_reminder": (
        "a reminder",
        re.compile(r"\bremind me (?!wh|how|of)|\b(?:set|add) a reminder|提醒我", re.IGNORECASE),
    ),
    "_todo": ("a to-do", re.compile(r"\b(?:add|put)\b[^.]{0,60}\bto-?dos?\b|[加放记][^。]{0,20}待办", re.IGNORECASE)),
}


def unplanned(request: str, receipts: Iterable[Receipt]) -> list[str]:
    calls = list(receipts)
    lacking = _untouched(request, calls) + [
        what
        for ending, (what, pattern) in ASKS_FOR.items()
        if pattern.search(request) and not any(ending in call.tool for call in calls)
    ]
    return [f"The request speaks of {some(lacking)}, and no task made a call for that."] if lacking else []


def untouched_files(work: Work) -> str:
    lacking = _untouched(work.goal, [each for each in work.inherited + work.receipts if each.ok])
    return f"never read or wrote {some(lacking)}, which its goal names." if lacking else ""


def _untouched(text: str, calls: list[Receipt]) -> list[str]:
    named = [name for name in dict.fromkeys(FILE.findall(text)) if not re.search("://|@", name)]
    if not named:
        return []
    shown = (f"{call.subject}\n{call.got if call.tool in ('search_files', 'run_command') else ''}" for call in calls)
    touched = {name.rpartition("/")[2].casefold() for text in shown for name in FILE.findall(text)}
    return [name for name in named if not touched & _readings(name.rpartition("/")[2].casefold())]


def _readings(name: str) -> set[str]:
    return {name[start:] for start in range(len(name)) if not start or not name[start - 1].isascii()}


def missed_items(work: Work) -> str:
    """Of a list of to-dos or reminders, one that has no call."""
    made = [each for each in work.actions if each.makes_a_row]
    if not made:
        return ""
    done = "\n".join(each.given for each in work.receipts if each.ok)
    items = [item.strip(" .") for item in BETWEEN_ITEMS.split(work.goal[:2000]) if len(words.terms(item)) > 1]
    if len(items) <= len(made):
        return ""
    shares = [share(item, done) for item in items]
    if sum(part >= 0.25 for part in shares) < len(made):
        return ""
    after_the_first = list(zip(items, shares, strict=True))[next(n for n, part in enumerate(shares) if part) :]
    missed = [repr(item) for item, part in after_the_first if part < 0.25 and share(item, work.request) > 0.5]
    return f"made no call for {some(missed)}." if missed else ""


def missed_names(work: Work) -> str:
    """A name, or words in quotation marks, that the user gave for a to-do or a reminder."""
    if work.sources or not any(each.makes_a_row for each in work.actions):
        return ""
    done = "\n".join(f"{each.given}\n{each.got}" for each in work.actions)
    names = [name for name in NAME.findall(work.goal) if not MONTHS.match(name)] + QUOTED.findall(work.goal)
    missed = [repr(name) for name in names[:MOST_NAMES] if name in work.request and share(name, done) < 0.6]
    return f"has {some(missed)} in its goal, but in none of its calls." if missed else ""


def missed_matches(work: Work) -> str:
    """Files that its own search found, when it was to change them all."""
    if not ALL.search(work.goal) or {each.tool for each in work.actions} != {"edit_file"}:
        return ""
    searches = [each.got for each in work.receipts if each.ok and each.tool == "search_files"]
    found = re.findall(r"^(.+?):\d+: ", searches[-1], re.MULTILINE) if searches else []
    left = _untouched(" ".join(found), work.actions)
    return f"found matches in {some(left)}, and left them as they were." if left else ""


def shortened(work: Work) -> str:
    """A translation or the like has about as many lines as its source."""
    written = {each.subject: each for each in work.actions if each.tool == "write_file"}
    read = {each.given: each.got for each in work.inherited + work.receipts if each.ok and each.tool == "read_file"}
    if not (written and KEEPS_EVERY_LINE.search(work.goal)) or ONLY_SOME.search(work.goal):
        return ""
    before, after = _lines(read.values()), _lines(str(each.arguments.get("content")) for each in written.values())
    return f"read {before} lines, and wrote only {after}." if after <= before * 0.7 else ""


def _lines(texts: Iterable[str]) -> int:
    return len({line.strip() for text in texts for line in text.splitlines()} - {""})
