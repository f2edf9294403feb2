"""Formulas with calculators in them. Each input's unit is settled once, and written into the formula as a factor."""

import ast
import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from engine.clinical.design.outcomes import few_levels
from engine.clinical.findings.ages import is_age_at_entry, misfits_children, months_among_years
from engine.clinical.findings.dictionary import finding_named, findings, unit_named
from engine.clinical.findings.inputs import find_input, sex_codes, tells_sex, to_own_unit, told_unit
from engine.errors import LacunaError
from engine.table import Column, Table
from engine.table.calculators import CALCULATORS, Calculator, Input
from engine.table.edits import change_spec
from engine.table.formula import add_computed_column, numbers_of, preview, set_formula, with_exact_names
from engine.table.formula_syntax import CURRENT_AGE, VISITS, parse, quoted, with_calls_rewritten
from engine.table.names import phrases, words_in
from engine.table.sexes import coding
from engine.table.yes_no import YES
from engine.words import listed

_SAMPLE = 2000
_DIALYSIS = phrases("^(?:on |current )?(?:(?:ha?emo)?dialysis|c?rrt|renal replacement therapy)$")
_STATE_IT = 'State its unit in Column settings, or as "unit" in --columns.'
_SAME = 0.02  # factors as people round them, such as 88 for 88.4


def add_calculated_column(table: Table, name: str, formula: str, before: int | None = None) -> Table:
    grown = add_computed_column(table, name, "0", before)
    return set_calculation(grown, grown.named(name).id, formula)


def set_calculation(table: Table, column_id: int, formula: str) -> Table:
    """As `set_formula`, minding the units and the coding of sex. A calculator's result gets its unit."""
    table, formula = _minded(table, formula)
    former = table.column(column_id).spec.formula
    table = set_formula(table, column_id, formula)
    unit = _result_unit(parse(formula).tree)
    return change_spec(table, column_id, unit=unit) if unit or (former and parse(former).calculators) else table


def preview_calculation(table: Table, formula: str, rows: np.ndarray) -> tuple[str, list[str]]:
    """The formula as it would be kept, and what these rows would hold."""
    table, formula = _minded(table, formula)
    return formula, preview(table, formula, rows)


def formula_for(key: str, arguments: Sequence[str]) -> str:
    """The calculator on these arguments, rounded as its result is usually given."""
    call = f"{key}({', '.join(arguments)})"
    return call if key in ("age", "meld") else f"round({call}, {CALCULATORS[key].decimals})"


def age_argument(table: Table) -> str:
    """The table's ages, as a formula reads them; empty if it has none."""
    if (age := find_input(table, "age")) is not None:
        return quoted(age.name)
    birth, date = find_input(table, "birth"), find_input(table, "date")
    return f"age({quoted(birth.name)}, {quoted(date.name)})" if birth and date else ""


def following_units(before: Table, after: Table) -> Table:
    """`after`, in which calculators read anew each column whose stated unit was corrected."""
    computed = [column for column in after.columns if column.spec.formula and parse(column.spec.formula).calculators]
    corrected = {
        new.name
        for new in (after.columns if computed else ())
        if (old := before.find(new.id))
        and new.spec.unit not in ("", old.spec.unit)
        and (old.spec.conversions, old.spec.formula) == (new.spec.conversions, new.spec.formula)
    }

    def anew(each: Input, text: str) -> str:
        tree = parse(text).tree
        if isinstance(tree, ast.Call) and ast.unparse(tree.func) in ("if", CURRENT_AGE):
            return with_calls_rewritten(text, ["if", CURRENT_AGE], partial(inside, each))
        scaled = _scaled(tree)
        return _in_own_unit(after, each, scaled[0]) if scaled and scaled[1] in corrected else text

    def inside(each: Input, function: str, parts: list[str]) -> str:
        conditions = parts[: function == "if"]
        return f"{function}({', '.join([*conditions, *(anew(each, part) for part in parts[len(conditions) :])])})"

    def reread(key: str, arguments: list[str]) -> str:
        pairs = zip(CALCULATORS[key].inputs, arguments, strict=False)
        return f"{key}({', '.join(anew(each, text) if each.is_amount else text for each, text in pairs)})"

    for column in computed:
        if corrected & set(parse(column.spec.formula).names):
            after = change_spec(
                after, column.id, formula=with_calls_rewritten(column.spec.formula, CALCULATORS, reread)
            )
    return after


def judged_units(table: Table) -> Iterator[tuple[Column, str, list[str]]]:
    """Each column that a calculator reads in a unit which only its values show, with that unit and the others."""
    calls = (node for c in table.columns if c.spec.formula for node in ast.walk(parse(c.spec.formula).tree))
    read = {
        scaled[1]: findings()[each.key]
        for call in calls
        if isinstance(call, ast.Call) and (calculator := CALCULATORS.get(ast.unparse(call.func)))
        for each, argument in zip(calculator.inputs, call.args, strict=False)
        for value in _branches(argument)
        if each.is_amount and each.key != "age" and (scaled := _scaled(value))
    }
    for name, finding in read.items():
        column = table.named(name)
        if not (column.spec.unit or unit_named(name)) and (unit := told_unit(column, finding)):
            others = [other for other, change in finding.units.items() if change != finding.units[unit]]
            yield from [(column, unit, others)] if others else []


def _branches(node: ast.expr) -> list[ast.expr]:
    return node.args[1:] if isinstance(node, ast.Call) and ast.unparse(node.func) == "if" else [node]


def _minded(table: Table, formula: str) -> tuple[Table, str]:
    formula = with_exact_names(table, formula)

    def mind(key: str, arguments: list[str]) -> str:
        nonlocal table
        calculator, given = CALCULATORS[key], list(arguments)
        if len(arguments) < len(calculator.inputs) and (age := age_argument(table)):
            arguments.append(age)
        for place, (each, text) in enumerate(zip(calculator.inputs, arguments, strict=False)):
            if each.key == "sex":
                table = _with_sexes_told(table, text)
            elif each.is_amount:
                _check_place(calculator, each, text)
                arguments[place] = _in_own_unit(table, each, text)
                if each.key == "age":
                    arguments[place] = _current_age(table, arguments[place])
        if key == "meld":
            arguments[0] = _with_dialysis(table, arguments[0], formula)
        call = f"{key}({', '.join(arguments)})"
        if calculator.in_first_unit and given[0] != arguments[0] and (scaled := _scaled(parse(arguments[0]).tree)):
            return f"({_times(call, 1 / scaled[2])})"
        return call

    return table, with_calls_rewritten(formula, CALCULATORS, mind)


def _current_age(table: Table, text: str) -> str:
    """An age at entry is advanced at later visits. One that the user reckons, or takes from a visit, is left alone."""
    if not (scaled := _scaled(parse(text).tree)) or parse(text).visits:
        return text
    if months_among_years(table, column := table.named(scaled[1])) is not None:
        raise LacunaError(f"“{column.name}” seems to hold ages in months. Answer the question about it first.")
    return f"{CURRENT_AGE}({text})" if is_age_at_entry(table, column) else text


def _with_dialysis(table: Table, creatinine: str, formula: str) -> str:
    """Dialysis lowers the creatinine, so MELD counts it as 4 mg/dL. A formula that reads the column is left alone."""
    for column in table.findings:
        levels = few_levels(column, 2) if _DIALYSIS.search(words_in(column.name)) else []
        yes = [level for level in levels if level.casefold() in YES]
        if len(yes) == 1 and column.name not in parse(formula).names:
            level = yes[0] if column.is_number else f'"{yes[0]}"'
            return f"if({quoted(column.name)} = {level}, 4, {creatinine})"
    return creatinine


def _check_place(calculator: Calculator, each: Input, text: str) -> None:
    """Inputs in the wrong order would give a plausible number."""
    named = (scaled := _scaled(parse(text).tree)) and finding_named(scaled[1])
    if scaled and named and named.key != each.key and named.key in (other.key for other in calculator.inputs):
        order = listed([other.name for other in calculator.inputs])
        raise LacunaError(f"“{scaled[1]}” stands where the {each.name} belongs. The order is {order}.")


def _with_sexes_told(table: Table, text: str) -> Table:
    if not (scaled := _scaled(parse(text).tree)):
        return table
    column = table.named(scaled[1])
    if not tells_sex(column) and (codes := sex_codes(column)):
        raise LacunaError(
            f"“{column.name}” holds {listed(sorted(codes), 4)}, and which is female cannot be told. Say so in "
            f'Column settings, or in --columns as {{"{column.name}": {{"female": …}}}}.'
        )
    return change_spec(table, column.id, sexes=coding(column))


def _in_own_unit(table: Table, each: Input, text: str) -> str:
    """An argument in the calculator's unit. A column is converted; what is reckoned must be in that unit already."""
    finding, tree = findings()[each.key], parse(text).tree

    def each_result(_: str, parts: list[str]) -> str:
        return f"if({parts[0]}, {', '.join(_in_own_unit(table, each, part) for part in parts[1:])})"

    if isinstance(tree, ast.Call) and ast.unparse(tree.func) == "if":
        return with_calls_rewritten(text, ["if"], each_result)
    if scaled := _scaled(tree):
        core, column, factor = scaled[0], table.named(scaled[1]), scaled[2]
        change = to_own_unit(column, finding) if column.is_number else None
        is_stated = bool(column.spec.unit or unit_named(column.name))
        if factor == 1:
            if change and not is_stated and misfits_children(table, column, each.key, change):
                raise LacunaError(f"“{column.name}” does not fit children in {told_unit(column, finding)}. {_STATE_IT}")
            if change is None:
                raise LacunaError(_why_untold(column, each))
            return _times(core, change.factor)
        factors = [change.factor] if change and is_stated else [1 / one.factor for one in finding.units.values()]
        if any(math.isclose(factor, other, rel_tol=_SAME) for other in factors):
            return text
    if parse(text).names and each.key != "age" and len(finding.units) > 1:
        values = numbers_of(table, text, np.arange(0, len(table), len(table) // _SAMPLE + 1))
        unit = finding.evident_unit(values)
        if unit is None or not finding.units[unit].changes_nothing:
            raise LacunaError(
                f"“{text}” must be in {finding.unit}, and does not look so. Give it a column of its own with a unit."
            )
    return text


def _why_untold(column: Column, each: Input) -> str:
    finding = findings()[each.key]
    units = listed(list(finding.units), joiner="or")
    if not column.is_number:
        return f"“{column.name}” does not hold numbers, so it cannot be the {each.name}."
    if column.spec.withheld:
        return f"“{column.name}” seems to hold more than one unit. Convert it first."
    if unit := told_unit(column, finding):
        return f"“{column.name}” is in {unit}, but the {each.name} is measured in {units}."
    return f"The unit of “{column.name}” cannot be told ({units}). {_STATE_IT}"


def _scaled(node: ast.expr) -> tuple[str, str, float] | None:
    """Of a column or one of its visits, times or by numbers: its text without them, its name and their product."""
    match node:
        case ast.Name(name):
            return quoted(name), name, 1.0
        case ast.Call(ast.Name(function), [ast.Name(name)]) if function in VISITS:
            return f"{function}({quoted(name)})", name, 1.0
        case ast.BinOp(left, ast.Mult() | ast.Div() as op, ast.Constant(float(number))) if number:
            inner = _scaled(left)
            return inner and (inner[0], inner[1], inner[2] * (number if isinstance(op, ast.Mult) else 1 / number))
    return None


def _times(text: str, factor: float) -> str:
    if math.isclose(factor, 1):
        return text
    times, by = (np.format_float_positional(n, 7, fractional=False, trim="-") for n in (factor, 1 / factor))
    return f"{text} * {times}" if (len(times), -factor) < (len(by), -1 / factor) else f"{text} / {by}"


def _result_unit(node: ast.expr, factor: float = 1.0) -> str:
    match node:
        case ast.Call(ast.Name("round"), [inner, *_]):
            return _result_unit(inner, factor)
        case ast.BinOp(left, ast.Mult() | ast.Div() as op, ast.Constant(float(number))) if number:
            return _result_unit(left, factor * (number if isinstance(op, ast.Mult) else 1 / number))
        case ast.Call(ast.Name(key), _) if key in CALCULATORS and CALCULATORS[key].finding:
            units = findings()[CALCULATORS[key].finding].units
            return next((unit for unit, one in units.items() if math.isclose(one.factor, factor, rel_tol=1e-3)), "")
    return ""
