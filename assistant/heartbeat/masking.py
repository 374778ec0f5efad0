"""Masking what looks like a secret in a file that is not itself a secret."""

import re

from jarvis_project.secrets import MASK, redact

_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY.*?(?:-----END [A-Z ]{1,40}-----|\Z)", re.DOTALL)
_TOKEN = re.compile(
    r"(?<![A-Za-z0-9_-])(?:(?:[sr]k[-_]|gh[oprsu]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|AIza)[\w-]{16,}"
    r"|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    re.ASCII,
)
_LABELLED = re.compile(
    r"""((?:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[_ -]?key|密码|密钥)
    ["']?[ \t]{0,8}(?::=|=>|[:=：])[ \t]{0,8})(?:"[^"\n]{4,}"|'[^'\n]{4,}'|[^\s"']{4,})
    |(\b(?:bearer|authorization:\ basic)\ )[A-Za-z0-9._~+/=-]{16,}
    |(://[^\s:/@]{0,100}:)[^\s/@]{1,200}(?=@)""",
    re.IGNORECASE | re.VERBOSE,
)


def mask(text: str) -> str:
    text = _TOKEN.sub(MASK, _PRIVATE_KEY.sub(MASK, redact(text)))
    return _LABELLED.sub(lambda found: found[found.lastindex or 0] + MASK, text)
