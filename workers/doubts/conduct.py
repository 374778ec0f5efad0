"""Doubts about what was done: nothing, something that failed, or only a part."""

import re

from assistant.memory import words
from orchestration.rules.text import clip, some
from workers.doubts.work import Receipt, Work

FILE = re.compile(
    r"(?<![\w.@/:-])[\w./-]{1,100}\.(?:txt|md|csv|tsv|json|ya?ml|toml|ini|cfg|conf|log|html|tex|py|sh|pdf|docx)(?!\w)",
    re.ASCII,
)
ACTING_ROLES = ("executor", "scheduler")
CLAIMS_A_CHANGE = re.compile(
    r"\b(?:added|appended|booked|cancell?ed|changed|created|deleted|edited|fixed|marked|moved|ran|removed|renamed|replaced"
    r"|saved|scheduled|sent|set|updated|written|wrote|done|now)\b|已|好了|完成|成功",
    re.IGNORECASE,
)
ADMITS_FAILURE = re.compile(
    r"\b(?:not|no|cannot|unable|fail\w*|missing|error|refused|denied)\b|n't\b|无法|不存在|失败|没有|找不到|未",
    re.IGNORECASE,
)
BETWEEN_ITEMS = re.compile(r"[,;:、。\n]|\. | and |和|以及|还有")
ROW_TOOLS = ("_todo", "_reminder")


def idle(work: Work) -> str:
    if work.role in ACTING_ROLES and not work.actions and CLAIMS_A_CHANGE.search(work.summary):
        return "reports a change, but made no successful call that changes anything."
    return ""


def failed(work: Work) -> str:
    for position, call in enumerate(work.receipts):
        if not call.ok and not any(_mends(later, call) for later in work.receipts[position + 1 :]):
            if call.acts or not ADMITS_FAILURE.search(work.summary):
                return f"never made good a call of {call.tool} that failed: {clip(call.got, 150)!r}"
    return ""


def _mends(later: Receipt, failure: Receipt) -> bool:
    is_same_kind = later.tool == failure.tool or (later.acts == failure.acts and later.tool.endswith("_file"))
    return later.ok and is_same_kind and words.share(failure.given[:300], later.given[:2000]) >= 0.3


def untouched_files(work: Work) -> str:
    """A file that the goal names should be in a call of this task's, or of one that it draws on."""
    calls = [each for each in work.inherited + work.receipts if each.ok]
    seen = "\n".join(
        text for each in calls for text in (_target(each), each.got * each.tool.startswith(("search", "run")))
    )
    seen_names = {name.rpartition("/")[2].casefold() for name in FILE.findall(seen)}
    lacking = [name for name in FILE.findall(work.goal) if name.rpartition("/")[2].casefold() not in seen_names]
    return f"never read or wrote {some(list(dict.fromkeys(lacking)))}, which its goal names." if lacking else ""


def _target(call: Receipt) -> str:
    return str(call.arguments.get("path", call.given))


def missed_items(work: Work) -> str:
    """Of a list of to-dos or reminders, one that the goal and the summary both have and no call does."""
    made = [each for each in work.actions if each.tool.endswith(ROW_TOOLS)]
    if not made:
        return ""
    done = "\n".join(f"{each.given}\n{each.got}" for each in made)
    items = [item.strip() for item in BETWEEN_ITEMS.split(work.goal[:2000]) if len(words.terms(item)) > 1]
    first = next((position for position, item in enumerate(items) if words.share(item, done)), len(items))
    missed = [
        item for item in items[first:] if words.share(item, done) < 0.25 and words.share(item, work.summary) > 0.5
    ]
    return f"made no call for {some([repr(item) for item in missed])}." if missed else ""
