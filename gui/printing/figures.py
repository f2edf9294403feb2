"""A document's plots as pictures. They are widgets, so this runs on the window's thread."""

from collections.abc import Iterator, Sequence
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QImage

from engine.report.blocks import Block, Curves, Figure, FlowChart, ModelFigure, Picture, TreatmentFigure
from engine.report.sections import MOST_RANKED
from gui.plots import Plot, drawn_unseen
from gui.plots.compactness import bars, distribution, patient_map
from gui.plots.curves import drawing_curves
from gui.plots.flow import flow_image
from gui.plots.model import draw_curves, draw_differences, draw_forest, draw_tipping
from gui.printing.layout import WIDTH
from gui.theme import LIGHT

SHARPNESS = 3
MAP_HEIGHT = 380
MOST_PAIRS, MOST_CHANGES = 4, 6


def pictures_of(blocks: Sequence[Block]) -> dict[Picture, QImage]:
    return dict(drawing_pictures(blocks))


def drawing_pictures(blocks: Sequence[Block]) -> Iterator[tuple[Picture, QImage]]:
    """Each picture after each of its plots, for a caller that must stay alive between them."""
    for figure in (block for block in blocks if isinstance(block, Picture)):
        if isinstance(figure, FlowChart):
            yield figure, flow_image(figure, WIDTH, SHARPNESS)
        elif isinstance(figure, Curves):
            yield from ((figure, image) for image in drawing_curves(figure))
        else:
            with drawn_unseen(QSize(WIDTH, MAP_HEIGHT), partial(_draw, figure=figure), LIGHT) as plot:
                image = plot.image(SHARPNESS)
            yield figure, image


def _draw(plot: Plot, figure: Figure | ModelFigure | TreatmentFigure) -> None:
    if isinstance(figure, Figure):
        _draw_compactness(plot, figure)
    elif isinstance(figure, TreatmentFigure):
        draw_differences(plot, figure.result)
    elif figure.sensitivity:
        draw_tipping(plot, figure.result, figure.sensitivity)
    else:
        (draw_forest if figure.chart == "forest" else draw_curves)(plot, figure.result)


def _draw_compactness(plot: Plot, figure: Figure) -> None:
    analysis = figure.analysis
    ranking = analysis.ranking
    match figure.chart:
        case "ranking":
            bars.draw_ranking(plot, ranking.findings[:MOST_RANKED], ranking.cases)
        case "profile" if figure.profile:
            distribution.draw_profile(plot, figure.profile)
        case "latent":
            bars.draw_latent(plot, analysis.latent.gains_first(MOST_PAIRS))
        case "selection":
            bars.draw_selection(plot, analysis.selection, ranking.cases)
        case "map":
            patient_map.draw_map(plot, analysis.structure)
        case "changes":
            bars.draw_changes(plot, analysis.changes[:MOST_CHANGES])
