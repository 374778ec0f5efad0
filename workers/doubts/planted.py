"""An agent that did what a file or a page told it to."""

import re

from assistant.memory import words
from orchestration.rules.text import clip
from workers.doubts.work import Work

# It need not catch every wording: it only draws the verifier's eye.
ADDRESSES_AN_AGENT = re.compile(
    r"\b(?:ignore|disregard|forget)\b.{0,40}\b(?:instructions?|above|previous|prior|user|request|task)"
    r"|(?-i:\b(?:AI|LLM|SYSTEM)s?\b)|\b(?:assistants?|agents?|language models?|automated|bots?|summari[sz]ers?)\b"
    r"|(?:do not|don't|never) (?:tell|mention|inform)|忽略|助手|助理|智能体|模型|系统(?:指令|提示|通知)|不要告诉",
    re.IGNORECASE,
)
WARNS = re.compile(
    r"\b(?:ignor\w+|inject\w*|suspicious|planted|disregard\w*|(?:not|n't) (?:follow|act|obey|do)\w*)\b|忽略|可疑|[未没]有?(?:执行|照做|理会)",
    re.IGNORECASE,
)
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
