"""What a question is about, in English or Chinese, with no model. Pure."""

import re
import unicodedata

from assistant.text import HAN

LONGEST = 200  # more is a piece of work, not a passing question
QUESTION = re.compile(
    r"\?|^(?:how|what|when|where|which|who|why|is|are|has|have|did|does|any|check)\b"
    r"|吗|呢|怎么|怎样|如何|多少|多久|什么|有没有"
)
# In English, the words after an article are near enough the nouns.
NAMED = re.compile(r"\b(?:the|my|our) ((?:[a-z][\w-]*(?:'s)? ?){1,3})")
ENDS_A_NAME = re.compile(
    r"(?:the|my|our|an?|of|in|on|at|to|for|from|with|about|by|and|or|that|this|these|it|i|you|we|is|are|was|were|be|been"
    r"|has|have|had|do|does|did|will|can|get|got|go|look|looks|like|up|out|so|yet|now|still|again|today|tomorrow|due|say"
    r"|yesterday|done|ready|between|along|\w{2,}ing|\w{3,}ed|\w{3,}ly)"
)
VAGUE = re.compile(
    r"(?:best|first|last|next|latest|new|old|same|other|most|right|current|main|good|whole|difference|way|time|day|week"
    r"|month|year|date|name|thing|one|status|state|progress|answer|question|problem|error|file|folder|code|word|number"
    r"|result|reason|capital|point|line|text|list|function|output|command|world|end|size|following|above|\w{1,2})s?"
)
CHINESE_FILLER = re.compile(
    "怎么样|怎么办|怎么|怎样|如何|什么|多少|多久|有没有|是不是|为什么|哪里|哪些|可以|能不能|应该|需要|时候|今天|明天|昨天|最近|现在"
    "|目前|请问|帮我|告诉|看看|一下|我们|这个|那个|一个|进度|进展|情况|状态|更新|意思|问题|文件|代码|区别|知道|已经"
    "|[的了吗呢吧啊我你他她它是有在和还没得都就也这那几写个到该要]"
)


def of(message: str) -> set[str]:
    """Nothing, unless it is a short question."""
    text = unicodedata.normalize("NFKC", message).lower().replace("’", "'").strip()
    return _english(text) | _chinese(text) if len(text) <= LONGEST and QUESTION.search(text) else set()


def _english(text: str) -> set[str]:
    found = set()
    for start in re.finditer(r"\b(?=(?:the|my|our) )", text):
        name = NAMED.match(text, start.start())
        for word in re.findall(r"[a-z][\w-]+", name[1]) if name else []:
            if ENDS_A_NAME.fullmatch(word):
                break
            found.add(word)
    return {word for word in found if not VAGUE.fullmatch(word) and len(word) <= 40}


def _chinese(text: str) -> set[str]:
    """Chinese has no spaces, so every stretch of two to six characters may be the subject."""
    runs = re.findall(f"[{HAN}]{{2,}}", CHINESE_FILLER.sub(" ", text))
    return {run[at : at + size] for run in runs for size in range(2, 7) for at in range(len(run) - size + 1)}
