"""This module trains models on all labelled genes, and applies and explains them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import InputError, examples
from .boosting import probability
from .features import Features
from .genes import Genes
from .silence import silent_against_specific
from .validation import Cohort, Cohorts, Training, train

# A stump adds `high` to the log-odds if its feature's value is above `above`, and otherwise `low`.
STUMP_COLUMNS = {"mark": str, "position": str, "above": float, "low": float, "high": float}
_ROWS_AT_ONCE = 1000
_RANGE_MARGIN = 2  # the factor by which a gene's signal may lie beyond the training genes'


@dataclass(frozen=True)
class Model:
    """Holds the stumps of one promoter class, and what tells which genes they are fit to judge."""

    stumps: pd.DataFrame  # with `STUMP_COLUMNS`
    silence: pd.DataFrame  # the stumps that tell silent genes from specific ones; there may be none
    signal_range: tuple[float, float] | None  # unknown in a file of format 1


@dataclass(frozen=True)
class Models:
    """Holds a model for each promoter class, all on one kind of features."""

    kind: str
    by_class: dict[str, Model]

    @property
    def marks(self) -> list[str]:
        """List the marks that any stump asks about."""
        models = self.by_class.values()
        return sorted({mark for own in models for mark in (*own.stumps.mark, *own.silence.mark)})

    def with_rows(self, genes: Genes) -> Iterator[tuple[Model, np.ndarray]]:
        """Yield each model, and the rows of the genes that it scores."""
        if self.by_class and "all" not in self.by_class and genes.classes == ["all"]:
            raise InputError(
                "The model tells CpG promoters from others, so it needs 'cpg_islands'."
            )
        for promoter_class, model in self.by_class.items():
            if promoter_class == "all":
                yield model, np.arange(len(genes.table))
            else:
                yield model, np.flatnonzero(genes.table["promoter_class"] == promoter_class)

    def score(self, genes: Genes, features: Features) -> np.ndarray:
        """Return each gene's probability of being specific, or NaN if its class has no model."""
        scores = np.full(len(genes.table), np.nan)
        for model, rows in self.with_rows(genes):
            scores[rows] = probability(log_odds(model.stumps, features, rows))
        return scores


def log_odds(stumps: pd.DataFrame, features: Features, rows: np.ndarray) -> np.ndarray:
    return _steps(stumps, features, rows)[1].sum(axis=1)


def _steps(
    stumps: pd.DataFrame, features: Features, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the value that each stump looks at, and what it adds to the log-odds.

    Both are gene × stump, for the genes in these rows.
    """
    known = pd.MultiIndex.from_arrays([features.marks, features.positions])
    columns = known.get_indexer(pd.MultiIndex.from_frame(stumps[["mark", "position"]]))
    if (columns < 0).any():
        raise InputError(
            f"The model needs {examples(stumps['mark'][columns < 0].unique())}, which"
            " these data lack."
        )
    values = features.values[np.ix_(rows, columns)]
    is_high = values > stumps["above"].to_numpy(np.float32)
    return values, np.where(is_high, stumps["high"], stumps["low"])


def signal(stumps: pd.DataFrame, features: Features, rows: np.ndarray) -> np.ndarray:
    """Return each gene's mean signal over all positions of the marks that these stumps use."""
    is_used = np.isin(features.marks, stumps["mark"].unique())
    weights = (is_used / max(is_used.sum(), 1)).astype(np.float32)
    parts = np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
    return np.concatenate([np.abs(features.values[part]) @ weights for part in parts])


def train_models(features: Features, kind: str, cohorts: Cohorts, training: Training) -> Models:
    """Train a model for each promoter class, on all of its labelled genes."""
    return Models(kind, {each.name: _train(features, each, training) for each in cohorts.usable})


def _train(features: Features, cohort: Cohort, training: Training) -> Model:
    stumps = _train_stumps(features, cohort, training)
    every_row = np.arange(len(features.values))
    signals = signal(stumps, features, every_row)
    is_high = (log_odds(stumps, features, every_row) >= 0) & (signals > 0)
    silent = silent_against_specific(features.binned.codes, cohort, is_high, training)
    silence = _train_stumps(features, silent, training) if silent else stumps[:0]
    signals = signals[cohort.rows]
    lowest = float(signals[signals > 0].min()) if signals.any() else 0.0
    return Model(stumps, silence, (lowest / _RANGE_MARGIN, float(signals.max()) * _RANGE_MARGIN))


def _train_stumps(features: Features, cohort: Cohort, training: Training) -> pd.DataFrame:
    """Train one model, and return those of its stumps that make a difference."""
    codes, cuts = features.binned
    stumps = train(codes[:, cohort.rows], cohort, cohort.weights()[None], training, "all")
    feature, cut, low, high = stumps.feature[0], stumps.cut[0], stumps.low[0], stumps.high[0]
    table = pd.DataFrame(
        {
            "mark": features.marks[feature],
            "position": features.positions[feature],
            "above": cuts[feature, np.minimum(cut, cuts.shape[1] - 1)],
            "low": low,
            "high": high,
        }
    )
    return table.astype(STUMP_COLUMNS).loc[low != high]


def choose_models(
    saved_models: Models | None,
    features_of: Callable[[str], Features],
    kind: str,
    cohorts: Cohorts,
    training: Training,
) -> Models:
    """Return the saved models if there are any, and otherwise train new ones."""
    if saved_models is not None:
        return saved_models
    return train_models(features_of(kind), kind, cohorts, training)


def score_genes(models: Models, genes: Genes, features_of: Callable[[str], Features]) -> np.ndarray:
    return models.score(genes, features_of(models.kind))


def explain(
    models: Models, genes: Genes, features_of: Callable[[str], Features], row: int
) -> pd.DataFrame:
    """Tabulate what each feature adds to the log-odds of the gene in this row, the largest first.

    Of a feature's several cuts, the table gives that of the stump that adds or takes the most.
    """
    model = models.by_class.get("all") or models.by_class.get(genes.table["promoter_class"][row])
    if model is None:
        return pd.DataFrame(columns=["mark", "position", "value", "above", "log_odds"])
    (values,), (steps,) = _steps(model.stumps, features_of(models.kind), np.array([row]))
    stumps = model.stumps.assign(value=values, log_odds=steps, size=np.abs(steps))
    largest_first = stumps.sort_values("size", ascending=False, kind="stable")
    by_feature = largest_first.groupby(["mark", "position"], as_index=False).agg(
        {"value": "first", "above": "first", "log_odds": "sum"}
    )
    return by_feature.iloc[np.argsort(-by_feature["log_odds"].abs(), kind="stable")]
