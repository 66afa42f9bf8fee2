"""This module writes models as JSON, and reads those of every format."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

from ...data.source import Source
from .features import KINDS
from .models import STUMP_COLUMNS, Model, Models

FORMAT = 2  # format 1 has only `features` and `stumps`


def to_json(models: Models, shuffles: Sequence[str]) -> str:
    """Return the text of a model file. `shuffles` says what was shuffled before the training."""
    by_class = models.by_class.items()
    content = {
        "format": FORMAT,
        "shuffled": list(shuffles),
        "features": models.kind,
        "marks": models.marks,
        "stumps": {name: model.stumps.to_dict("records") for name, model in by_class},
        "silence": {name: model.silence.to_dict("records") for name, model in by_class},
        "signal_range": {name: model.signal_range for name, model in by_class},
    }
    return json.dumps(content, indent=1) + "\n"


def read_models(source: Source | None) -> Models | None:
    """Read a model file, and refuse one that is empty or was trained on shuffled data."""
    if source is None:
        return None
    text = source.text()
    try:
        content = json.loads(text)
        if content["format"] not in (1, FORMAT) or content["features"] not in (*KINDS, "table"):
            raise ValueError(f"its format is {content['format']!r}, on {content['features']!r}")
        by_class = {name: _model(content, name) for name in content["stumps"]}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise source.error(
            f"is not a model of format 1 or {FORMAT} ({error}).", getattr(error, "lineno", None)
        ) from error
    if content.get("shuffled"):
        raise source.error(
            "was trained on shuffled data, so its scores mean nothing. Switch `shuffle` off, and"
            " save the model again."
        )
    if not by_class:
        raise source.error("holds no model. Too few genes were labelled when it was saved.")
    return Models(content["features"], by_class)


def _model(content: dict[str, Any], name: str) -> Model:
    signal_range = content.get("signal_range", {}).get(name)
    if signal_range is not None:
        lowest, highest = map(float, signal_range)
        signal_range = (lowest, highest)
    silence = content.get("silence", {}).get(name, [])
    return Model(_stumps(content["stumps"][name]), _stumps(silence), signal_range)


def _stumps(records: list[dict[str, Any]]) -> pd.DataFrame:
    columns = {name: [record[name] for record in records] for name in STUMP_COLUMNS}
    return pd.DataFrame(columns).astype(STUMP_COLUMNS)
