"""What is remembered or skipped for speed gives the same answers as the long way."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.arrays import lengthened
from engine.filling.wanga.subtable import count_true
from engine.table import Notation, Role, Scale, Spec
from engine.table.build import assemble, column_of
from engine.table.decisions import only_tick
from engine.table.texts import Texts

TEXTS = st.lists(st.sampled_from(["", "-", "1", "2.5", "a", "A", "b", "<1", "NA"]), min_size=1, max_size=8)


def meaning(column):
    return column.levels, column.is_number and column.decimals, column.states.tolist(), column.values.tobytes()


@given(TEXTS, st.sampled_from(Scale), st.data())
def test_a_column_with_other_rows_means_what_a_fresh_one_does(texts, scale, data):
    column = column_of("x", texts, Spec("x", scale))
    meaning(column)
    rows = data.draw(st.permutations([*range(len(texts)), -1, -1]))[data.draw(st.integers(0, 2)) :]
    for changed in (column.take(np.array(rows)), column.extended(2)):
        assert meaning(changed) == meaning(replace(changed))


def test_rows_added_to_one_version_of_a_column_do_not_show_in_another():
    column = column_of("x", ["1", "2"], Spec("x", Scale.RATIO))
    typed = column.extended(1).with_cells(np.array([2]), ["3"]).extended(100)
    assert [typed.text(row) for row in (0, 1, 2, 102)] == ["1", "2", "3", ""]
    assert column.extended(2).gaps.tolist() == [False, False, True, True]


def test_part_of_an_array_is_lengthened_by_zeros_and_not_by_its_neighbours(monkeypatch):
    monkeypatch.setattr("engine.arrays._SHORT", 0)
    whole = np.array([1, 2, 0, 3, 0, 0])
    for part in (whole[:2], whole[1:2], whole[::3], whole[:4].reshape(2, 2)[0]):
        assert lengthened(part, 2).tolist() == [*part, 0, 0]


def test_identifiers_that_differ_only_after_a_long_beginning_are_different_patients():
    start = "ward 7, " * 10
    names = [f"{start}b", f"{start}a", f" {start.upper()}B ", "", ""]
    patients = assemble([column_of("id", names, Spec("id", role=Role.IDENTIFIER))]).patients()
    assert patients[0] == patients[2] and len(set(patients)) == 4


def test_a_late_other_value_makes_a_column_more_than_ticks():
    spec = Spec("x", Scale.RATIO)
    assert only_tick(column_of("x", ["1", ""] * 200, spec)) == "1"
    assert only_tick(column_of("x", ["1", ""] * 200 + ["2"], spec)) is None


def test_counts_beyond_a_byte_do_not_overflow():
    assert count_true(np.arange(700)[:, None] < [0, 255, 256, 700]).tolist() == [0, 255, 256, 700]


@given(st.lists(st.builds("{}{}".format, st.sampled_from(["", "x" * 32]), st.text("aAbß ", max_size=2)), max_size=12))
def test_ranks_kept_while_typing_equal_those_worked_out_afresh(typed):
    texts = Texts.parse([""], Notation())
    for text in typed:
        _ = texts.spelling_ranks
        texts = texts.including([text])[0]
    assert texts.spelling_ranks.tolist() == Texts.parse(texts.strings, Notation()).spelling_ranks.tolist()
