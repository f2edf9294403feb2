"""A table from a file. Its content decides the format, since files often bear the wrong suffix."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from engine.clinical.design.inference import with_inferred_design
from engine.clinical.findings.impossible import with_impossible_queried
from engine.errors import LacunaError, SourceError, unreadable
from engine.files import codebook, fill_list
from engine.files.aid_signature import is_aid
from engine.files.clipboard import is_block, parse_block
from engine.files.delimited import read_delimited, text_doubts
from engine.files.estimated_cells import take_marks
from engine.files.interpret import interpret
from engine.files.options import CHOSEN_OPTIONS, ReadOptions
from engine.files.raw_table import RawTable, raw_table_of
from engine.files.redcap.matching import MatchedDictionary, dictionary_for, looks_like_export
from engine.files.restore import restore_fills
from engine.files.sheet import Sheet, sheet_of
from engine.passwords import PROTECTED, password_of
from engine.progress import SILENT, Progress
from engine.table import Table
from engine.table.build import coded_column
from engine.table.limits import check_bytes
from engine.table.splitting import with_pressures_split

__all__ = ["OPEN_FILTER", "TABLE_FILES", "ReadOptions", "Reading", "read_file", "read_table", "table_from_text"]

TABLE_FILES = "*.xlsx *.xlsm *.xlsb *.xls *.ods *.csv *.tsv *.txt *.sav *.zsav *.por *.dta *.sas7bdat *.xpt"
OPEN_FILTER = f"Tables ({TABLE_FILES});;All files (*)"
_NO_DICTIONARY = (
    "This looks like an export from REDCap. With its data dictionary in the same folder, or chosen on opening, "
    "codes get their labels and skipped questions are told from gaps."
)
_SIGNATURES = {
    "project": rb"SQLite format 3\0|" + PROTECTED,
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "sav": rb"\$FL[23]",
    "dta": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
    "sas7bcat": rb"\0{12}\xc2\xea\x81\x63",
}


@dataclass(frozen=True)
class Reading:
    table: Table
    options: ReadOptions  # as they were used; what does not apply to this format is None
    sheets: tuple[str, ...] = ()
    lacks_dictionary: bool = False  # it looks like an export from REDCap

    @property
    def further_sheets(self) -> tuple[str, ...]:
        return tuple(sheet for sheet in self.sheets if sheet != self.options.sheet)


def read_table(path: Path, options: ReadOptions | None = None, progress: Progress = SILENT) -> Table:
    return read_file(path, options or ReadOptions(), progress).table


def read_file(path: Path, options: ReadOptions, progress: Progress = SILENT) -> Reading:
    try:
        kind = _format_of(path)
        if kind == "project":
            from engine.project import load_project

            return Reading(load_project(path, progress).table, ReadOptions())
        check_bytes(path.stat().st_size)
        source = _read_source(path, kind, options, progress.part(0, 0.7))
        if options.chosen:
            source.settings = {**source.settings, CHOSEN_OPTIONS: options.chosen}
        if kind != "workbook" and fill_list.is_fill_list(beside := fill_list.list_beside(path)):
            source.fills = _read_fill_list(beside, progress.part(0.7, 0.75))
        if kind == "text" and fill_list.has_header(beside := codebook.codebook_beside(path), codebook.HEADER):
            with beside.open("rb") as stream:
                source.codebook = read_delimited(stream, ReadOptions(), SILENT)[0]
        dictionary = dictionary_for(path, [raw.spec.name for raw in source.columns], options)
        return _interpreted(source, progress.part(0.75, 1), path.name, dictionary)
    except OSError as error:
        raise unreadable(path, error) from error
    except MemoryError as error:
        raise LacunaError(f"“{path.name}” is too large for this computer's memory.") from error
    except SourceError as error:
        raise LacunaError(error.about(f"“{path.name}”")) from error


def table_from_text(text: str, progress: Progress = SILENT) -> Table:
    """Of cells copied from a spreadsheet, or of the text of a CSV file."""
    if is_block(text):
        return table_from_rows(parse_block(text), progress)
    with _about_clipboard():
        stream = io.BytesIO(text.encode(errors="replace"))
        sheet, options = read_delimited(stream, ReadOptions(encoding="utf-8"), progress)
        return _interpreted(raw_table_of(sheet, options, progress), progress).table


def table_from_rows(rows: Iterable[Sequence[str]], progress: Progress = SILENT) -> Table:
    with _about_clipboard():
        sheet = sheet_of(rows, lambda _: progress.check())
        return _interpreted(raw_table_of(sheet, ReadOptions(separator="\t"), progress), progress).table


@contextmanager
def _about_clipboard() -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        raise LacunaError(error.about("The clipboard")) from error


def _format_of(path: Path) -> str:
    if path.is_dir():
        raise LacunaError(f"“{path.name or path}” is a folder, not a file.")
    if is_aid(path):
        raise LacunaError(f"“{path.name}” is a diagnosis aid, which holds no table of patients.")
    with path.open("rb") as stream:
        start = stream.read(32)
    by_suffix = {".lacuna": "project", ".por": "por"}.get(path.suffix.lower(), "text")
    return next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, start)), by_suffix)


def _read_source(path: Path, kind: str, options: ReadOptions, progress: Progress) -> RawTable:
    if kind == "text":
        with path.open("rb") as stream:
            sheet, used = read_delimited(stream, replace(options, sheet=None), progress)
        source = raw_table_of(sheet, used, progress)
        source.notes += text_doubts(sheet, used, is_encoding_guessed=not options.encoding)
        source.settings = {"separator": ";"} if used.separator == ";" else {}
        return source
    if kind == "sas7bcat":
        raise SourceError("{source} holds no table, only the labels of one; open the .sas7bdat file beside it.")
    from engine.files.child_process import run_in_subprocess

    options = replace(options, separator=None)
    failure = f"“{path.name}” cannot be read: it is damaged, cut off, or too large for this computer's memory."
    if kind == "workbook":
        from engine.files.workbook import read_workbook

        return run_in_subprocess(
            read_workbook, path, replace(options, encoding=None), password_of(path), progress=progress, failure=failure
        )
    from engine.files.statistical import read_statistical

    return run_in_subprocess(read_statistical, path, kind, options, progress=progress, failure=failure)


def _read_fill_list(path: Path, progress: Progress) -> Sheet:
    """Without it the fills would pass for measurements, so a list that cannot be read stops the opening."""
    try:
        check_bytes(path.stat().st_size)
        with path.open("rb") as stream:
            return read_delimited(stream, ReadOptions(), progress, limited=False)[0]
    except LacunaError as error:
        raise LacunaError(
            f"“{path.name}”, which lists the filled cells, cannot be read; move it away to open the table unmarked."
        ) from error


def _interpreted(
    source: RawTable, progress: Progress, file_name: str = "", dictionary: MatchedDictionary | None = None
) -> Reading:
    raws, estimates = take_marks(source.columns)
    raws = codebook.described(raws, source.codebook) if source.codebook else raws
    is_ours = estimates is not None or source.fills is not None
    if dictionary:
        from engine.files.redcap.cells import described
        from engine.files.redcap.design import with_dictionary

        raws = described(raws, dictionary, keeps_texts=is_ours)
    lacks_dictionary = not dictionary and not is_ours and looks_like_export([raw.spec.name for raw in raws])
    notes = [_NO_DICTIONARY] * lacks_dictionary
    table, options = interpret(raws, source.options, [*source.notes, *notes], progress)
    table = replace(table, settings=source.settings)
    table = restore_fills(table, estimates, source.fills, file_name)
    table = with_pressures_split(with_dictionary(table, dictionary, options) if dictionary else table)
    if raw := source.headings:  # unused until the user says what they are: "Controls" would give the diagnosis away
        column = replace(coded_column(raw.spec.name, raw.strings, raw.codes, raw.spec), id=table.next_id)
        table = replace(table, columns=(*table.columns, column), next_id=table.next_id + 1)
    options = replace(options, dictionary=dictionary.path if dictionary else None)
    table = with_inferred_design(source.annotations.added_to(table))
    if not options.keep_empty_rows:  # a new patient's values are checked against the past cases
        table = with_impossible_queried(table)
    return Reading(table, options, source.sheets, lacks_dictionary)
