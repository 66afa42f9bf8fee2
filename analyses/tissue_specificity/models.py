"""This module trains models on all labelled genes, and applies, explains, saves and reads them."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import InputError, examples
from ...data.source import Source
from .boosting import probability
from .features import KINDS, Features
from .genes import Genes
from .labels import LABELS, UNLABELLED, Labels
from .validation import Cohort, Cohorts, Training, train

FORMAT = 1
# A stump adds `high` to the log-odds if its feature's value is above `above`, and otherwise `low`.
_STUMP_COLUMNS = {"mark": str, "position": str, "above": float, "low": float, "high": float}


@dataclass(frozen=True)
class Models:
    """Holds a model for each promoter class, all on one kind of features."""

    kind: str
    stumps: dict[str, pd.DataFrame]  # by promoter class, with `_STUMP_COLUMNS`

    def steps(
        self, promoter_class: str, features: Features, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the value that each stump looks at, and what it adds to the log-odds.

        Both are gene × stump, for the genes in these rows.
        """
        stumps = self.stumps[promoter_class]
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

    def score(self, genes: Genes, features: Features) -> np.ndarray:
        """Return each gene's probability of being specific, or NaN if its class has no model."""
        if self.stumps and "all" not in self.stumps and genes.classes == ["all"]:
            raise InputError(
                "The model tells CpG promoters from others, so it needs 'cpg_islands'."
            )
        scores = np.full(len(genes.table), np.nan)
        for promoter_class in self.stumps:
            if promoter_class == "all":
                rows = np.arange(len(scores))
            else:
                rows = np.flatnonzero(genes.table["promoter_class"] == promoter_class)
            _, steps = self.steps(promoter_class, features, rows)
            scores[rows] = probability(steps.sum(axis=1))
        return scores

    def to_json(self) -> str:
        stumps = {name: table.to_dict("records") for name, table in self.stumps.items()}
        content = {"format": FORMAT, "features": self.kind, "stumps": stumps}
        return json.dumps(content, indent=1) + "\n"


def train_models(features: Features, kind: str, cohorts: Cohorts, training: Training) -> Models:
    """Train a model for each promoter class, on all of its labelled genes."""
    stumps = {cohort.name: _train_stumps(features, cohort, training) for cohort in cohorts.usable}
    return Models(kind, stumps)


def _train_stumps(features: Features, cohort: Cohort, training: Training) -> pd.DataFrame:
    """Train one model, and return those of its stumps that make a difference.

    Weights stand in for sampling: the two labels weigh the same within each stratum.
    """
    sizes = cohort.stratum_sizes()
    cell_weights = sizes.min(axis=1, keepdims=True) / np.maximum(sizes, 1)
    weights = cell_weights[cohort.strata, cohort.labels]
    codes, cuts = features.binned
    stumps = train(codes[:, cohort.rows], cohort, weights[None], training, "all")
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
    return table.astype(_STUMP_COLUMNS).loc[low != high]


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


def read_models(source: Source | None) -> Models | None:
    """Read the JSON that `Models.to_json` writes."""
    if source is None:
        return None
    text = source.text()
    try:
        content = json.loads(text)
        if content["format"] != FORMAT or content["features"] not in (*KINDS, "table"):
            raise ValueError(f"its format is {content['format']!r}, on {content['features']!r}")
        stumps = {
            name: pd.DataFrame(rows)[list(_STUMP_COLUMNS)].astype(_STUMP_COLUMNS)
            for name, rows in content["stumps"].items()
        }
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise source.error(
            f"is not a model of format {FORMAT} ({error}).", getattr(error, "lineno", None)
        ) from error
    return Models(content["features"], stumps)


def score_genes(models: Models, genes: Genes, features_of: Callable[[str], Features]) -> np.ndarray:
    return models.score(genes, features_of(models.kind))


def explain(
    models: Models, genes: Genes, features_of: Callable[[str], Features], row: int
) -> pd.DataFrame:
    """Tabulate what each feature adds to the log-odds of the gene in this row, the largest first.

    Of a feature's several cuts, the table gives that of the stump that adds or takes the most.
    """
    promoter_class = "all" if "all" in models.stumps else genes.table["promoter_class"].iloc[row]
    if promoter_class not in models.stumps:
        return pd.DataFrame(columns=["mark", "position", "value", "above", "log_odds"])
    (values,), (steps,) = models.steps(promoter_class, features_of(models.kind), np.array([row]))
    stumps = models.stumps[promoter_class].assign(value=values, log_odds=steps, size=np.abs(steps))
    largest_first = stumps.sort_values("size", ascending=False, kind="stable")
    by_feature = largest_first.groupby(["mark", "position"], as_index=False).agg(
        {"value": "first", "above": "first", "log_odds": "sum"}
    )
    return by_feature.iloc[np.argsort(-by_feature["log_odds"].abs(), kind="stable")]


def gene_table(
    genes: Genes,
    measures: pd.DataFrame,
    labels: Labels,
    scores: np.ndarray,
    threshold: float,
    min_expression: float,
) -> pd.DataFrame:
    """Tabulate each gene's label and score, with the predicted genes first.

    The models saw only expressed genes, so one that is known to be silent is not predicted.
    """
    table = genes.table[["gene", "name", "promoter_class"]].join(measures)
    is_silent = (measures["expression"] < min_expression) & (labels.label == UNLABELLED)
    table = table.assign(
        label=LABELS[labels.label], score=scores, predicted=(scores >= threshold) & ~is_silent
    )
    return table.sort_values(["predicted", "score"], ascending=False, kind="stable")
