"""A PDF's text, page by page."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from typing import BinaryIO

import pypdfium2 as pdfium

from tools.documents.limits import Unreadable

NO_TEXT = "[No text can be read on this page. It is blank, or a picture.]"
# A font draws 文 and the radical ⽂ alike, and many a PDF names the radical. Ligatures hide words from a search too.
_PLAIN = {code: unicodedata.normalize("NFKC", chr(code)) for code in [*range(0x2F00, 0x2FD6), *range(0xFB00, 0xFB07)]}
_PLAIN |= {
    ord(radical): character
    for radical, character in zip(
        "⺠⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳",
        "民西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟",
        strict=True,
    )
}
_PLAIN |= {0xFFFE: "-\n", ord("\r"): ""}  # the first is PDFium's mark for a hyphen that ends a line
_UNNAMED_GLYPH = re.compile("[\0-\b\v-\x1f]")


def blocks(file: BinaryIO) -> Iterator[str]:
    document, has_text = _open(file), False
    document.init_forms()
    for index in range(len(document)):
        text = _text(document, index)
        has_text |= bool(text)
        yield f"[Page {index + 1} of {len(document)}]\n{text or NO_TEXT}\n"
    if not has_text:
        raise Unreadable("This PDF has no text: it is scanned, or made of pictures. Ask for a copy that has had OCR.")


def _open(file: BinaryIO) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(file)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise Unreadable("This PDF is encrypted. Ask for a copy that opens with no password.") from None
        raise Unreadable("This PDF is damaged, or is no PDF. Ask for another copy.") from None


def _text(document: pdfium.PdfDocument, index: int) -> str:
    if document.formenv:  # what was typed into a form is not part of the page until it is flattened
        with closing(document[index]) as page:
            page.flatten()
    with closing(document[index]) as page:
        text = page.get_textpage().get_text_range(errors="replace").translate(_PLAIN)
    return _UNNAMED_GLYPH.sub("\ufffd", text).strip()
