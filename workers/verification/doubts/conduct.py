"""A task that reports success, when it did nothing or what it did failed."""

import re

from texts.display import clip
from workers.verification.doubts.work import Receipt, Work, share

ACTING_ROLES = ("executor", "scheduler")
ASKS_FOR_A_CHANGE = re.compile(
    r"\b(?:add|append|book|cancel|change|complete|copy|correct|create|delete|edit|fix|make|mark|move|put|remind|remove"
    r"|rename|replace|run|save|schedule|set|sort|turn|update|write)\b"
    r"|写|保存|存[到入为]|添加|加[到入]|设[置为个]|改|删|提醒|运行|执行|创建|取消|移[到动]|复制|替换|更新|标记",
    re.IGNORECASE,
)
NEEDED_NOTHING = re.compile(
    r"\b(?:already|nothing|no (?:need|change)s?)\b|无需|不需要|不用|本来|原本|已经是", re.IGNORECASE
)
ADMITS_FAILURE = re.compile(
    r"\b(?:not|cannot|unable|fail\w*|missing|errors?|refused|denied)\b|n't\b|无法|不存在|失败|找不到|未能|没能",
    re.IGNORECASE,
)


def idle(work: Work) -> str:
    if NEEDED_NOTHING.search(work.summary) and work.receipts:
        return ""
    if work.role in ACTING_ROLES and not work.actions and ASKS_FOR_A_CHANGE.search(work.goal):
        return "was to do something, but made no call that changes anything."
    if work.role == "retriever" and not work.sources:
        return "was to look something up, but read nothing."
    return ""


def failed(work: Work) -> str:
    """A failure is no fault if it was put right, or if it is the very thing that the summary reports."""
    for position, call in enumerate(work.receipts):
        is_settled = call.ok or any(_mends(later, call) for later in work.receipts[position + 1 :])
        if not is_settled and (call.tool.endswith(("_todo", "_reminder")) or not ADMITS_FAILURE.search(work.summary)):
            return f"made a call of {call.tool} that failed, and never put it right: {clip(call.got, 150)!r}"
    return ""


def _mends(later: Receipt, failure: Receipt) -> bool:
    if not later.ok or later.acts != failure.acts:
        return False
    return not failure.acts or share(failure.subject[:300], later.given[:2000]) >= 0.5
