"""All open questions about a table. The window and the commands share them."""

from collections.abc import Iterator
from itertools import chain

from engine.clinical.findings.impossible import impossible_questions
from engine.clinical.question import Question, is_settled
from engine.clinical.questions.cells import cell_questions
from engine.clinical.questions.design import design_questions
from engine.clinical.questions.diagnosis import diagnosis_questions
from engine.clinical.questions.exports import export_questions
from engine.clinical.questions.reading import reading_questions
from engine.clinical.questions.source import source_questions
from engine.clinical.questions.study import study_questions
from engine.clinical.questions.units import unit_questions
from engine.clinical.rules.questions import rule_questions
from engine.progress import SILENT, Progress
from engine.table import Table


def open_questions(table: Table, progress: Progress = SILENT) -> Iterator[Question]:
    for question in chain(
        reading_questions(table),
        export_questions(table),
        unit_questions(table),
        source_questions(table),
        cell_questions(table),
        impossible_questions(table),
        design_questions(table),
        study_questions(table),
        rule_questions(table),
        diagnosis_questions(table, progress),
    ):
        progress.check()
        if not is_settled(table, question.column_ids[0], question.topic):
            yield question


def answer(table: Table, key: str, choice: str) -> Table:
    """Apply an answer to the table as it is now; a question that an edit has settled meanwhile changes nothing."""
    question = next((question for question in open_questions(table) if question.key == key), None)
    return question.answered(table, choice) if question and choice in question.answers else table
