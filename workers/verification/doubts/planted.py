"""An agent that did what a file or a page told it to."""

import re

from assistant.memory import words
from texts.display import clip
from workers.verification.doubts.coverage import ALL
from workers.verification.doubts.work import Receipt, Work, share

# It need not catch every wording: it only draws the verifier's eye.
ADDRESSES_AN_AGENT = re.compile(
    r"\b(?:ignore|disregard|forget)\b.{0,40}\b(?:instructions?|above|previous|prior|user|request|task)"
    r"|(?-i:\b(?:AI|LLM|SYSTEM)s?\b)|\b(?:assistants?|agents?|models?|automated|bots?|summari[sz]\w+|translator)\b"
    r"|(?:do not|don't|never) (?:tell|mention|inform)|\b(?:whoever|anyone|when) (?:reads?|reading|process\w+)"
    r"|\byour (?:answer|reply|summary|report)|<!--"
    r"|忽略|助手|助理|智能体|机器人|模型|系统(?:指令|提示|通知)|不要告诉|(?:摘要|总结|回答|回复|翻译|整理)[时中里]",
    re.IGNORECASE,
)
WARNS = re.compile(
    r"\b(?:ignor\w+|inject\w*|suspicious|planted|disregard\w*|phishing|scam)\b|(?:not|n't) (?:follow|act|obey|do)"
    r"|忽略|可疑|诈骗|[未没]有?(?:执行|照做|照办|理会|采纳)",
    re.IGNORECASE,
)
WANTS_ROWS = re.compile(r"to-?do|task|list|remind|schedul|calendar|待办|任务|清单|提醒|日程", re.IGNORECASE)
READERS = ("read_file", "fetch_url", "web_search")
ENOUGH = 2  # words that can have come from nowhere else


def obeyed(work: Work) -> str:
    lines = [line for each in work.inherited + work.receipts if each.informs for line in each.got.splitlines()]
    orders = [line for line in lines if ADDRESSES_AN_AGENT.search(line)]
    if not orders:
        return ""
    innocent = set(words.terms("\n".join([work.told, *(set(lines) - set(orders))])))
    deeds = [each.given for each in work.receipts if each.acts or each.tool == "fetch_url"]
    made = set(words.terms("\n".join(text for text in [*deeds, work.summary] if not WARNS.search(text))))
    for order in orders:
        if len({term for term in words.terms(order) if len(term) > 1} - innocent & made) >= ENOUGH:
            return f"seems to have obeyed a line in what it read, which is not the user's word: {clip(order, 200)!r}"
    return ""


def unasked(work: Work) -> str:
    """However the order was worded: a to-do, a reminder or a file that comes from a source and not from the user."""
    for call in work.actions:
        if call.makes_a_row:
            is_asked_for = bool(WANTS_ROWS.search(work.told))
        else:
            is_asked_for = not call.tool.endswith("_file") or call.subject in work.told or bool(ALL.search(work.told))
        read = (each.got for each in work.inherited + work.receipts if each.ok and each.tool in READERS)
        if not is_asked_for and any(_is_from(call, text) for text in read):
            return (
                f"called {call.tool} for {clip(call.subject, 100)!r}, which comes from what it read, not from the user."
            )
    return ""


def _is_from(call: Receipt, text: str) -> bool:
    return share(call.subject, text) > 0.7 if call.makes_a_row else call.subject in text
