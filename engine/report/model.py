"""A model for the paper: its tables and figures, and the methods that it took."""

from engine.modelling.analysis import Family
from engine.report.blocks import Block, ModelFigure, TableBlock, Text
from engine.report.citations import Cite
from engine.study.models import wording
from engine.study.models.cautions import Trouble
from engine.study.models.result import ModelResult
from engine.study.models.sensitivity import sensitivity
from engine.study.models.stating import term_title
from engine.words import listed

_RUBIN = "Rubin DB. Multiple Imputation for Nonresponse in Surveys. New York: Wiley; 1987."
_BARNARD = "Barnard J, Rubin DB. Small-sample degrees of freedom with multiple imputation. Biometrika 1999;86:948–55."
_FIRTH = "Firth D. Bias reduction of maximum likelihood estimates. Biometrika 1993;80:27–38."
_SCHOENFELD = (
    "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted residuals. "
    "Biometrika 1994;81:515–26."
)


def model_blocks(result: ModelResult) -> list[Block]:
    """With the sensitivity analysis, if the user asked one of this model."""
    outcome, measure = (
        wording.outcome_words(result.sample.table, result.model.analysis),
        wording.MEASURES[result.family],
    )
    blocks: list[Block] = [Text(" ".join(wording.sample_sentences(result.sample))), Text(result.refusal, "warning")]
    if curves := result.curves:
        kind = "Cumulative incidence of" if curves.is_incidence else "Kaplan–Meier estimate of time to"
        caption = f"{kind} {outcome}{f', by “{curves.by}”' * bool(curves.by)}, with 95% confidence bands."
        blocks += [Text(" ".join(wording.curve_sentences(result))), Text(caption, "caption")]
        blocks.append(ModelFigure("curves", result))
    if result.has_estimates:
        title = f"{measure.capitalize()}s for {outcome}"
        note = "CI, confidence interval." + " Adjusted: for all terms in the table, as is p." * result.is_adjusted
        blocks += [Text(" ".join(wording.sentences(result))), Text(f"{title}.", "caption")]
        blocks += [TableBlock(wording.estimate_rows(result)), Text(note, "small")]
        blocks += [Text(wording.caution_text(result, caution), "warning") for caution in result.cautions]
        blocks += [Text(f"{title}, with 95% confidence intervals.", "caption"), ModelFigure("forest", result)]
    if _has_sensitivity(result) and (found := sensitivity(result)):
        caption = f"The {measure} as {wording.shift_words(found)} are shifted."
        blocks += [Text(wording.tipping_sentence(result, found)), Text(caption, "caption")]
        blocks.append(ModelFigure("tipping", result, found))
    return blocks


def model_methods(result: ModelResult, cite: Cite) -> list[str]:
    """How the draws were made is told by `imputation_sentences` of `result.sample.imputation`."""
    sample, analysis, said = result.sample, result.model.analysis, []
    outcome = wording.outcome_words(sample.table, analysis)
    if curves := result.curves:
        method = "Aalen–Johansen cumulative incidence" if curves.is_incidence else "Kaplan–Meier curves"
        groups = f", in {'thirds' if curves.is_in_thirds else 'groups'} of recorded “{curves.by}”" * bool(curves.by)
        test = f", and {'cause-specific ' * curves.is_incidence}hazards were compared by the log-rank test"
        said.append(f"Time to {outcome} was described by {method}{groups}{test * bool(curves.test)}.")
        if curves.is_incidence and analysis.follow_up:
            censored = ", and was censored in the Cox model" * result.has_estimates
            said.append(f"The ending {' or '.join(analysis.follow_up.competing)} was a competing event{censored}.")
    if not result.has_estimates:
        return said + wording.sample_sentences(sample)[:2] * sample.has_landmark
    fitted = {c.term for c, kept in zip(sample.coder.coefficients, result.adjusted.is_estimated, strict=True) if kept}
    terms = [term_title(sample.table, term) for term in analysis.terms if term in fitted]
    ties = ", with Efron's method for ties" * (result.family == Family.COX)
    said.append(f"We fitted a {wording.family_words(sample)} of {outcome} on {listed(terms, len(terms))}{ties}.")
    parts = {
        f"Each patient contributed the values of {sample.visit}.": sample.visit,
        "The likelihood was conditional on the matched sets (exact method).": sample.sets is not None,
        wording.LANDMARK: sample.has_landmark,
        "Standard errors were clustered by patient (sandwich estimator).": sample.is_clustered,
        "Crude estimates come from a model for each variable, in the same patients.": result.is_adjusted,
        "Coefficients that were constant or collinear were left out.": not result.adjusted.is_estimated.all(),
    }
    said += [text for text, applies in parts.items() if applies]
    if any(estimates.is_penalised for estimates in (result.adjusted, result.crude, result.complete)):
        said.append(f"Fits with separation used Firth's penalised likelihood {cite(_FIRTH)}, with Wald intervals.")
    if result.hazards:
        fails = any(caution.trouble == Trouble.NOT_PROPORTIONAL for caution in result.cautions)
        verdict = f"global {wording.p_words(result.hazards.p)}" + "; they did not hold for every term" * fails
        said.append(f"Proportional hazards were tested on Schoenfeld residuals {cite(_SCHOENFELD)} ({verdict}).")
    if sample.draws:
        said.append(
            f"Estimates from {sample.draws} imputed data sets were pooled by Rubin's rules {cite(_RUBIN)}, with "
            f"Barnard and Rubin's degrees of freedom {cite(_BARNARD)}."
        )
    tipping = "Departures from missing at random were explored by shifting imputed values (tipping-point analysis)."
    return said + [tipping] * _has_sensitivity(result)


def _has_sensitivity(result: ModelResult) -> bool:
    return result.model.shift.column is not None and bool(result.sample.drawn) and result.has_estimates
