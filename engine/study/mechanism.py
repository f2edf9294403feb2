"""What the gaps go with: each column's gaps against every other column's values, corrected for the number of tests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import known_of, largest
from engine.clinical.rules.cells import row_values
from engine.filling.eligibility import withheld
from engine.progress import SILENT, Progress
from engine.study.gaps import ColumnGaps, Gaps, studied
from engine.table import Column, Role, Scale, State, Table
from engine.table.decisions import only_tick
from engine.words import counted, fine_percent

ALPHA = 0.05  # the chance of any false link in a table whose gaps fall at random
FEWEST = 5  # gaps in a column, and patients on either side of a comparison
MOST_LEVELS = 20
SMALLEST_ODDS_RATIO = 1.5  # on a long table even a trifle is significant
MOSTLY_EMPTY = 0.5
ALWAYS, NOT_ALWAYS, FEWEST_STRUCTURAL = 0.98, 0.8, 10


@dataclass(frozen=True, eq=False)
class Condition:
    """A column holding one level, or a value up to a cut; or, negated, any other known value.

    With a value of NaN, the column's being blank, as a date of death is for the living.
    """

    column: Column
    value: float
    is_cut: bool
    negated: bool = False

    def holds(self, values: np.ndarray) -> np.ndarray:
        if np.isnan(self.value):
            return np.isnan(values) != self.negated
        inside = values <= self.value if self.is_cut else values == self.value
        return ~inside & ~np.isnan(values) if self.negated else inside

    @property
    def text(self) -> str:
        name, value, levels = self.column.name, self.column.spell_one(self.value), self.column.levels
        if not value:
            return f"{name} is {'recorded' if self.negated else 'blank'}"
        if self.is_cut:
            return f"{name} is above {value}" if self.negated else f"{name} is {value} or less"
        if self.negated and len(levels) == 2:
            return f"{name} is {levels[1 - int(self.value)]}"
        return f"{name} is not {value}" if self.negated else f"{name} is {value}"


@dataclass(frozen=True, eq=False)
class Link:
    gaps: ColumnGaps
    condition: Condition  # under which the column is missing more often
    cases: int  # that meet it
    share: float  # of them, with a gap
    share_elsewhere: float
    p: float  # after Holm's correction

    @property
    def column(self) -> Column:
        return self.gaps.column

    @property
    def rows(self) -> np.ndarray:
        """The gaps where the condition holds."""
        return self.gaps.rows[self.condition.holds(self.condition.column.values_at(self.gaps.rows))]

    @property
    def is_structural(self) -> bool:
        return self.share >= ALWAYS and self.share_elsewhere <= NOT_ALWAYS and self.cases >= FEWEST_STRUCTURAL

    @property
    def follows_diagnosis(self) -> bool:
        return self.condition.column.spec.role == Role.DIAGNOSIS

    @property
    def text(self) -> str:
        p = "p\u00a0<\u00a00.001" if self.p < 0.001 else f"p\u00a0=\u00a0{self.p:.3f}"
        return (
            f"{self.column.name} is missing more often where {self.condition.text}: "
            f"{fine_percent(self.share)} against {fine_percent(self.share_elsewhere)} ({p})."
        )


@dataclass(frozen=True, eq=False)
class GapCaution:
    title: str
    text: str
    gaps: ColumnGaps
    link: Link | None = None

    @property
    def rows(self) -> np.ndarray:
        return self.link.rows if self.link else self.gaps.rows

    @property
    def is_structural(self) -> bool:
        return bool(self.link and self.link.is_structural)


@dataclass(frozen=True, eq=False)
class Mechanism:
    tests: int
    links: list[Link]  # each column's strongest, strongest first
    cautions: list[GapCaution]  # the most pressing first
    tested: list[Column]  # whose gaps were enough for a test
    is_ruled: bool  # a rule of the design accounts for some gaps

    @property
    def structural(self) -> list[str]:
        """The names of the columns whose gaps may have no value to find."""
        return [caution.gaps.column.name for caution in self.cautions if caution.is_structural]

    @property
    def summary(self) -> str:
        if self.is_ruled and not self.links:
            return "Some gaps follow a rule, such as that nothing is measured after death, so they are not at random."
        if not self.tests:
            return "There are too few gaps to test what they go with."
        tests = f"That allows for chance in {counted(self.tests, 'comparison')}."
        if self.links:
            return f"The gaps do not fall at random, so leaving out incomplete patients may bias results. {tests}"
        return (
            f"No recorded value clearly goes with the gaps. {tests} "
            "Whether the gaps depend on the missing values themselves cannot be tested."
        )


def event_columns(table: Table) -> list[Column]:
    """Those whose being filled in may itself be the news, as with a date of death."""
    times = {time for follow_up in table.design.follow_ups for time in follow_up.times}
    return [c for c in table.columns if c.gap_count and (c.is_date or c.spec.role == Role.OUTCOME or c.id in times)]


def find_mechanism(gaps: Gaps, progress: Progress = SILENT, events: Sequence[Column] | None = None) -> Mechanism:
    """`events` stand in for the table's own `event_columns`."""
    table, candidates = gaps.table, [column for column in gaps.columns if len(column.rows) >= FEWEST]
    events = event_columns(table) if events is None else events
    which, links = _links(gaps, candidates, events, progress) if candidates else (np.empty(0, int), [])
    strongest = {link.column.id: link for link in reversed(links)}
    return Mechanism(
        len(which),
        [link for link in links if strongest[link.column.id] is link],
        _cautions(gaps, links),
        [candidates[place].column for place in np.unique(which)],
        next(withheld(table), None) is not None,
    )


def _links(
    gaps: Gaps, tested: list[ColumnGaps], events: Sequence[Column], progress: Progress
) -> tuple[np.ndarray, list[Link]]:
    """G-test each column's gaps under each condition, with Holm's correction. Gives each test's column too."""
    from scipy.special import chdtrc

    # One row for each patient, as visits are not independent evidence; at random, as the first would hide drop-out.
    rows = np.random.default_rng(0).permutation(gaps.rows)
    rows = np.sort(rows[np.unique(gaps.table.patients()[rows], return_index=True)[1]])
    missing = np.array([(each.column.gaps | each.column.filled)[rows] for each in tested], np.float32)
    applicable = np.array([each.column.states[rows] != State.NOT_APPLICABLE.value for each in tested], np.float32)
    conditions: list[Condition] = []
    counts = [np.empty((4, len(tested), 0))]
    columns = [*studied(gaps.table), *events]
    for position, column in enumerate(columns):
        progress.report(position / len(columns), "Testing what the gaps go with")
        values, is_event = row_values(gaps.table, column, fills=False)[rows], position >= len(columns) - len(events)
        own = [Condition(column, np.nan, False)] if is_event else list(_conditions(column, known_of(values)))
        sides = np.array([~np.isnan(values) | is_event, *(condition.holds(values) for condition in own)], np.float32).T
        lacking, cases = missing @ sides, applicable @ sides
        within = np.array([lacking[:, 1:], cases[:, 1:]])
        counts.append(np.concatenate([within, np.array([lacking[:, :1], cases[:, :1]]) - within]))
        conditions += own
    inside, cases, outside, others = np.concatenate(counts, axis=2)
    valid = (np.minimum(cases, others) >= FEWEST) & (inside + outside > 0) & (inside + outside < cases + others)
    valid &= np.not_equal.outer([each.column.id for each in tested], [each.column.id for each in conditions])
    which, under = np.nonzero(valid)
    inside, cases, outside, others = (part[valid] for part in (inside, cases, outside, others))
    evidence = _g_statistic(inside, cases, outside, others)
    p = holm(chdtrc(1, evidence))
    odds = (inside + 0.5) / (cases - inside + 0.5) * (others - outside + 0.5) / (outside + 0.5)
    found = np.flatnonzero((p < ALPHA) & (np.maximum(odds, 1 / odds) >= SMALLEST_ODDS_RATIO))
    links = []
    for test in found[np.argsort(-evidence[found], kind="stable")]:
        progress.check()
        here, there = (inside[test] / cases[test], cases[test]), (outside[test] / others[test], others[test])
        (share, size), (elsewhere, _) = sorted((here, there), reverse=True)
        condition = replace(conditions[under[test]], negated=bool(here < there))
        links.append(Link(tested[which[test]], condition, int(size), float(share), float(elsewhere), float(p[test])))
    return which, links


def _conditions(column: Column, known: np.ndarray) -> Iterator[Condition]:
    if not len(known):
        return
    if column.is_number or (column.spec.scale == Scale.ORDINAL and len(column.levels) > 2):
        cuts = np.unique(np.quantile(known, [0.25, 0.5, 0.75], method="lower"))
        yield from (Condition(column, float(cut), True) for cut in cuts)
        return
    counts = np.bincount(known.astype(int))
    seen = np.count_nonzero(counts)
    for level in largest(counts, 1 if seen == 2 else min(seen, MOST_LEVELS)):
        yield Condition(column, float(level), False)


def _g_statistic(inside: np.ndarray, cases: np.ndarray, outside: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The likelihood ratio of each 2×2 table, with Yates's correction; unlike Pearson's it holds for rare gaps."""
    share = (inside + outside) / (cases + others)
    expected = np.array([cases * share, cases * (1 - share), others * share, others * (1 - share)])
    excess = inside - expected[0]
    seen = expected + np.sign(excess) * np.maximum(abs(excess) - 0.5, 0) * np.array([[1], [-1], [-1], [1]])
    return np.maximum(2 * (seen * np.log(seen / expected)).sum(0), 0)


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down correction of p values. Shape: tests."""
    order, corrected = np.argsort(p), np.empty(len(p))
    corrected[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    return corrected


def _cautions(gaps: Gaps, links: list[Link]) -> list[GapCaution]:
    structural = {link.column.id: link for link in reversed(links) if link.is_structural}
    diagnostic = {link.column.id: link for link in reversed(links) if link.follows_diagnosis}
    first, second, third = [], [], []
    for each in gaps.columns:
        name = each.column.name
        if link := structural.get(each.column.id):
            text = (
                f"It is missing in {fine_percent(link.share)} of the {gaps.row_noun}s where {link.condition.text}, "
                f"and in {fine_percent(link.share_elsewhere)} of the others. "
                "If it has no meaning there, do not fill it."
            )
            first.append(GapCaution(f"{name} may not apply to some patients", text, each, link))
        elif each.share > MOSTLY_EMPTY and not only_tick(each.column):
            text = f"{fine_percent(each.share)} of it is missing, so a result about it would rest mainly on estimates."
            third.append(GapCaution(f"{name} is mostly empty", text, each))
        if (link := diagnostic.get(each.column.id)) and link is not structural.get(each.column.id):
            text = f"{link.text} Compare the diagnoses by multiple imputation, not by single fills."
            second.append(GapCaution(f"The gaps in {name} follow the diagnosis", text, each, link))
    return first + second + third
