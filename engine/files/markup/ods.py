"""The markup of an OpenDocument sheet."""

import re
from collections.abc import Iterator
from functools import cache
from html import unescape
from itertools import product
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from engine.files.markup.conditional_strikes import Area, StrikeRule
from engine.files.markup.conditions import UNKNOWN, from_text
from engine.files.markup.number_formats import Speller, speller_of
from engine.files.markup.parts import areas_in, attributes_in, rows_whole, whole
from engine.files.markup.sheet_markup import Runs, SheetMarkup
from engine.files.workbook_size import blocks_of

_TAG = re.compile(
    rb"<(?:table:|calcext:(?=cond))(table|table-column|table-row|table-cell|covered-table-cell|conditional-formats)"
    rb"(?=[\s/>])([^>]*)>"
)
_COMMENT = re.compile(rb"(?s)\s*<office:annotation[\s>].*?</office:annotation>")
_PARAGRAPH = re.compile(r"(?s)<text:p[\s>].*?</text:p>")
_STYLES = re.compile(rb"(?s)<office:(styles|automatic-styles)>.*?</office:\1>")
_VALUE = re.compile(rb'office:(?:\w+-)?value="[^"]*"')
_SPAN = re.compile(r'<text:span text:style-name="([^"]*)">([^<]*)|<[^>]*>|([^<]+)')
_RULE = re.compile(rb"<calcext:(?:conditional-format|condition|date-is)\s[^>]*>")
_CONDITIONS = {
    r"(?:formula-is|is-true-formula)(.*)": r"\1",
    r"(?:cell-content\(\))?!=(.*)": r"@<>\1",
    r"(?:cell-content\(\))?([<>=].*)": r"@\1",
    r"(?:cell-content-is-)?between\((.*)": r"BETWEEN(@,\1",
    r"(?:cell-content-is-)?not-between\((.*)": r"OUTSIDE(@,\1",
    r"contains-text(.*)": r"ISNUMBER(SEARCH(\1,@))",
    r"not-contains-text(.*)": r"ISERROR(SEARCH(\1,@))",
    r"begins-with(.*)": r"LEFT(@,LEN\1)=\1",
    r"ends-with(.*)": r"RIGHT(@,LEN\1)=\1",
}
_SIGNS = (b'"percentage"', b"-spanned", b"table:visibility", b"<office:annotation")


def read_markup(package: ZipFile, sheet: str) -> SheetMarkup:
    markup, style_sheet = SheetMarkup(), _style_sheet(package)
    styles, fonts = _styles(style_sheet), _fonts(style_sheet)
    struck = {name for name, (_, is_struck) in styles.items() if is_struck}
    struck |= {s.get("style.display-name", "") for s in style_sheet.iter() if s.get("style.name") in struck} - {""}
    has_strikes = bool(struck) or any(fonts.values())
    signs = (sign in block for block in blocks_of(package, "content.xml") for sign in _SIGNS)
    if not styles and not has_strikes and not any(signs):
        return markup
    rules = {
        style.get("style.name", ""): (maps, list[Area]())
        for style in style_sheet.iter("style.style")
        if (maps := [one for one in style.iter("style.map") if one.get("style.apply-style-name") in struck])
    }
    styles = dict.fromkeys(rules, (None, False)) | styles
    parsed = cache(attributes_in)
    name, rows, columns, defaults = "", range(0), range(0), list[tuple[range, str]]()
    for block in rows_whole(blocks_of(package, "content.xml"), b"</table:table-row>"):
        for tag in _TAG.finditer(block):
            if tag[1] != b"table" and name != sheet:
                continue
            given = parsed(_VALUE.sub(b"", tag[2]))
            times = whole(given.get("number-columns-repeated") or given.get("number-rows-repeated"), 1)
            is_hidden = given.get("visibility", "visible") != "visible"
            if tag[1] == b"table":
                name, rows, columns = given.get("name", ""), range(0), range(0)
            elif tag[1] == b"conditional-formats":  # these say all that the styles' maps say, and more
                text = block[tag.end() : block.find(b"</calcext:conditional-formats>", tag.end())]
                markup.strike_rules, rules = list(_extended_rules(text, struck)), {}
            elif tag[1] == b"table-row":
                rows, columns = range(rows.stop, rows.stop + times), range(0)
                markup.hidden_rows += [rows] * is_hidden
            elif tag[1] == b"table-column":
                columns = range(columns.stop, columns.stop + times)
                markup.hidden_columns += [columns] * is_hidden
                defaults += [(columns, style)] if (style := given.get("default-cell-style-name", "")) in styles else []
            else:
                columns = range(columns.stop, columns.stop + times)
                if comment := _COMMENT.match(block, tag.end()):
                    markup.comments[rows.start, columns.start] = _comment_text(comment[0].decode())
                if "value-type" in given:
                    style = given.get("style-name") or next((s for some, s in defaults if columns.start in some), "")
                    _add_cells(markup, rows, columns, given, *styles.get(style, (None, False)))
                    if style in rules:
                        rules[style][1].append((rows, columns))
                    if has_strikes and given["value-type"] == "string" and not tag[2].endswith(b"/"):
                        start = comment.end() if comment else tag.end()
                        if b"<text:span" in (text := block[start : block.find(b"</table:", start)]):
                            markup.runs |= dict.fromkeys(product(rows, columns), _runs(text.decode(), fonts))
    for maps, areas in rules.values():
        conditions = ((one.get("style.condition", ""), one.get("style.base-cell-address", "")) for one in maps)
        markup.strike_rules += [_rule(areas, *condition) for condition in conditions if areas]
    return markup


def _add_cells(
    markup: SheetMarkup, rows: range, columns: range, given: dict[str, str], speller: Speller | None, is_struck: bool
) -> None:
    speller = speller_of("0%") if given["value-type"] == "percentage" else speller
    for row, column in product(rows, columns) if speller or is_struck else ():
        markup.add_cell(row, column, speller, is_struck)
    if "number-rows-spanned" in given or "number-columns-spanned" in given:
        down, across = (whole(given.get(f"number-{way}-spanned"), 1) - 1 for way in ("rows", "columns"))
        markup.merged.append(((rows.start, columns.start), (rows.start + down, columns.start + across)))


def _runs(cell: str, fonts: dict[str, bool]) -> Runs:
    runs: Runs = []
    for line in _PARAGRAPH.findall(cell):
        pieces = _SPAN.findall(re.sub(r"<text:s\b[^>]*>", " ", line))
        runs += [(unescape(own or plain), fonts.get(style)) for style, own, plain in pieces] + [("\n", False)]
    return runs


def _rule(areas: list[Area], condition: str, base: str) -> StrikeRule:
    """ODF spells a condition in one way, and LibreOffice's extension in another."""
    for spelling, formula in _CONDITIONS.items():
        if found := re.fullmatch(spelling, condition.removeprefix("of:")):
            rows, columns = (areas_in(base) or areas)[0]
            return StrikeRule(areas, from_text(found.expand(formula), rows.start, columns.start))
    return StrikeRule(areas, UNKNOWN)


def _extended_rules(text: bytes, struck: set[str]) -> Iterator[StrikeRule]:
    areas: list[Area] = []
    for given in map(attributes_in, _RULE.findall(text)):
        areas = areas_in(given.get("target-range-address", "")) or areas
        if areas and (given.get("apply-style-name") or given.get("style")) in struck:
            yield _rule(areas, given.get("value", ""), given.get("base-cell-address", ""))


def _comment_text(comment: str) -> str:
    lines = (re.sub("<[^>]*>", "", re.sub(r"<text:s\b[^>]*>", " ", line)) for line in _PARAGRAPH.findall(comment))
    return unescape("\n".join(lines))


def _style_sheet(package: ZipFile) -> Element:
    heads = [next(blocks_of(package, part)) for part in ("styles.xml", "content.xml") if part in package.namelist()]
    found = b"".join(match[0] for head in heads for match in _STYLES.finditer(head))
    return fromstring(b"<all>%s</all>" % re.sub(rb"(</?|\s)([\w-]+):(?=[\w-]+[\s=/>])", rb"\1\2.", found))


def _fonts(root: Element) -> dict[str, bool]:
    """By a style's name, whether it strikes out, where it says so."""
    return {
        style.get("style.name", ""): "none" not in lines
        for style in root.iter("style.style")
        for font in style.iterfind("style.text-properties")
        if (lines := {font.get(f"style.text-line-through-{part}") for part in ("style", "type")} - {None})
    }


def _styles(root: Element) -> dict[str, tuple[Speller | None, bool]]:
    """The cell styles that matter, by name: the speller, and whether the font is struck out."""
    fonts = _fonts(root)
    zeros = {style.get("style.name"): _zeros(style) for style in root.iter("number.number-style")}
    meanings: dict[str, tuple[Speller | None, bool]] = {}
    for style in root.iter("style.style"):
        speller, is_struck = meanings.get(style.get("style.parent-style-name", ""), (None, False))
        if data_style := style.get("style.data-style-name"):
            speller = speller_of(zeros.get(data_style, ""))
        is_struck = fonts.get(style.get("style.name", ""), is_struck)
        if style.get("style.family") == "table-cell":
            meanings[style.get("style.name", "")] = speller, is_struck
    return {name: meaning for name, meaning in meanings.items() if any(meaning)}


def _zeros(style: Element) -> str:
    if len(style) != 1 or whole(style[0].get("number.decimal-places")):
        return ""
    return "0" * min(whole(style[0].get("number.min-integer-digits")), 40)
