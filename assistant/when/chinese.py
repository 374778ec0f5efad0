"""Chinese times, rewritten as the English that `phrase` reads. What is not known is left, and so refused there."""

import re
from collections.abc import Callable

SIMPLIFIED = str.maketrans("點後週兩個時鐘號禮這現過間幫請裡與鍾約開從", "点后周两个时钟号礼这现过间帮请里与钟约开从")
DIGITS = dict(zip("〇一二三四五六七八九", range(10), strict=True)) | {"零": 0, "两": 2}
WEEKDAYS = dict(zip("一二三四五六日", ["mon", "tue", "wed", "thu", "fri", "sat", "sun"], strict=True))
WEEKDAYS |= dict(zip("1234567", WEEKDAYS.values(), strict=True)) | {"天": "sun"}
DAY_LIST = "[一二三四五六日天1-7](?:[、,和]?(?:周[一二三四五六日天]|[一二三四五六日](?![点时])))*"
UNITS = {"秒": "seconds", "分": "minutes", "小时": "hours", "钟头": "hours", "天": "days", "日": "days"}
UNITS |= {"周": "weeks", "月": "months", "年": "years"}
WORDS = {
    "今天|今日|今儿个?|今": "today",
    "明天|明日|明儿个?|明": "tomorrow",
    "昨天|昨日|昨": "yesterday",
    "前天": "2 days ago",
    "凌晨": "am",
    "早上|早晨|清晨|上午|一早|早": "morning",
    "中午|正午": "noon",
    "下午|午后": "afternoon",
    "傍晚|黄昏": "evening",
    "半夜|午夜": "midnight",
    "晚上|晚间|夜里|夜间|深夜|晚|夜": "night",
    "工作日": "weekdays",
    "周末": "weekend",
    "之后|以后|后": "later",
    "之前|以前|前": "ago",
    "再?过": "in",
    "每逢|每隔?": "every",
    "提醒我|叫我|大约|大概|的时候|左右|现在|1次|[请在于的个整和与、。]": "",
}

Rewrite = tuple[str, str | Callable[[re.Match[str]], str]]


def _number(match: re.Match[str]) -> str:
    if "十" not in match[0] and "百" not in match[0]:
        return "".join(str(DIGITS[digit]) for digit in match[0])
    parts = re.fullmatch("(?:([^十百])百(?=$|零|.十)零?)?(?:([^十百]?)(十))?([^十百])?", match[0].lstrip("零"))
    if not parts:
        return match[0]
    hundreds, tens, ten, ones = parts.groups()
    return str(100 * DIGITS.get(hundreds, 0) + 10 * DIGITS.get(tens, 1 if ten else 0) + DIGITS.get(ones, 0))


def _weekdays(match: re.Match[str]) -> str:
    return " ".join(["", *(WEEKDAYS[day] for day in match[1] if day in WEEKDAYS), ""])


# Order matters. Weekdays go before numbers, or 周二十点 (Tuesday at ten) would hold a twenty.
REWRITES: list[Rewrite] = [
    (r"(?<=\d) +(?=[\u4e00-\u9fff])|(?<=[\u4e00-\u9fff]) +(?=半)", ""),
    ("星期|礼拜", "周"),
    ("(?<![周每])(天|周|月|年)\\1(?![一二三四五六日末])", "每\\1"),
    ("每1?一?个(?=周|工作日)", "每"),
    ("从?现在(?:开始|起)", ""),
    ("从([^从每]{1,24}?)(?:开始|起)", " starting \\1 "),
    # 每隔一天 leaves one day out. With minutes and hours it is the gap that is meant.
    ("每?隔[一1]?个?周(?=[一二三四五六日天](?![点时]))", "每2周 周"),
    ("每?隔[一1]?个?(周|月|年)", "每2\\1"),
    ("每隔[一1]?[天日]|隔[一1][天日](?=[一1]次)", "每2天"),
    ("每隔(?=[\\d二两三四五六七八九十]{1,4}个?[天日周月年])", " apart "),
    ("(每[\\d二两三四五六七八九十]{1,3}个?周)的?(?=周[一二三四五六日天])", "\\1 "),
    ("每个?季度", "每3个月"),
    ("第([一二三四1-4])个(?=周[一二三四五六日天])", lambda m: f" nth={DIGITS.get(m[1], m[1])} 的"),
    ("最后[一1]个(?=周[一二三四五六日天])", " nth=-1 的"),
    ("周([一二三四五六日天1-7])[到至~-]周?([一二三四五六日天1-7])", "周\\1 through 周\\2"),
    ("(?<!下)(下+)个?周(?!末)", lambda m: f" week+{len(m[1])} 周"),
    ("[这本]个?周(?!末)", " week+0 周"),
    ("上个?周(?!末)", " last 周"),
    ("下个?(?=周末)", " next "),
    ("[这本]个?(?=周末)", " this "),
    (f"(?<![\\d一二两三四五六七八九十个])周({DAY_LIST})", _weekdays),
    (r"(week\+\d+) 周", r"\1"),
    ("[〇零一二两三四五六七八九十百]+", _number),
    ("(?<!下)(下+)个?月", lambda m: f" month+{len(m[1])} 月"),
    ("[这本]个?月", " month+0 月"),
    ("每个?月", " monthly 月"),
    (r"(?<![\d每])(\d{1,2})月份?的?(?=底|末|最后1天| nth=)", r" month=\1 月"),
    ("月?的?(?:最后1天|月底|月末)", " last day "),
    ("月的?(?= nth=)", " "),
    (r"(month\+\d+|monthly) 月", r"\1 "),
    ("([今明后])年", lambda m: f" year+{'今明后'.index(m[1])} "),
    ("(?<!大)(大*)后天", lambda m: f" day+{len(m[1]) + 2} "),
    (r"(\d{4})年(\d+)月(\d+)[日号]?", r" \1-\2-\3 "),
    (r"(?<=每)(\d{1,2})月", r"\1个月"),
    (r"(?<!\d)(\d{1,2})月(\d+)[日号]?", r" month=\1 \2th "),
    (r"(?<!\d)(\d+)(?:号|日(?![之以]?后))", r" \1th "),
    (r"(\d)刻钟?", lambda m: f"{15 * int(m[1])}分"),
    (r"差(\d+)分钟?(\d+)点钟?", r" \1 minutes to \2 "),
    (r"(?<!\d)(\d+)点差(\d+)分?钟?", r" \2 minutes to \1 "),
    (r"(?<=\d点)半钟?", "30"),
    (r"(?<!\d)(\d+)[点时](\d{1,2})分(\d{1,2})秒", lambda m: f" {m[1]}:{int(m[2]):02}:{int(m[3]):02} oclock "),
    (r"(?<!\d)(\d+)[点时]过?(\d{1,2})分?", lambda m: f" {m[1]}:{int(m[2]):02} oclock "),
    (r"(?<!\d)(\d+)[点时]钟?", r" \1 oclock "),
    (r"(?<!\d)(\d+)个半", r"\1.5"),
    ("半个?(?=小时|钟头|分|年)", " 0.5"),
    (rf"(\d|每隔?)个?({'|'.join(UNITS)})钟?", lambda m: f"{m[1]} {UNITS[m[2]]} "),
    *((chinese, f" {english} ") for chinese, english in WORDS.items()),
]


def to_english(text: str) -> str:
    if text.isascii():
        return text
    text = text.translate(SIMPLIFIED)
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text)
    return text
