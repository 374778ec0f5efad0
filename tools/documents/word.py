"""A Word document as Markdown, as it would read with every tracked change accepted."""

import re
import zipfile
from collections.abc import Iterator
from functools import cache
from typing import Any, BinaryIO

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.part import XmlPart
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsmap, qn
from docx.package import Package

from tools.documents.limits import MAX_BYTES, MAX_XML_BYTES, Unreadable
from tools.documents.numbering import Numbering, value

_P, _TABLE, _ROW, _CELL, _BOX = map(qn, ("w:p", "w:tbl", "w:tr", "w:tc", "w:txbxContent"))
_ID, _LINK, _RUN = map(qn, ("w:id", "w:hyperlink", "w:r"))
_ALTERNATIVES = "{http://schemas.openxmlformats.org/markup-compatibility/2006}AlternateContent"
_TEXT = {qn("w:t"), qn("m:t")}
_UNSEEN = set(map(qn, ("w:del", "w:moveFrom", "w:pPr", "w:rPr", "w:sdtPr", "w:rt")))
_MARKS = {qn(tag): mark for tag, mark in {"w:tab": "\t", "w:br": "\n", "w:cr": "\n", "w:noBreakHyphen": "-"}.items()}
_MARKS |= {qn("w:sym"): "\ufffd", qn("pic:pic"): "[Picture]", qn("c:chart"): "[Chart]"}
_NOTES = {qn("w:footnoteReference"): "footnote", qn("w:endnoteReference"): "endnote"}
_FORMULAS = {qn("m:num"): "({})/", qn("m:den"): "({})", qn("m:sup"): "^({})", qn("m:sub"): "_({})"}
_FORMULAS |= {qn("m:rad"): "√({})", qn("m:d"): "({})"}
_RAISED = {"superscript": "^({})", "subscript": "_({})"}


def blocks(file: BinaryIO) -> Iterator[str]:
    has_text = False
    for block in Document(_open(file)).blocks():
        has_text |= bool(block.replace("[Picture]", "").strip())
        yield block
    if not has_text:
        raise Unreadable("This document has no text: it is empty, or made of pictures.")


def _open(file: BinaryIO) -> Any:
    try:
        entries = zipfile.ZipFile(file).infolist()  # no entry unpacks to more than it declares
        xml = sum(entry.file_size for entry in entries if entry.filename.endswith((".xml", ".rels")))
        if xml > MAX_XML_BYTES or sum(entry.file_size for entry in entries) > 2 * MAX_BYTES:
            raise Unreadable("This document unpacks to more than can be read. Ask for it in parts, or as PDF.")
        main = Package.open(file).main_document_part
    except (zipfile.BadZipFile, KeyError, SyntaxError):
        raise Unreadable("This document is damaged, or is no Word file. Ask for another copy, or a PDF.") from None
    if "word" not in main.content_type:
        raise Unreadable("This is a spreadsheet or a presentation, which cannot be read. Ask for it as CSV or PDF.")
    return main


def _root(part: Any) -> Any:
    return part.element if isinstance(part, XmlPart) else parse_xml(part.blob)


def _outermost(parent: Any, *tags: str) -> Iterator[Any]:
    """Content controls and the like may wrap anything."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _outermost(child, *tags)


class Document:
    def __init__(self, main: Any) -> None:
        self._main = main
        self._styles = {each.get(qn("w:styleId")): each for each in self._part(RELATIONSHIP_TYPE.STYLES)}
        self._numbering = Numbering(self._part(RELATIONSHIP_TYPE.NUMBERING))
        self._notes = {
            (kind, note.get(_ID)): note
            for kind in _NOTES.values()
            for note in self._part(getattr(RELATIONSHIP_TYPE, f"{kind.upper()}S"))
        }
        self._cited = 0
        self._pending: list[tuple[str, Any]] = []
        self._styled = cache(self._from_style)

    def blocks(self) -> Iterator[str]:
        for label, kind in ("Header", RELATIONSHIP_TYPE.HEADER), ("Footer", RELATIONSHIP_TYPE.FOOTER):
            texts = dict.fromkeys(self._one_line(part) for part in self._parts(kind))
            yield from (f"[{label}: {text}]" for text in texts if text and not text.isdigit())
        yield from self._blocks(_root(self._main))

    def _parts(self, kind: str) -> list[Any]:
        return [_root(each.target_part) for each in self._main.rels.values() if each.reltype == kind]

    def _part(self, kind: str) -> Any:
        return next(iter(self._parts(kind)), OxmlElement("w:body"))

    def _blocks(self, parent: Any) -> Iterator[str]:
        carried = ""
        for block in _outermost(parent, _P, _TABLE):
            if block.tag == _TABLE:
                yield "".join(f"\n{row}" for row in self._rows(block)) + "\n"
                continue
            carried += self._inline(block)
            if any(block.find(f"w:pPr/w:rPr/w:{gone}", nsmap) is not None for gone in ("del", "moveFrom")):
                continue  # its end was deleted, so it runs on into the next
            label = self._label(block)
            if carried.strip():
                yield label + carried.strip()
            carried = ""
            yield from self._asides()
        yield from filter(None, [carried])

    def _asides(self) -> Iterator[str]:
        """Text boxes and notes follow their paragraph, so that a piece of a long document has its own."""
        asides, self._pending = self._pending, []
        for label, content in asides:
            text = self._one_line(content)
            if text:
                yield f"{label}: {text}"

    def _one_line(self, parent: Any) -> str:
        return " ".join(" ".join(self._blocks(parent)).split())

    def _rows(self, table: Any) -> Iterator[str]:
        above: list[str] = []
        for row in _outermost(table, _ROW):
            if row.find("w:trPr/w:del", nsmap) is not None:
                continue
            cells = [""] * int(value(row, "w:trPr/w:gridBefore") or 0)
            for cell in _outermost(row, _CELL):
                goes_on = (
                    cell.find("w:tcPr/w:vMerge", nsmap) is not None and value(cell, "w:tcPr/w:vMerge") != "restart"
                )
                text = "".join(above[len(cells) :][:1]) if goes_on else self._one_line(cell).replace("|", r"\|")
                cells += [text] + [""] * (int(value(cell, "w:tcPr/w:gridSpan") or 1) - 1)
            yield f"| {' | '.join(cells)} |"
            if not above:
                yield "|---" * len(cells) + "|"
            above = cells

    def _label(self, paragraph: Any) -> str:
        style = value(paragraph, "w:pPr/w:pStyle")
        outline, list_id, depth = (
            value(paragraph, path) or self._styled(style, path)
            for path in ("w:pPr/w:outlineLvl", "w:pPr/w:numPr/w:numId", "w:pPr/w:numPr/w:ilvl")
        )
        number = self._numbering.next(list_id, int(depth or 0))
        named = re.fullmatch(r"(?i)title|heading ([1-9])", self._styled(style, "w:name"))
        rank = int(named[1] or 1) if named else (int(outline or 9) + 1) % 10  # level 9 is body text
        return ("#" * rank + " " if rank else "  " * int(depth or 0) * bool(number)) + (number and f"{number} ")

    def _from_style(self, style_id: str, path: str) -> str:
        seen = set()
        while (style := self._styles.get(style_id)) is not None and style_id not in seen:
            found = value(style, path)
            if found:
                return found
            seen.add(style_id)
            style_id = value(style, "w:basedOn")
        return ""

    def _inline(self, element: Any) -> str:
        tag = element.tag
        if tag in _TEXT:
            return element.text or ""
        if tag in _UNSEEN or tag in _MARKS:
            return _MARKS.get(tag, "")
        if tag == _BOX:
            self._pending.append(("[Text box]", element))
            return ""
        if tag in _NOTES:
            return self._cite(self._notes.pop((_NOTES[tag], element.get(_ID)), None))
        text = "".join(map(self._inline, element[:1] if tag == _ALTERNATIVES else element))
        if tag == _LINK and (link := self._main.rels.get(element.get(qn("r:id")))) and self._in_body(element):
            return f"[{text}]({link.target_ref})"
        if tag == _RUN and text.strip().isalnum():  # 10² must not read as 102
            return _RAISED.get(value(element, "w:rPr/w:vertAlign"), "{}").format(text)
        return text and _FORMULAS.get(tag, "{}").format(text)

    def _in_body(self, element: Any) -> bool:
        """Each part numbers its own links."""
        return bool(element.getroottree().getroot().tag == qn("w:document"))

    def _cite(self, note: Any) -> str:
        if note is None:
            return ""
        self._cited += 1
        self._pending.append((f"[^{self._cited}]", note))
        return f"[^{self._cited}]"
