"""The sweep's synthetic files."""

import numpy as np

from benchmarks.sweep.features import CASES, FEATURES, VISITS
from engine.files.reading import read_table
from engine.files.writing import write_columns, write_table

GAPS = 0.1
DIAGNOSES = ("Sepsis", "Pneumonia", "Heart failure", "Embolism", "Asthma")
NEW_PATIENTS = 100


def cases(height, width, seed):
    """An identifier, a diagnosis, and findings of six kinds that share causes which depend on the diagnosis."""
    design, rng = np.random.default_rng(width), np.random.default_rng([height, seed])
    labels = rng.choice(len(DIAGNOSES), height, p=(0.4, 0.25, 0.2, 0.1, 0.05))
    causes = 0.8 * design.normal(size=(len(DIAGNOSES), 6))[labels] + rng.normal(size=(height, 6))
    columns = {"Patient": [f"P{row:07}" for row in range(height)], "Diagnosis": _worded(DIAGNOSES, labels + 1)}
    return columns | _findings(causes, width - 2, design, rng)


def _findings(causes, count, design, rng):
    columns, height = {}, len(causes)
    for place in range(count):
        signal = causes @ (design.normal(size=6) * (design.random(6) < 0.5))
        signal += np.abs(causes[:, place % 6]) + 0.7 * rng.normal(size=height)
        signal = (signal - signal.mean()) / signal.std()
        name, cells = _finding(place % 6, signal, rng.random(height) < GAPS)
        columns[f"{name} {place + 1}"] = cells
    return columns


def _finding(kind, signal, gaps):
    name, words, cells = (
        ("Pressure", None, (130 + 15 * signal).round()),
        ("Enzyme", None, np.exp(2 + 0.8 * signal).round(2)),
        ("Sign", ("no", "yes"), signal > 0.4),
        ("Pain", ("none", "mild", "moderate", "severe"), np.digitize(signal, (-0.5, 0.4, 1.3))),
        ("Excess", None, (3 * signal).round(1)),
        ("Site", ("left", "centre", "back", "right"), np.digitize(signal, (-0.8, 0, 0.8))),
    )[kind]
    return name, _worded(words, np.where(gaps, 0, cells + 1)) if words else np.where(gaps, np.nan, cells)


def _worded(words, codes):
    return np.array(["", *words], object)[codes]


def ratings(height, width):
    """A history of `height` opinions, twenty a person, of items with a tenth of `width` attributes."""
    rng, count = np.random.default_rng(height), max(int(4 * height**0.5), 40)
    tastes, traits = rng.normal(size=(height // 20 + 1, 4)), rng.normal(size=(count, 4))
    people, had = np.arange(height) // 20, (count * rng.random(height) ** 2).astype(int)
    names = [f"item {item}" for item in range(count)]
    items = {"item": names}
    for place in range(width // 10 + 2):
        items[f"kind {place + 1}"] = _worded("ABCD", 1 + np.digitize(traits @ rng.normal(size=4), (-1, 0, 1)))
    opinions = np.clip(3 + (tastes[people] * traits[had]).sum(1) / 2 + rng.normal(size=height) / 2, 1, 5).round()
    history = {"person": [f"person_{person}" for person in people], "item": _worded(names, had + 1)}
    return items, history | {"rating": opinions, "time": np.arange(height, dtype=float)}


def visits(height, width):
    """One to seven dated visits a patient, a treatment that the sicker get more often, and follow-up.

    Glucose is in two units. What the twelve named columns leave of `width` is findings as in `cases`.
    """
    design, rng = np.random.default_rng(width), np.random.default_rng(height)
    who = np.repeat(np.arange(height), rng.integers(1, 8, height))[:height]
    count, visit = who[-1] + 1, np.arange(height) - np.searchsorted(who, who)
    own = rng.normal(size=(count, 6))
    causes = own[who] + 0.15 * visit[:, None] * rng.normal(size=(count, 6))[who] + 0.3 * rng.normal(size=(height, 6))
    is_treated = own[:, 0] + rng.logistic(size=count) > 0
    death = rng.exponential(1500 * np.exp(0.4 * is_treated - 0.5 * own[:, 0] - 0.3 * own[:, 1]))
    end = rng.uniform(300, 1800, count)
    days = np.ceil(np.minimum(death, end)) + 70
    dates = np.datetime64("2015-01-01") + (rng.integers(0, 1500, count)[who] + visit * (days[who] // 7).astype(int))
    glucose, in_mg = 5.8 * np.exp(0.15 * causes[:, 2]), (rng.random(count) < 0.3)[who]

    def with_gaps(values):
        return np.where(rng.random(height) < GAPS, np.nan, values)

    columns = {
        "Patient": np.array([f"P{patient:07}" for patient in who], object),
        "Visit date": dates.astype(str).astype(object),
        "Age": np.clip(62 + 11 * own[:, 1], 20, 95).round()[who],
        "Sex": _worded(("female", "male"), rng.integers(1, 3, count)[who]),
        "Stage": 1.0 + np.digitize(own[:, 0] + rng.normal(size=count), (-0.6, 0.8))[who],
        "Symptoms": _worded(("cough", "fever", "cough; fever", "fever; pain", "pain"), rng.integers(1, 6, height)),
        "Weight (kg)": with_gaps((78 * np.exp(0.12 * causes[:, 3])).round(1)),
        "Creatinine (mg/dL)": with_gaps(np.exp(0.25 * causes[:, 0]).round(2)),
        "Glucose": with_gaps(np.where(in_mg, (18 * glucose).round(), glucose.round(1))),
    }
    outcomes = {
        "Treatment": _worded(("drug A", "drug B"), 1 + is_treated[who]),
        "Follow-up (days)": days[who],
        "Died": _worded(("no", "yes"), 1 + (death < end)[who]),
    }
    return columns | _findings(causes, width - 12, design, rng) | outcomes


def _rows(columns, rows):
    return {name: cells[rows] for name, cells in columns.items()}


def _around_visits(height, width):
    """By file: the visits, an export with a tenth more and some corrections, its last rows, and other tests."""
    newer, rng = visits(height + height // 10, width), np.random.default_rng(0)
    table = _rows(newer, slice(height))
    later = _rows(newer, slice(height - height // 50, None))
    newer["Pressure 1"] = newer["Pressure 1"] + (rng.random(len(newer["Patient"])) < 0.01)
    keys = _rows({name: table[name] for name in ("Patient", "Visit date")}, rng.permutation(height)[height // 10 :])
    tests = {f"Test {letter}": rng.lognormal(2, 0.5, len(keys["Patient"])).round(1) for letter in "ABCDE"}
    listed = {name: np.repeat(cells, len(tests)) for name, cells in keys.items()} | {
        "Test": np.tile(np.array(list(tests), object), len(keys["Patient"])),
        "Result": np.column_stack(list(tests.values())).ravel(),
    }
    results = _rows(listed, slice(height))
    return {
        VISITS: table,
        "newer.csv": newer,
        "later.csv": later,
        "laboratory.csv": keys | tests,
        "results.csv": results,
    }


def _around_cases(height, width):
    table, (items, history) = cases(height, width, seed=0), ratings(height, width)
    return {
        CASES: table,
        "two.csv": table | {"Diagnosis": _worded(("Sepsis", "Other"), 1 + (table["Diagnosis"] != "Sepsis"))},
        "new.csv": cases(NEW_PATIENTS, width, seed=1),
        "other.csv": cases(max(height // 10, 200), width, seed=2),
        "items.csv": items,
        "history.csv": history,
    }


def write_files(folder, size, features):
    for table in {FEATURES[name].table for name in features}:
        for name, columns in {CASES: _around_cases, VISITS: _around_visits}[table](*size).items():
            write_columns(columns, folder / name)
    if "xlsx" in features:
        write_table(read_table(folder / CASES), folder / "cases.xlsx")
