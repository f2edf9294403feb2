"""The parts of a zipped workbook, and the tags in them."""

import posixpath
import re
from collections.abc import Iterator
from html import unescape
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from engine.files.markup.conditional_strikes import Area
from engine.files.workbook_size import column_number

_AREA = re.compile(r"(?<![\w'])\$?([A-Z]+)\$?(\d+)(?::(?:[^:.]*\.)?\$?([A-Z]+)\$?(\d+))?(?!\S)")
_ATTRIBUTE = re.compile(r"""([\w-]+)=(?:"([^"]*)"|'([^']*)')""")


def attributes_in(tag: bytes) -> dict[str, str]:
    """By their names without a prefix."""
    return {key: unescape(a or b) for key, a, b in _ATTRIBUTE.findall(tag.decode())}


def whole(text: str | None, default: int = 0) -> int:
    return int(text) if text and text.isdecimal() else default


def areas_in(text: str) -> list[Area]:
    """Of "A2:B7 D2", or "Ward.A2:Ward.B7"."""
    corners = ((a, b, c or a, d or b) for a, b, c, d in _AREA.findall(re.sub("'[^']*'", "", text)))
    return [
        (range(int(top) - 1, int(bottom)), range(column_number(left.encode()) - 1, column_number(right.encode())))
        for left, top, right, bottom in corners
    ]


def rows_whole(blocks: Iterator[bytes], end_of_row: bytes) -> Iterator[bytes]:
    """So that no cell is cut in two."""
    rest = b""
    for block in blocks:
        rows, end, rest = (rest + block).rpartition(end_of_row)
        yield rows + end
    yield rest


def linked_parts(package: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """By the link's id, the kind and name of each part that this one refers to."""
    folder, name = posixpath.split(part)
    names = set(package.namelist())
    if (links := f"{folder}/_rels/{name}.rels") not in names:
        return {}
    found = {}
    for link in fromstring(package.read(links)):
        target = link.get("Target", "")
        paths = (posixpath.normpath(posixpath.join(folder, target)).lstrip("/"), target)
        if path := next((path for path in paths if path in names), None):
            found[link.get("Id", "")] = link.get("Type", "").rpartition("/")[2], path
    return found
