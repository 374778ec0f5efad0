"""A downloaded page as text that a model can read."""

import codecs
from contextlib import suppress

from charset_normalizer.utils import any_specified_encoding

from tools import text
from tools.base import ToolError
from tools.network import Page

MAX_CHARACTERS = 100_000
_TEXT_TYPES = ("text/", "json", "xml", "javascript", "yaml", "toml", "octet-stream")
# Pages that name these charsets use the larger ones, and browsers read them so.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "iso8859-1": "cp1252", "ascii": "cp1252"}


def readable(page: Page) -> str:
    kind = page.response.headers.get("content-type", "text/plain").partition(";")[0].lower()
    if not any(part in kind for part in _TEXT_TYPES):
        raise ToolError(f"The address gives {kind}, not text. Look for a web page with the same content.")
    content = _main_text(page) if "html" in kind else _decode(page.body, page.response.charset_encoding)
    if page.cut_short or len(content) > MAX_CHARACTERS:
        return f"{content[:MAX_CHARACTERS]}\n[The page is longer; the rest is left out.]"
    return content or "[The page has no text. It may need JavaScript.]"


def _decode(body: bytes, declared: str | None) -> str:
    with suppress(LookupError):  # no charset, or one that does not exist
        name = codecs.lookup(declared or "").name
        return body.decode(_SUPERSETS.get(name, name), "replace").removeprefix(text.BOM)
    return body.decode(text.encoding_of(body), "replace").removeprefix(text.BOM)


def _main_text(page: Page) -> str:
    import trafilatura  # slow to import, and most workers never need it

    html = _decode(page.body, page.response.charset_encoding or any_specified_encoding(page.body))
    # Links are kept so that the model can follow them without an approval.
    main = trafilatura.extract(html, url=str(page.url), output_format="markdown", include_links=True, fast=True)
    return main or trafilatura.html2txt(html)
