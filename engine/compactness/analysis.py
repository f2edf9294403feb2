"""The whole analysis in one call. The panel runs the same steps one by one, to show each as it arrives."""

from dataclasses import dataclass

from engine.clinical.design.outcomes import signs
from engine.clinical.diagnoses import find_giveaways
from engine.compactness.cases import read_cases
from engine.compactness.comparison import FillEffect, compare
from engine.compactness.latent import LatentSearch, search
from engine.compactness.ranking import Ranking, Verdict, rank
from engine.compactness.selection import InformativeSet, select
from engine.compactness.structure import Structure, describe
from engine.errors import LacunaError
from engine.progress import SILENT, Progress
from engine.table import Table

SEARCHED = "A score marked ≈ is the best that a search found: there were too many cuts to try them all."


@dataclass(frozen=True)
class Analysis:
    ranking: Ranking
    latent: LatentSearch
    selection: InformativeSet
    structure: Structure
    changes: tuple[FillEffect, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        searched = (SEARCHED,) * (not all(one.split.exact for one in self.ranking.findings))
        return self.ranking.notes + searched + self.latent.notes + self.selection.notes + self.structure.notes


def rank_table(table: Table, progress: Progress = SILENT) -> Ranking:
    cases, notes = read_cases(table, progress)
    findings = rank(cases, progress)
    if all(one.verdict == Verdict.UNUSABLE for one in findings):
        raise LacunaError("No finding has differing values in two diagnoses; enter findings for more of the patients.")
    if any(finding.computed for finding in cases.variables):
        notes += ("A computed column that was picked from many for its score beats its chance level too easily.",)
    giveaways = tuple(signs(table).index(one.column) for one in find_giveaways(table, progress))
    return Ranking(cases, findings, giveaways, notes)


def analyse(table: Table, progress: Progress = SILENT, published: bool = False) -> Analysis:
    """With the smallest set of findings, or the `published` informative set."""
    ranking = rank_table(table, progress.part(0, 0.1))
    latent = search(ranking.cases, progress.part(0.1, 0.3))
    selection = select(ranking.cases, progress.part(0.3, 0.75), ranking.giveaways, published)
    structure = describe(ranking.cases, progress.part(0.75, 0.95))
    return Analysis(ranking, latent, selection, structure, compare(table, ranking, progress.part(0.95, 1)))
