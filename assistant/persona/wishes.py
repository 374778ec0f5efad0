"""What code can enforce of a preference, in English or Chinese. Pure.

Every word of a wish must be accounted for. So a negation, a condition, one particular day or another person's
peace leaves words over, and nothing is enforced.
"""

import re
import unicodedata
from collections.abc import Iterator
from datetime import timedelta
from itertools import groupby, product

from assistant.persona.windows import DAY, EVERY_DAY, Window
from assistant.when import clock, phrase
from assistant.when.chinese import SIMPLIFIED, to_english
from jarvis_project.errors import Refused

LONGEST = 500
MORNING = 8 * 60  # when "after 10 pm" ends
PERIODS = {"morning": (0, 720), "afternoon": (720, 1080), "evening": (1080, DAY), "night": (1320, DAY + MORNING)}

_NOT = r"(?:do not|don'?t|does not|doesn'?t|never|not|stop|avoid|dislikes?|hates?)"
_BOTHER = r"(?:disturb|bother|interrupt|notif[yi]|ping|messag|contact|alert|nudg|bug|pester)(?:e|ed|ing|ging|ged)?"
_NEWS = r"(?:notifications?|alerts?|pings?|messages?|interruptions?|disturbances?|nudges?)"
_BETWEEN = r"(?: (?:ever|want|wish|like|to|be|being|get|getting|receive|receiving|send|sending|me|them|the user|any))*"
QUIET = re.compile(
    rf"\b(?:{_NOT}{_BETWEEN} (?:{_BOTHER}|{_NEWS})|(?:no|mute|silence|turn off)(?: more| all| my)? {_NEWS}"
    r"|do-not-disturb|quiet (?:hours|time)|(?:be|keep|stay) (?:quiet|silent)|leave me alone|be left alone)\b"
    r"|(?:不要|别|勿|不想|不希望|不喜欢|不愿意?|不许|不准|不用|不(?=[被受]?打扰))(?P<when>[^,]{0,24}?)"
    r"(?:打扰|打搅|打擾|烦|吵|找|通知|(?:发送?|推送|收到?)(?:任何)?(?:消息|通知|信息)|推送)|免打扰(?:时段|时间)?|保持安静"
)
FILLER = re.compile(
    r"\b(?:please|jarvis|the|user'?s?|owner|i|i'd|me|my|they|them|their|he|him|his|she|her|you|should|must|would|rather"
    r"|wants?|wish(?:es)?|prefers?|preference|likes?|asks?|asked|said|says|has|that|to|be|is|are|set|on|at|in|during"
    r"|over|for|of|every|each|days?|daily|all|any|ever|again|anymore|with|notifications|thanks|also|remember)\b"
    r"|用户|麻烦|希望|偏好|要求|记住|时间|期间|时段|设为|[我他她你都也就再来被给是为了吧啊哦呀受到从]|[:\"'“”()-]"
)
CONDITION = re.compile(
    r"\b(?:if|when|whenever|while|used to|no longer|today|tonight|tomorrow|(?:this|next) (?:week|month))\b|\?"
    r"|[今明][天晚]|[这本下]个?[周月]|如果|假如|要是|不再需要|取消|曾经|除了|除外"
)
REASON = re.compile(r"\b(?:because|since|unless|as|so)\b.*|(?:因为|除非).*")

_PERIOD = r"(?:morning|afternoon|evening|night)"
_NUMBER = rf"(?:\d{{1,2}}(?:[:.]\d\d)?|(?:{'|'.join(list(phrase.NUMBERS)[:12])})\b)"
_TIME = (
    rf"(?:(?:(?:{_PERIOD}|noon|midnight|am) )?{_NUMBER}(?: oclock)?(?: ?[ap]m\b)?(?: (?:in the|at) {_PERIOD})?"
    r"|midnight|noon)"
)
_DAY = rf"(?:weekends?|(?:week|work ?|working )days?|{phrase.WEEKDAY})"
TERM = re.compile(
    rf"(?<![a-z\d])(?:between (?P<first>{_TIME}) and (?P<last>{_TIME})"
    rf"|(?:from |after )?(?P<start>{_TIME}) ?(?:-|to|until|till|through|(?:and |or )?before) ?(?P<end>{_TIME})(?: ago)?"
    rf"|(?:after|past|from|later than) (?P<after>{_TIME})(?: onwards?)?|(?P<later>{_TIME}) later"
    rf"|(?:before|until|till|earlier than) (?P<before>{_TIME})|(?P<ago>{_TIME}) ago"
    rf"|(?P<but>except (?:on |at |for )?(?:the )?)?(?P<days>{_DAY}(?: ?(?:-|to|through|and|or|&|/)? ?{_DAY})*)"
    rf"|(?:late at |over)?(?P<period>{_PERIOD})s?|(?P<also>and|or|nor))(?![a-z\d])"
)

LANGUAGES = {"en": "english|英文|英语", "zh": "(?:simplified |mandarin )?chinese|mandarin|(?:简体)?中文|汉语"}
ANSWERING = re.compile(
    r"\b(?:answer|repl[yi]|respond|response|speak|spoken|talk|communicat|convers|prefer|use)\w*"
    r"|回答|回复|交流|沟通|对话|说话|偏好|[说讲用]"
)
BESIDE_A_LANGUAGE = re.compile(
    r"\b(?:always|only|language|from now on|receive|get|assistant)\b"
    r"|以后|今后|总是|始终|一直|喜欢|语言|进行|[使跟和与要的请]"
)


def quiet_hours(text: str) -> list[Window]:
    found: list[Window] = []
    for sentence in _sentences(text):
        for understood, group in groupby(_clauses(sentence), lambda clause: not _left_over(clause)):
            if understood:
                found += _wished(list(group))
    return list(dict.fromkeys(found))


def language(text: str) -> str:
    """The code of the language in which the user wants to be answered, or ""."""
    for sentence, (code, names) in product(_sentences(text), LANGUAGES.items()):
        rest, named = re.subn(names, " ", sentence.replace("用户", ""))
        rest, asked = ANSWERING.subn(" ", re.sub(r"\buser\b", " ", rest))
        if named and asked and not FILLER.sub("", BESIDE_A_LANGUAGE.sub("", rest)).strip(" ,"):
            return code
    return ""


def _sentences(text: str) -> Iterator[str]:
    text = unicodedata.normalize("NFKC", text[:LONGEST]).lower().translate(SIMPLIFIED).replace("’", "'")
    text = re.sub(r"(?<![a-z])([ap])\.m\b\.?", r"\1m", text.replace("別", "别").replace("o'clock", "oclock"))
    text = re.sub(r"[–—~]", "-", text).replace(", except", " except")
    for sentence in re.split(r"[;!。\n]|\.(?!\d)|\bbut\b|但是?", text):
        if not CONDITION.search(sentence):
            yield " ".join(REASON.sub("", sentence).split())


def _clauses(sentence: str) -> Iterator[str]:
    """A wish may stand beside something else: "I need my sleep, no pings after 10 pm", "... and be brief"."""
    for clause in sentence.split(","):
        yield from re.split(" (?=and )", clause) if _left_over(clause) else [clause]


def _times(clause: str) -> str:
    """The clause without its wish, and in English."""
    clause = QUIET.sub(lambda wish: f" {wish['when'] or ''} ", clause)
    clause = re.sub(r"^\s*(?:以后|今后|from now on)|from now on|the next (?:day|morning)|之间|用户|时间", " ", clause)
    clause = re.sub("或者?|和|以及|还有", " or ", clause)
    clause = re.sub("(?<=[点半分时\\d]) ?[到至] ?(?:第二天|次日)?", " to ", clause)
    return " ".join(to_english(clause).split())


def _left_over(clause: str) -> str:
    return FILLER.sub("", TERM.sub("", _times(clause))).strip()


def _wished(clauses: list[str]) -> list[Window]:
    wishes = sum(bool(QUIET.search(clause)) for clause in clauses)
    try:
        parts = [_times(part) for part in (clauses if wishes > 1 else [" ".join(clauses)] * wishes)]
        return [window for part in parts for window in _windows(list(TERM.finditer(part)))]
    except Refused:  # "after 27 pm"
        return []


def _windows(terms: list[re.Match[str]]) -> Iterator[Window]:
    """ "Weekdays after 10" is one window, and "weekends or after 10" two. In "weekdays before 8 or after 10", the
    days hold for both."""
    groups = [list(group) for also, group in groupby(terms, lambda term: bool(term["also"])) if not also]
    parts = [(_days(group), _hours(group)) for group in groups]
    shared = next((days for days, hours in parts if days and hours), EVERY_DAY)
    for days, hours in parts:
        if days or hours:
            yield from (Window(days or shared, *span) for span in hours or [(0, DAY)])


def _days(terms: list[re.Match[str]]) -> tuple[int, ...]:
    named: dict[bool, set[int]] = {True: set(), False: set()}
    for term in filter(lambda term: term["days"], terms):
        for part in re.findall(rf"{_DAY}(?: ?(?:-|to|through) ?{_DAY})?", term["days"]):
            named[bool(term["but"])] |= set(phrase.read(part.replace("work day", "workday")).weekdays)
    return tuple(sorted((named[False] or set(EVERY_DAY)) - named[True])) if any(named.values()) else ()


def _hours(terms: list[re.Match[str]]) -> list[tuple[int, int]]:
    spans = []
    for term in terms:
        start = term["first"] or term["start"]
        if start:
            spans.append(_span(start, term["last"] or term["end"]))
        elif after := term["after"] or term["later"]:
            begins = _readings(after)[-1]
            spans.append((begins, MORNING if begins < 5 * 60 else DAY + MORNING))
        elif before := term["before"] or term["ago"]:
            spans.append((0, min(_readings(before), key=lambda minutes: (minutes < 5 * 60, minutes))))
    return spans or [PERIODS[term["period"]] for term in terms if term["period"]]


def _span(start: str, end: str) -> tuple[int, int]:
    """The shortest reading, and of two such the one that ends by day: "9 to 5" is work, and "10 to 8" is sleep."""
    spans = [(first, first + ((last - first) % DAY or DAY)) for first in _readings(start) for last in _readings(end)]
    return min(spans, key=lambda span: (span[1] - span[0], not 6 * 60 <= span[1] % DAY <= 18 * 60))


def _readings(time: str) -> list[int]:
    return [reading // timedelta(minutes=1) for reading in clock.readings(phrase.read(f"at {time}"))]
