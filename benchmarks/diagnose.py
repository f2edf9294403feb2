"""Five-fold check of `lacuna diagnose` beside common classifiers, with all findings and with half of them unknown.

The figure compared is the Brier score (lower is better); accuracy is printed beside it.
"""

import argparse
import json
import tempfile
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.tables import TABLES, Table, geometric_mean, load, peer_figures, read_text, run_product

# (table, rows of past cases, new patients as text) -> one probability column per diagnosis
Classifier = Callable[[Table, np.ndarray, pd.DataFrame], pd.DataFrame]
CONDITIONS = ("all", "half")
MASKED_SHARES = (0, 0.25, 0.5)  # of the findings, in the copies of the past cases that `masked` learns from


def diagnosed(folder: Path, names: list[str]) -> list[Table]:
    return [table for table in load(folder, names) if (table.diagnosis != "").any()]


def logistic(nominal: np.ndarray):
    names = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore"))
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    return make_pipeline(
        make_column_transformer((names, nominal), (numbers, ~nominal), sparse_threshold=0), _penalised_logistic()
    )


def _penalised_logistic():
    return LogisticRegressionCV(Cs=np.logspace(-2, 2, 5), cv=KFold(3, shuffle=True, random_state=0), scoring=_brier)


def imputed(nominal: np.ndarray):
    """Logistic regression, with each unknown finding first estimated from the known ones."""
    coded = make_column_transformer((Indicators(), nominal), (StandardScaler(), ~nominal))
    return make_pipeline(coded, IterativeImputer(max_iter=3, random_state=0), _penalised_logistic())


class Indicators(TransformerMixin, BaseEstimator):
    """A column for each level but the first. Unlike OneHotEncoder's, they are all unknown where the finding is."""

    def fit(self, values: np.ndarray, _=None):
        self.levels_ = [np.unique(column[~np.isnan(column)])[1:] for column in values.T]
        return self

    def transform(self, values: np.ndarray) -> np.ndarray:
        pairs = zip(values.T[:, :, None], self.levels_, strict=True)
        return np.hstack([np.where(np.isnan(column), np.nan, column == levels) for column, levels in pairs])


def catboost(_: np.ndarray):
    from catboost import CatBoostClassifier

    return CatBoostClassifier(iterations=400, thread_count=1, silent=True, allow_writing_files=False)


def masked(nominal: np.ndarray):
    """The mean of CatBoost and a forest. `with_peer` trains it for unknown findings."""
    forest = RandomForestClassifier(200, min_samples_leaf=3, random_state=0)
    return VotingClassifier([("catboost", catboost(nominal)), ("forest", forest)], voting="soft")


def _brier(model, values: np.ndarray, labels: np.ndarray) -> float:
    return -float(((model.predict_proba(values) - (labels[:, None] == model.classes_)) ** 2).sum(1).mean())


PEERS = {
    "logistic": logistic,
    "imputed": imputed,
    "catboost": catboost,
    "masked": masked,
    "forest": lambda nominal: RandomForestClassifier(300, random_state=0),
    "boosting": lambda nominal: HistGradientBoostingClassifier(
        learning_rate=0.05, categorical_features=nominal, random_state=0
    ),
}


def with_peer(peer: str, table: Table, past: np.ndarray, patients: pd.DataFrame) -> pd.DataFrame:
    values, labels = table.encode(table.text.iloc[past]), table.diagnosis.iloc[past].to_numpy(str)
    if peer == "masked":
        shares = np.repeat(MASKED_SHARES, len(past))[:, None]
        values, labels = np.tile(values, (len(MASKED_SHARES), 1)), np.tile(labels, len(MASKED_SHARES))
        values[np.random.default_rng(0).random(values.shape) < shares] = np.nan
    model = PEERS[peer](np.array(table.scales) == "nominal").fit(values, labels)
    return pd.DataFrame(model.predict_proba(table.encode(patients)), columns=model.classes_)


def with_product(table: Table, past: np.ndarray, patients: pd.DataFrame) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as scratch:
        cases, new, result, columns = (Path(scratch, n) for n in ("cases.csv", "new.csv", "out.csv", "columns.json"))
        table.text.assign(dx=table.diagnosis).iloc[past].to_csv(cases, index=False)
        patients.to_csv(new, index=False)
        columns.write_text(json.dumps(table.declarations | {"dx": {"scale": "nominal"}}))
        run_product("diagnose", cases, "--diagnosis", "dx", "--patients", new, "--columns", columns, "-o", result)
        return read_text(result).filter(regex="^p:").rename(columns=lambda name: name[2:]).astype(float)


def cross_validate(table: Table, classify: Classifier) -> dict[str, list[float]]:
    """[Brier score, accuracy] for each condition."""
    rng = np.random.default_rng(zlib.crc32(table.name.encode()))
    half = table.text.mask(rng.random(table.text.shape) < 0.5, "")
    labelled = np.flatnonzero(table.diagnosis != "")
    truth = pd.get_dummies(table.diagnosis.iloc[labelled]).astype(float)
    chances = {"all": np.zeros(truth.shape), "half": np.zeros(truth.shape)}
    for past, new in KFold(5, shuffle=True, random_state=0).split(labelled):
        patients = pd.concat([table.text.iloc[labelled[new]], half.iloc[labelled[new]]])
        answer = classify(table, labelled[past], patients).reindex(columns=truth.columns, fill_value=0)
        chances["all"][new], chances["half"][new] = np.split(answer.to_numpy(), 2)
    right = truth.to_numpy()
    return {
        condition: [round(((p - right) ** 2).sum(1).mean(), 4), round((p.argmax(1) == right.argmax(1)).mean(), 4)]
        for condition, p in chances.items()
    }


def peer_scores(folder: Path, table: Table, peers: list[str]) -> dict[str, dict[str, list[float]]]:
    """By condition and peer."""
    scores = cache(lambda peer: cross_validate(table, partial(with_peer, peer)))
    return {
        condition: peer_figures(folder, "diagnose", table, condition, peers, lambda peer, c=condition: scores(peer)[c])
        for condition in CONDITIONS
    }


def compare(folder: Path, tables: list[Table], peers: list[str]) -> None:
    rows = {}
    for table in tables:
        theirs = peer_scores(folder, table, peers)
        for condition, (brier, accuracy) in cross_validate(table, with_product).items():
            rivals = theirs[condition]
            rows[condition, table.name] = {
                "lacuna": brier,
                **{peer: figures[0] for peer, figures in rivals.items()},
                "accuracy": accuracy,
                "best_peer_accuracy": max(figures[1] for figures in rivals.values()),
            }
    results = pd.DataFrame(rows).T.sort_index()
    print(results.to_string())
    summary = {}
    for condition, part in results.groupby(level=0):
        part = part + 0.01  # keeps a nearly perfect table from ruling the ratio
        rivals = {peer: part[peer] for peer in peers} | {"best_peer_of_each_table": part[peers].min(axis=1)}
        for name, rival in rivals.items():
            summary[f"{condition}_vs_{name}"] = round(geometric_mean((part.lacuna / rival).dropna()), 3)
    print(json.dumps(summary))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="tables to run (default: all)")
    parser.add_argument("--tables", type=Path, default=TABLES)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--peers-only", action="store_true", help="only keep the peers' scores for later runs")
    args = parser.parse_args()
    tables = diagnosed(args.tables, args.names)
    if not args.peers_only:
        return compare(args.tables, tables, args.peers)
    for table in tables:
        peer_scores(args.tables, table, args.peers)


if __name__ == "__main__":
    main()
