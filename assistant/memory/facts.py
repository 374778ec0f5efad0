"""Keeping secrets out of memories, and leaving alone a sentence that only speaks of one."""

import re

from jarvis_project.secrets import MASK

_KNOWN_SHAPE = re.compile(
    r"""(?P<account>://[^\s/:@]+:)[^\s/@]+(?=@)
    | -----BEGIN[A-Z ]{0,40}PRIVATE\ KEY-----.*?(?:-----END[A-Z ]{0,40}-----|\Z)
    | (?<![a-zA-Z0-9])(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|hf_|xox[abpr]-|AKIA|AIza|eyJ|Bearer\ )[!-~]{16,}
    """,
    re.VERBOSE | re.DOTALL,
)
_LABEL = re.compile(
    r"""(?:(?<![a-z])(?:pass(?:word|phrase|code|wd)|api[ _-]?key|(?:secret|access)[ _-]?(?:key|token)|(?-i:PIN))
            (?:\ (?:for|to|of)(?:\ [\w.@-]{1,100}){1,4}?)?(?:\ is\b:?|["']?\ ?[:=])
          | (?:token|secret)(?:["']?\ ?[:=]|\ is(?=\ \S{0,200}\d))
          | (?:密码|口令|密钥|令牌)\ ?(?:是|为|[:：=])
        )\s*""",
    re.IGNORECASE | re.VERBOSE,
)
_VALUE = re.compile(r""" {0,8}(?P<value>"[^"\n]+"|'[^'\n]+'|[!-~]+)""")
_PLAIN_WORD = re.compile(r"\(?(?:[A-Z]?[a-z]+(?:['-][a-z]+)*|I)\)?[.,;:!?]?")
_CODE = re.compile(r"[\"'].*|(?=.*\d)(?=.*[^\d.,;:/-]).{6,}|\d{4,}[.,;!?]?")
MOST_WORDS = 12  # that are read after a label

# The closed classes of English. A value does not begin with one of these, and a description nearly always does.
_OF_PLACE = "in on at inside under behind beside near by from with within above below"
_OF_GRAMMAR = """
    a an the my your his her our their its this that these those some any no not never too very so quite same
    to for of as like about and but or because if when where what which who whatever something nothing somewhere
    is was are be been being has have i you he she it we they there here up down out off than
"""
_OF_MANNER = "now still just also simply currently actually always usually probably already really"
_PLACES, _FILLERS = set(_OF_PLACE.split()), set(_OF_MANNER.split())
_LINKS = _PLACES | set(_OF_GRAMMAR.split())
# Too many nouns end in "ing", and would pass for a description in "lightning on the guest network".
_PARTICIPLE = re.compile(r"[a-z]{2,}[^e]ed|written|hidden|given|known|shown|kept|held|set|stuck|sent|left|due")


def without_secrets(text: str) -> str:
    text = _KNOWN_SHAPE.sub(lambda found: (found["account"] or "") + MASK, text)
    pieces, done = [], 0
    for label in _LABEL.finditer(text):
        if label.end() > done:
            for start, end in _secrets_after(label):
                pieces += [text[done:start], MASK]
                done = end
    return "".join([*pieces, text[done:]])


def _secrets_after(label: re.Match[str]) -> list[tuple[int, int]]:
    """Where the secrets are in what follows a label such as "password is"."""
    values = _rest_of_sentence(label.string, label.end())
    is_assignment = label[0].rstrip().endswith("=") or not label[0].isascii()
    if is_assignment:
        return [value.span("value") for value in values[:1]]
    while len(values) > 1 and values[0]["value"].lower() in _FILLERS:
        values.pop(0)
    words = [value["value"] for value in values]
    if not words:
        return []
    if not _is_description(words):
        return [(values[0].start("value"), values[_length_of_value(words) - 1].end())]
    # "Set to hunter2" still gives it away. "In 1Password" names a place.
    return [
        value.span("value")
        for before, value in zip(words, values[1:], strict=False)
        if _CODE.fullmatch(value["value"]) and before.lower() not in _PLACES
    ]


def _rest_of_sentence(text: str, start: int) -> list[re.Match[str]]:
    values: list[re.Match[str]] = []
    while len(values) < MOST_WORDS and (value := _VALUE.match(text, start)):
        values.append(value)
        start = value.end()
        if value["value"].endswith((".", "!", "?")):
            break
    return values


def _is_description(words: list[str]) -> bool:
    """Do they read as "on the fridge" or "taped to the router"? A word by itself may well be the password."""
    if len(words) < 2 or not words[0].isalpha() or not _PLAIN_WORD.fullmatch(words[0]):
        return False
    first, second = words[0].lower(), words[1].lower().rstrip(".,;:!?")
    return first in _LINKS or bool(_PARTICIPLE.fullmatch(first) and second in _LINKS - {"and", "but", "or", "i"})


def _length_of_value(words: list[str]) -> int:
    """A passphrase or a spaced number runs on until the sentence resumes."""
    if not (_PLAIN_WORD.fullmatch(words[0]) or words[0].isdigit()):
        return 1
    for count, word in enumerate(words[1:], 1):
        if word.lower() in _LINKS or words[count - 1].endswith((",", ";")):
            return count
    return len(words)
