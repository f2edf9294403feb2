"""The markup of an xlsx sheet. Its XML is searched, not parsed, which is many times faster."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from engine.files.markup.conditional_strikes import StrikeRule
from engine.files.markup.conditions import UNKNOWN, comparing, from_text
from engine.files.markup.number_formats import BUILT_IN, Speller, speller_of
from engine.files.markup.parts import areas_in, attributes_in, linked_parts, rows_whole, whole
from engine.files.markup.sheet_markup import Address, Runs, SheetMarkup
from engine.files.workbook_size import blocks_of, column_number

_ADDRESS = re.compile(rb' r="([A-Z]+)(\d+)"')
_COLUMN = re.compile(rb"<(?:\w+:)?col\s[^>]*>")
_HIDDEN = re.compile(rb'hidden="(?:1|true)"')
_ROW = re.compile(rb'<(?:\w+:)?row\s(?:[^>]*\s)?r="(\d+)"')
_SHARED_CELL = re.compile(rb' t="s"[^>]*>\s*<(?:\w+:)?v>(\d+)')
_INLINE_CELL = re.compile(rb'(?s) t="inlineStr"[^>/]*>(.*?)</(?:\w+:)?c>')
_SHARED_TEXT = re.compile(rb"(?s)<(?:\w+:)?si\s*(?:/>|>(.*?)</(?:\w+:)?si>)")
_RULES = re.compile(rb"(?s)<((?:\w+:)?conditionalFormatting)[\s>].*?</\1>")
_OPERATORS = ["between", "notBetween", "equal", "notEqual", "greaterThan", "lessThan"]
_OPERATORS += ["greaterThanOrEqual", "lessThanOrEqual"]


def read_markup(package: ZipFile, sheet: str) -> SheetMarkup:
    markup, book = SheetMarkup(), "xl/workbook.xml"
    tabs = fromstring(package.read(book)).iterfind("{*}sheets/*")
    link = next(value for tab in tabs if tab.get("name") == sheet for key, value in tab.items() if key.endswith("}id"))
    if not (found := linked_parts(package, book).get(link)):
        return markup
    style_sheet = fromstring(package.read("xl/styles.xml") if "xl/styles.xml" in package.namelist() else "<none/>")
    styles = _styles(style_sheet)
    has_strikes = any(is_struck for _, is_struck in styles.values())
    shared = _shared_runs(package, has_strikes)
    styled = re.compile(rb' s="(%s)"[^>/]*>' % b"|".join(styles))
    is_head = True
    for block in rows_whole(blocks_of(package, found[1]), b"row>"):
        if is_head:
            head, start, _ = block.partition(b"sheetData")
            markup.hidden_columns += _hidden_columns(head)
            is_head = not start
        for hidden in _HIDDEN.finditer(block):
            if row := _ROW.match(block, block.rfind(b"<", 0, hidden.start())):
                markup.hidden_rows.append(range(int(row[1]) - 1, int(row[1])))
        for cell in styled.finditer(block) if styles else ():
            if address := _address(cell):
                markup.add_cell(*address, *styles[cell[1]])
        for cell in _SHARED_CELL.finditer(block) if shared else ():
            if cell[1] in shared and (address := _address(cell)):
                markup.runs[address] = shared[cell[1]]
        for cell in _INLINE_CELL.finditer(block) if (b"rPr" if has_strikes else b"strike") in block else ():
            if b"rPr" in cell[1] and (address := _address(cell)):
                markup.runs[address] = _runs(cell[1])
        markup.strike_rules += _strike_rules(block, style_sheet) if b"cfRule" in block else ()
    markup.comments = _comments(package, found[1])
    return markup


def _address(cell: re.Match[bytes]) -> Address | None:
    """Of a match that starts within a cell's tag."""
    found = _ADDRESS.search(cell.string, cell.string.rfind(b"<", 0, cell.start()), cell.end())
    return (int(found[2]) - 1, column_number(found[1]) - 1) if found else None


def _parsed(fragment: bytes) -> Element:
    """Without its prefixes, which are declared elsewhere."""
    return fromstring(b"<all>%s</all>" % re.sub(rb"(</?|\s)\w+:(?=\w+[^<>]*>)", rb"\1", fragment))


def _shared_runs(package: ZipFile, has_struck_cells: bool) -> dict[bytes, Runs]:
    """By number, the texts with several fonts, if a strike may be among those."""
    part, sign = "xl/sharedStrings.xml", b"rPr" if has_struck_cells else b"strike"
    if part not in package.namelist() or not any(sign in block for block in blocks_of(package, part)):
        return {}
    texts = enumerate(_SHARED_TEXT.findall(package.read(part)))
    return {b"%d" % number: _runs(text) for number, text in texts if sign in text}


def _runs(text: bytes) -> Runs:
    runs = ((run.findtext("t", ""), run.find("rPr")) for run in _parsed(text).iter("r"))
    return [(piece, None if font is None else _is_struck(font)) for piece, font in runs]


def _strike_rules(block: bytes, style_sheet: Element) -> Iterator[StrikeRule]:
    """The later kind of rule holds its own font, and has other tags for its cells and formulas."""
    fonts = [any(map(_is_struck, style)) for style in style_sheet.iterfind("{*}dxfs/*")]
    for match in _RULES.finditer(block) if any(fonts) or b"strike" in block else ():
        rules = _parsed(match[0])[0]
        areas = areas_in(rules.get("sqref") or rules.findtext("sqref", ""))
        for rule in rules.iter("cfRule") if areas else ():
            style = whole(rule.get("dxfId"), len(fonts))
            if not any(fonts[style : style + 1]) and not any(map(_is_struck, rule.iter("font"))):
                continue
            corner = areas[0][0].start, areas[0][1].start
            operands = [from_text(part.text or "", *corner) for part in rule if part.tag in ("formula", "f")]
            if rule.get("type") == "cellIs" and rule.get("operator") in _OPERATORS:
                yield StrikeRule(areas, comparing(_OPERATORS.index(rule.attrib["operator"]) + 1, operands))
            else:
                yield StrikeRule(areas, operands[0] if operands else UNKNOWN)


def _styles(styles: Element) -> dict[bytes, tuple[Speller | None, bool]]:
    """Those that matter, by number: the speller, and whether the font is struck out."""
    codes = BUILT_IN | {whole(f.get("numFmtId")): f.get("formatCode", "") for f in styles.iterfind("{*}numFmts/*")}
    struck = {number for number, font in enumerate(styles.iterfind("{*}fonts/*")) if _is_struck(font)}
    meanings = (
        (speller_of(codes.get(whole(style.get("numFmtId")), "")), whole(style.get("fontId")) in struck)
        for style in styles.iterfind("{*}cellXfs/*")
    )
    return {b"%d" % number: meaning for number, meaning in enumerate(meanings) if any(meaning)}


def _is_struck(font: Element) -> bool:
    return any(strike.get("val", "1") in ("1", "true") for strike in font.iterfind("{*}strike"))


def _hidden_columns(head: bytes) -> Iterator[range]:
    for column in map(attributes_in, _COLUMN.findall(head)):
        if column.get("hidden") in ("1", "true") or column.get("width") == "0":
            yield range(whole(column.get("min"), 1) - 1, whole(column.get("max")))


def _comments(package: ZipFile, part: str) -> dict[Address, str]:
    """A thread of comments goes before the note that stands in for it in older programs."""
    found: dict[str, dict[Address, str]] = {"comments": {}, "threadedComment": {}}
    for kind, name in linked_parts(package, part).values():
        for comment in fromstring(package.read(name)).iterfind(".//*[@ref]") if kind in found else ():
            if cell := re.match(rb"([A-Z]+)(\d+)", comment.get("ref", "").encode()):
                address = int(cell[2]) - 1, column_number(cell[1]) - 1
                pieces = comment.iterfind("{*}text//{*}t" if kind == "comments" else "{*}text")
                text = "".join(piece.text or "" for piece in pieces)
                found[kind][address] = f"{found[kind].get(address, '')}\n{text}".strip()
    return found["comments"] | found["threadedComment"]
