"""What a user would pick instead. Each takes coded values with NaN gaps and returns them filled."""

import io
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd


def typical(values: np.ndarray, scales: list[str]) -> np.ndarray:
    """Mean, median level or commonest name."""
    filled = values.copy()
    for column, scale in zip(filled.T, scales, strict=True):
        gaps = np.isnan(column)
        known = column[~gaps]
        if scale == "nominal":
            column[gaps] = np.bincount(known.astype(int)).argmax()
        else:
            column[gaps] = np.round(np.median(known)) if scale == "ordinal" else known.mean()
    return filled


def _on_indicators(imputer, values: np.ndarray, scales: list[str]) -> np.ndarray:
    """Run a numbers-only imputer on standardised numbers and indicators of all levels but the first."""
    centre, spread = np.nanmean(values, 0), np.nanstd(values, 0) + 1e-12
    blocks = []
    for j, scale in enumerate(scales):
        column = values[:, [j]]
        if scale == "nominal":
            levels = np.arange(1, max(np.nanmax(column), 1) + 1)
            blocks.append(np.where(np.isnan(column), np.nan, column == levels))
        else:
            blocks.append((column - centre[j]) / spread[j])
    edges = np.cumsum([block.shape[1] for block in blocks])[:-1]
    filled = values.copy()
    for j, block in enumerate(np.hsplit(imputer.fit_transform(np.hstack(blocks)), edges)):
        if scales[j] == "nominal":
            filled[:, j] = np.column_stack([1 - block.sum(1), block]).argmax(1)
        else:
            filled[:, j] = block[:, 0] * spread[j] + centre[j]
    return filled


def knn(values: np.ndarray, scales: list[str]) -> np.ndarray:
    from sklearn.impute import KNNImputer

    return _on_indicators(KNNImputer(n_neighbors=10, weights="distance"), values, scales)


def iterative(values: np.ndarray, scales: list[str]) -> np.ndarray:
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    return _on_indicators(IterativeImputer(random_state=0), values, scales)


def missforest_r(values: np.ndarray, scales: list[str]) -> np.ndarray:
    """R's missForest with its defaults, run by $RSCRIPT. Names are factors, and grades are numbers."""
    command = [os.environ.get("RSCRIPT", "Rscript"), Path(__file__).with_name("fill_missforest.R"), *scales]
    given = pd.DataFrame(values).to_csv(index=False, na_rep="NA")
    answer = subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout
    return pd.read_csv(io.StringIO(answer)).to_numpy(float)


def miceforest(values: np.ndarray, scales: list[str]) -> np.ndarray:
    """Point predictions (no mean matching), which is its most accurate setting; three sweeps."""
    from miceforest import ImputationKernel

    frame = pd.DataFrame(
        {f"c{j}": pd.Categorical(values[:, j]) if s == "nominal" else values[:, j] for j, s in enumerate(scales)}
    )
    kernel = ImputationKernel(frame, num_datasets=1, mean_match_candidates=0, random_state=0)
    kernel.mice(3)
    return kernel.complete_data(0).astype(float).to_numpy()


def hyperimpute(values: np.ndarray, scales: list[str]) -> np.ndarray:
    """Needs an environment of its own: hyperimpute 0.1.17, numpy<2, scikit-learn<1.6, xgboost<2."""
    from hyperimpute.plugins.imputers import Imputers

    filled = Imputers().get("hyperimpute", random_state=0).fit_transform(pd.DataFrame(values.copy())).to_numpy(float)
    return np.where(np.array(scales) == "nominal", np.round(filled), filled)


PEERS = {peer.__name__: peer for peer in (knn, iterative, missforest_r, miceforest, hyperimpute)}
