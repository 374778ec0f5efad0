"""Markdown from models, as HTML that can neither run nor load anything."""

import re
from typing import Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.parser_inline import ParserInline
from markdown_it.rules_inline import StateInline

_LINKABLE = re.compile("https?://|mailto:", re.IGNORECASE)
_LINK = '<a href="{}" target="_blank" rel="noopener noreferrer nofollow">'
FREE_STEPS = 20_000  # and one more for each character. Ordinary text takes a fraction of that.


class _TooIntricate(Exception):
    pass


def _spend(env: Any, steps: int) -> None:
    """A short text can ask for much work: by brackets that never close, a sparse table, or one long link used often."""
    env["steps_left"] -= steps
    if env["steps_left"] < 0:
        raise _TooIntricate


class _Inline(ParserInline):
    def skipToken(self, state: StateInline) -> None:
        _spend(state.env, 1)
        super().skipToken(state)


def _count_blocks(state: Any, *_: Any) -> Any:
    """A rule that matches nothing, and pays for the tokens that were made since it was last tried."""
    _spend(state.env, (len(state.tokens) - state.env["tokens"]) // 2)
    state.env["tokens"] = len(state.tokens)
    return False


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_LINKABLE.match(url))


def _opening(address: str, env: Any) -> str:
    _spend(env, len(address) // 10)
    return _LINK.format(escape(address))


def _link(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    return _opening(tokens[index].attrs["href"], env)


def _image(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """Only a link to it: loading an image would carry its address, and any data in that, to its host."""
    source = tokens[index].attrs["src"]
    return f"{_opening(source, env)}{escape(tokens[index].content or source)}</a>"


def _cell(renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    """Give a table cell's alignment as a class, since the content security policy forbids inline styles."""
    cell = tokens[index]
    side = cell.attrs.get("style", "").removeprefix("text-align:")
    return f'<{cell.tag} class="{side}">' if side else f"<{cell.tag}>"


_markdown = _Markdown("js-default", {"html": False, "breaks": True})
_markdown.inline = _Inline()
_markdown.block.ruler.before("table", "count", _count_blocks)
_markdown.core.ruler.after("block", "count", _count_blocks)
for _name, _rule in {"link_open": _link, "image": _image, "th_open": _cell, "td_open": _cell}.items():
    _markdown.add_render_rule(_name, _rule)


def as_html(text: str) -> SafeString:
    """Text that would take too long to lay out is shown as it was written."""
    try:
        return mark_safe(_markdown.render(text, {"steps_left": FREE_STEPS + len(text), "tokens": 0}))
    except _TooIntricate:
        return format_html('<p class="lines">{}</p>', text)
