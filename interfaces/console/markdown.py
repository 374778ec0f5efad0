"""Markdown from models, as HTML that can neither run nor load anything."""

import re
from typing import Any

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

_LINKABLE = re.compile("https?://|mailto:", re.IGNORECASE)
_LINK = '<a href="{}" target="_blank" rel="noopener noreferrer nofollow">'


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_LINKABLE.match(url))


def _link(renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    return _LINK.format(escape(tokens[index].attrs["href"]))


def _image(renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    """Only a link to it: loading an image would carry its address, and any data in that, to its host."""
    source = tokens[index].attrs["src"]
    return f"{_LINK.format(escape(source))}{escape(tokens[index].content or source)}</a>"


def _cell(renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    """Its alignment as a class, since the policy forbids inline styles."""
    cell = tokens[index]
    side = cell.attrs.get("style", "").removeprefix("text-align:")
    return f'<{cell.tag} class="{side}">' if side else f"<{cell.tag}>"


_markdown = _Markdown("js-default", {"html": False, "breaks": True})
for _name, _rule in {"link_open": _link, "image": _image, "th_open": _cell, "td_open": _cell}.items():
    _markdown.add_render_rule(_name, _rule)


def as_html(text: str) -> SafeString:
    return mark_safe(_markdown.render(text))
