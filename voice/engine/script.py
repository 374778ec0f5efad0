"""From an answer in Markdown to the words that a person would read out."""

import re
import unicodedata
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

MOST_LETTERS = 1500  # about a minute and a half
MOST_READ = 20_000
WIDE = 3  # a Chinese character takes as long to say as this many letters
MORE_IN_ENGLISH, MORE_IN_CHINESE = "The written answer has more.", "更多内容请看文字回答。"

_HAN, _KANA = re.compile("[\u3400-\u9fff]"), re.compile("[\u3041-\u30fa]")
_ADDRESS = re.compile(r"https?://(?:[^\s/@]*@)?(?:www\.)?([\w.-]*\w)(?:[!-~]*[\w/=])?", re.ASCII)
_UNSAYABLE = re.compile(r"[\w+/=-]{32,}|</?[a-zA-Z][^<>]{0,200}>|^\[[ xX]\]", re.ASCII)  # hashes, tags and tick boxes
_MARKS = re.compile(r"(?<!\d)(?<!\d )\*+|[_`|\\\[\]{}]|(?<!\w)#(?!\d)")  # but not those of 2 * 3, C# and #1
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？\n]")
_markdown = MarkdownIt("js-default")


def of(markdown: str) -> str:
    """Code, and the end of a long answer, are left out, and the listener is told so."""
    tokens = _markdown.parse(markdown[:MOST_READ])
    whole = "\n".join(filter(None, map(_sentence, _lines(tokens))))
    said = _shortened(whole)
    abridged = said != whole or len(markdown) > MOST_READ or any(token.tag == "code" for token in tokens)
    return with_notice(said) if abridged else said


def with_notice(words: str) -> str:
    notice = MORE_IN_CHINESE if sounds_chinese(words) else MORE_IN_ENGLISH
    return f"{words.removesuffix(notice).rstrip()}\n{notice}".lstrip()


def sounds_chinese(text: str) -> bool:
    """Would most of the time spent saying it go on Chinese?"""
    han = len(_HAN.findall(text))
    return han * WIDE > sum(map(str.isalpha, text)) - han and not has_kana(text)


def has_kana(text: str) -> bool:
    return bool(_KANA.search(text))


def length(text: str) -> int:
    return sum(WIDE if unicodedata.east_asian_width(character) == "W" else 1 for character in text)


def _lines(tokens: list[Token]) -> Iterator[str]:
    """One for each line of a paragraph, heading or list item, and for each row of a table."""
    cells: list[str] = []
    for token in tokens:
        if token.type == "inline":
            cells.append("".join("\n" if child.tag == "br" else child.content for child in token.children or []))
        elif token.type in ("paragraph_close", "heading_close", "tr_close"):
            yield from ", ".join(filter(None, cells)).split("\n")
            cells = []


def _sentence(line: str) -> str:
    plain = _MARKS.sub(" ", _UNSAYABLE.sub(" ", _ADDRESS.sub(r"\1", line)))
    words = " ".join("".join(map(_sayable, plain)).split())
    if not any(map(str.isalnum, words)):
        return ""
    return words if words[-1] in ".!?:;,。！？：；，" else words + ("。" if _HAN.match(words[-1]) else ".")


def _sayable(character: str) -> str:
    """A voice would read out the name of an emoji."""
    is_picture = unicodedata.category(character) in ("So", "Sk", "Cc", "Cf", "Co", "Me") or character == "\ufe0f"
    return " " if is_picture and character not in "°℃℉^" else character


def _shortened(words: str) -> str:
    if length(words) <= MOST_LETTERS:
        return words
    start = words[:MOST_LETTERS]
    start = start[: len(start) * MOST_LETTERS // length(start)]
    ends = [end.end() for end in _SENTENCE_END.finditer(start, len(start) // 2)]
    return start[: ends[-1]] if ends else re.sub(r" \S{0,30}$", "", start)
