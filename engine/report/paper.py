"""For the paper: the methods, the flow of patients, Table 1, saved models and treatments, from what may leave."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

from engine.clinical.disclosure import Choices
from engine.errors import LacunaError
from engine.filling.settings import FillSettings
from engine.progress import SILENT, Progress
from engine.report import table_one
from engine.report.blocks import Block, Picture, Text
from engine.report.citations import Cite, Paragraph, software
from engine.report.description import Description, describe
from engine.report.disclosed_model import DisclosedModel, disclosed_model
from engine.report.imputation import imputation_sentences
from engine.report.model import model_blocks, model_methods
from engine.report.treatments import DisclosedComparison, disclosed_comparison
from engine.study.models.saved import SavedModel, SavedModels
from engine.table import Table
from engine.treatment.comparison import compare
from engine.treatment.settings import likely_settings
from engine.words import listed


@dataclass(frozen=True, eq=False)
class Paper:
    description: Description
    methods: Paragraph
    blocks: list[Block]
    remarks: list[str]  # where it differs from the window, or lacks a model


def paper(
    source: Table, choices: Choices, progress: Progress = SILENT, models: Sequence[SavedModel] | None = None
) -> Paper:
    """`models` stand in for those that the project has saved, and for its comparison of treatments."""
    question = likely_settings(source)
    compares, comparison = models is None and question.in_paper, None
    models = [model for model in (SavedModels.of(source).models if models is None else models) if model.is_stated]
    description = describe(source, choices, progress.part(0, 0.1))
    results, remarks, fitted = list(description.blocks()), list(description.remarks), []
    for done, model in enumerate(models):
        results.append(Text(model.name, "heading"))
        try:
            part = progress.part(0.1, 0.6 if compares else 1).part(done / len(models), (done + 1) / len(models))
            fitted.append(one := disclosed_model(source, model, choices, part))
        except LacunaError as error:
            # Its words may name a column or level, so only the user reads them.
            remarks.append(f"{model.name} is left out. {error}")
            results.append(Text("This model could not be included. Lacuna says why.", "warning"))
        else:
            results += [Text(one.remark, "warning"), *model_blocks(one.result)]
            remarks += [f"{model.name}: {one.remark}"] * bool(one.remark)
    if compares:
        results.append(Text("Comparison of treatments", "heading"))
        try:
            shown = compare(source, question, progress.part(0.6, 0.8))
            comparison = disclosed_comparison(source, shown, choices, progress.part(0.8, 1))
        except LacunaError as error:
            remarks.append(f"The comparison of treatments is left out. {error}")
            results.append(Text("The comparison could not be included. Lacuna says why.", "warning"))
        else:
            results += comparison.blocks()
    methods, ticked = Paragraph(partial(_sentences, description, fitted, comparison)), description.disclosure.ticked
    naming = f"It shows {listed(ticked)} as recorded, which could identify patients." * bool(ticked)
    blocks = [
        Text("Methods and results, for a paper", "title"),
        Text(f"{date.today().isoformat()} · {naming or 'It names no patient.'}", "small"),
        Text("Statistical methods", "section"),
        *methods.blocks(),
        Text("Results", "section"),
        *results,
    ]
    return Paper(description, methods, list(numbered(blocks)), remarks)


def _sentences(
    description: Description, models: list[DisclosedModel], comparison: DisclosedComparison | None, cite: Cite
) -> Iterator[str]:
    yield from description.flow.methods()
    yield from table_one.methods(description.table_one, description.flow.visit_words)
    seed = None
    for one in models:
        sample = one.result.sample
        yield "\n" + f"{one.result.model.name}:" * (len(models) > 1)
        if sample.imputation and sample.draws:
            seed = sample.imputation.seed
            yield from imputation_sentences(sample.imputation, one.shown, cite, counts_blanks=False)
        yield from model_methods(one.result, cite)
    if comparison:
        yield from ("\nComparison of treatments:", *comparison.methods)
        seed = FillSettings.of(comparison.result.sample.table).seed
    yield "\n" * bool(models or comparison) + software(seed)


def numbered(blocks: Sequence[Block]) -> Iterator[Block]:
    """Each caption with the number of the table or figure that follows it. Table 1 has its own."""
    counts = Counter({"Table": 1})
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        if isinstance(block, Text) and block.style == "caption" and not block.text.startswith("Table 1"):
            counts[kind := "Figure" if isinstance(following, Picture) else "Table"] += 1
            block = replace(block, text=f"{kind} {counts[kind]}. {block.text.rstrip('.')}")
        yield block
