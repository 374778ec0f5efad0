"""What can be told about a memory without a model: whether it holds a secret, and which fact it settles."""

import re

from jarvis_project.secrets import MASK

_SECRET = re.compile(
    r"""(?P<label>
        (?:(?<![a-z])(?:pass(?:word|phrase|code|wd)|api[ _-]?key|(?:secret|access)[ _-]?(?:key|token)|(?-i:PIN))
            (?:\ (?:for|to|of)(?:\ [\w.@-]+){1,4}?)?(?:\ is\b:?|["']?\ ?[:=])
          | (?:token|secret)(?:["']?\ ?[:=]|\ is(?=\ \S*\d))
          | (?:密码|口令|密钥|令牌)\ ?(?:是|为|[:：=])
        )\s*)(?:"[^"\n]+"|'[^'\n]+'|[!-~]+)
    | (?P<account>://[^\s/:@]+:)[^\s/@]+(?=@)
    | -----BEGIN[A-Z ]*PRIVATE\ KEY-----.*?(?:-----END[A-Z ]*-----|\Z)
    | (?<![a-z0-9])(?-i:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|hf_|xox[abpr]-|AKIA|AIza|eyJ|Bearer\ )[!-~]{16,}
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)

_I = r"(?:i|(?:the )?user)(?:'ve| have| has)?(?: now| just)?"
_MY = r"(?:my|(?:the )?user's)(?: new)?"
_SINGLE = "name|birthday|time ?zone|deadline|employer|job title|home address|phone number"
# Only what a person has one of. "My sister is a nurse" and "my sister is in Rome" are both true.
_SLOTS = [
    ("home", rf"{_I} (?:lives? in|moved to) |(?:我|用户)(?:现在|已经)?(?:住在|搬到)"),
    (
        "employer",
        rf"{_I} works? (?:at|for) (?=(?-i:[A-Z]))|(?:我|用户)(?:现在)?在[a-z\u3400-\u9fff]{{2,10}}公司(?:工作|上班)",
    ),
    ("", rf"{_MY} (favou?rite(?: \w+){{1,2}}?|(?:[\w']+ ){{0,2}}(?:{_SINGLE})) is "),
    ("", r"(?:我|用户)的?(最喜欢的\w{1,6}?|\w{0,6}?(?:名字|生日|时区|截止日期|住址|手机号))(?:现在)?是"),
]
_SAYS_MORE = re.compile(r"[,;，；]|[.。!！]\s*\w|\b(?:and|but|when|during|with|not|in \d{4})\b", re.IGNORECASE)


def without_secrets(text: str) -> str:
    return _SECRET.sub(lambda found: (found["label"] or found["account"] or "") + MASK, text)


def slot(text: str) -> str:
    """A key that this statement shares with those that contradict it, or "". One that says more than that has none."""
    if not _SAYS_MORE.search(text):
        for name, opening in _SLOTS:
            if found := re.match(opening, text, re.IGNORECASE):
                return f"fact:{name or found[1].casefold().replace('favourite', 'favorite')}"
    return ""
