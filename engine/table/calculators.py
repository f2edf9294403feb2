"""Clinical calculators, each in fixed units. docs/calculators.md has their sources and populations."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.table.sexes import FEMALE

Numbers = np.ndarray


@dataclass(frozen=True)
class Input:
    key: str  # of the dictionary of findings, in whose unit it is; or "sex", "birth", "date"
    name: str  # as a formula's hint writes it
    least: float = 0.0  # what is possible lies above it
    most: float = np.inf
    floor: float = -np.inf  # anything smaller counts as this, so a bound such as <0.3 will do

    @property
    def is_date(self) -> bool:
        return self.key in ("birth", "date")

    @property
    def is_amount(self) -> bool:
        return self.key != "sex" and not self.is_date


@dataclass(frozen=True)
class Calculator:
    title: str
    column: str  # the name offered for its result
    finding: str  # the result's key in the dictionary of findings, if it has one
    inputs: tuple[Input, ...]
    formula: Callable[..., Numbers]
    decimals: int
    remark: str  # the version, and who gets no result
    youngest: float = 0.0
    age_is_optional: bool = False  # it is the last input, and only tells who is too young
    in_first_unit: bool = False  # clinicians expect the result in the unit of the first input

    def __call__(self, *values: Numbers) -> Numbers:
        """NaN where an input is unknown or impossible, or the patient is outside the population."""
        given = list(zip(self.inputs, values, strict=False))
        is_young = np.any([numbers < self.youngest for each, numbers in given if each is AGE], axis=0)
        needed = given[: len(self.inputs) - self.age_is_optional]
        is_possible = np.all([(numbers > each.least) & (numbers <= each.most) for each, numbers in needed], axis=0)
        with np.errstate(all="ignore"):
            results = self.formula(*(np.maximum(numbers, each.floor) for each, numbers in needed))
        return np.where(is_possible & ~is_young, results, np.nan)


def _age(birth: Numbers, date: Numbers) -> Numbers:
    def as_digits(days: Numbers) -> Numbers:
        """Year, month and day as one number, in which 10,000 is a year."""
        day = np.floor(np.nan_to_num(days)).astype("datetime64[D]")
        month = day.astype("datetime64[M]")
        years, months = np.divmod(month.astype(int), 12)
        return years * 10_000 + months * 100 + (day - month).astype(int)

    years = (as_digits(date) - as_digits(birth)) // 10_000
    return np.where((years >= 0) & (years <= AGE.most), years, np.nan)


def _egfr(creatinine: Numbers, age: Numbers, sex: Numbers) -> Numbers:
    kappa, alpha, factor = (np.where(sex == FEMALE, *pair) for pair in ((0.7, 0.9), (-0.241, -0.302), (1.012, 1)))
    return 142 * (creatinine / kappa) ** np.where(creatinine < kappa, alpha, -1.2) * 0.9938**age * factor


def _clearance(creatinine: Numbers, age: Numbers, sex: Numbers, weight: Numbers) -> Numbers:
    return (140 - age) * weight / (72 * creatinine) * np.where(sex == FEMALE, 0.85, 1)


def _mean_pressure(systolic: Numbers, diastolic: Numbers) -> Numbers:
    return np.where(diastolic <= systolic, (systolic + 2 * diastolic) / 3, np.nan)


def _corrected_calcium(calcium: Numbers, albumin: Numbers) -> Numbers:
    return np.where(albumin.round(6) >= 2.5, calcium + 0.8 * (4 - albumin), np.nan)


def _ldl(total: Numbers, hdl: Numbers, triglycerides: Numbers) -> Numbers:
    ldl = total - hdl - triglycerides / 5
    return np.where((triglycerides <= 400) & (ldl > 0), ldl, np.nan)


def _meld(creatinine: Numbers, bilirubin: Numbers, inr: Numbers) -> Numbers:
    score = 0.957 * np.log(np.minimum(creatinine, 4)) + 0.378 * np.log(bilirubin) + 1.12 * np.log(inr) + 0.643
    return np.minimum(np.floor(10 * score + 0.5), 40)


AGE, SEX = Input("age", "age", most=123), Input("sex", "sex", -np.inf)
_BIRTH, _DATE = Input("birth", "birth", -np.inf), Input("date", "date", -np.inf)
_BODY = _WEIGHT, _ = Input("weight", "weight", most=1100), Input("height", "height", most=275)
_CREATININE = Input("creatinine", "creatinine", most=73.8)
_PRESSURES = Input("systolic_pressure", "systolic", most=375), Input("diastolic_pressure", "diastolic", most=375)
_CALCIUM = Input("calcium", "calcium"), Input("albumin", "albumin", most=15), AGE
_IONS = (
    Input("sodium", "sodium", 50, 250), Input("chloride", "chloride", 50, 200),
    Input("bicarbonate", "bicarbonate", most=66),
)  # fmt: skip
_LIPIDS = Input("cholesterol", "cholesterol"), Input("hdl", "hdl", most=387), Input("triglycerides", "triglycerides")
_FIB4 = AGE, Input("ast", "ast", most=22_000), Input("alt", "alt", most=20_000), Input("platelets", "platelets")
_MELD = (
    Input("creatinine", "creatinine", most=73.8, floor=1), Input("bilirubin", "bilirubin", most=100, floor=1),
    Input("inr", "inr", floor=1), AGE,
)  # fmt: skip

# By the name of the function in formulas.
CALCULATORS = {
    "age": Calculator(
        "Age from dates", "Age", "age", (_BIRTH, _DATE), _age, 0,
        "Completed years. No result for a date before the birth."),
    "bmi": Calculator(
        "Body mass index", "BMI", "bmi", _BODY, lambda weight, height: weight / (height / 100) ** 2, 1,
        "Weight divided by the square of the height. The adult classes do not hold for children."),
    "bsa": Calculator(
        "Body surface area", "Body surface", "body_surface_area", _BODY,
        lambda weight, height: np.sqrt(weight * height / 3600), 2, "Mosteller's formula."),
    "map": Calculator(
        "Mean arterial pressure", "MAP", "mean_arterial_pressure", _PRESSURES, _mean_pressure, 0,
        "A third of the way from diastolic to systolic. No result where the diastolic is the higher."),
    "egfr": Calculator(
        "eGFR (CKD-EPI 2021)", "eGFR", "egfr", (_CREATININE, AGE, SEX), _egfr, 0,
        "From creatinine, without race. No result under 18 years.", 18),
    "crcl": Calculator(
        "Creatinine clearance", "Creatinine clearance", "creatinine_clearance", (_CREATININE, AGE, SEX, _WEIGHT),
        _clearance, 0, "Cockcroft-Gault, with the weight that you choose. No result under 18 years.", 18),
    "corrected_calcium": Calculator(
        "Corrected calcium", "Corrected calcium", "corrected_calcium", _CALCIUM, _corrected_calcium, 2,
        "Payne's correction. No result under 18 years, or with albumin under 25 g/L.", 18, True, True),
    "anion_gap": Calculator(
        "Anion gap", "Anion gap", "anion_gap", _IONS,
        lambda sodium, chloride, bicarbonate: sodium - chloride - bicarbonate, 1,
        "Sodium less chloride and bicarbonate, without potassium."),
    "ldl": Calculator(
        "LDL cholesterol", "LDL", "ldl", _LIPIDS, _ldl, 2,
        "Friedewald's formula. No result with triglycerides above 400 mg/dL (4.5 mmol/L).", in_first_unit=True),
    "fib4": Calculator(
        "FIB-4", "FIB-4", "", _FIB4, lambda age, ast, alt, platelets: age * ast / (platelets * np.sqrt(alt)), 2,
        "The index of liver fibrosis. No result under 35 years, where it is unreliable.", 35),
    "meld": Calculator(
        "MELD", "MELD", "", _MELD, _meld, 0,
        "The original score, without sodium. It heeds a column “Dialysis”. No result under 12 years.", 12, True),
}  # fmt: skip
