"""Features on one scale, whatever their units and tails."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from estimators.errors import InputError, check_choice

MAX_CATEGORIES = 200
MAX_FEATURES = 200

_HEAVY_KURTOSIS = 10.0  # a normal distribution's is 3, and an exponential's 9


@dataclass(frozen=True, kw_only=True)
class Feature:
    """How one column is scaled. Each of its `categories` becomes a 0/1 column; "" is the missing one."""

    name: str
    categories: tuple[str, ...] = ()
    median: float = 0.0
    spread: float = 1.0
    heavy_tailed: bool = False
    mean: float = 0.0
    deviation: float = 0.0

    @property
    def width(self) -> int:
        """Its number of scaled columns: none if it is constant."""
        return len(self.categories) or int(self.deviation > 0)

    def scaled(self, column: pd.Series) -> np.ndarray:
        """People × `width`. An unknown category is all zeros."""
        if self.categories:
            codes = pd.Index(self.categories).get_indexer(category_labels(column))
            return codes[:, None] == np.arange(len(self.categories))
        centred = np.nan_to_num((numbers_of(column, self.name) - self.median) / self.spread)
        scores = ((np.arcsinh(centred) if self.heavy_tailed else centred) - self.mean) / self.deviation
        # Rounding removes the last digits, in which one unit differs from another.
        return (np.round(scores * 2**16) / 2**16)[:, None]


def learn_features(table: pd.DataFrame, categorical: Collection[str]) -> tuple[list[Feature], list[str]]:
    """Each column's scaling, and notes on those that needed more than standardizing."""
    if table.shape[1] > MAX_FEATURES:
        raise InputError(f"there are {table.shape[1]:,} features; choose at most {MAX_FEATURES}")
    for name in categorical:
        check_choice("categorical feature", name, list(table))
    features, notes = [], []
    for name in table:
        column = table[name]
        missing = int(column.isna().sum())
        if name in categorical or _is_text(column):
            feature = _categorical(name, column)
            treatment = "form a category of their own"
        else:
            feature = _numeric(name, numbers_of(column, name))
            treatment = f"were set to its median, {feature.median:g}"
        features.append(feature)
        if not feature.width:
            notes.append(
                f"Feature {name!r} is {'empty' if missing == len(column) else 'constant'}, and unused."
            )
            continue
        if feature.categories:
            notes.append(f"Feature {name!r} is taken as {len(feature.categories)} categories.")
        if alike := _alike(feature.categories):
            notes.append(f"In {name!r}, {alike} are separate categories; if they are one, spell them alike.")
        if feature.heavy_tailed:
            notes.append(f"Feature {name!r} has a heavy tail, which was compressed (asinh).")
        if missing:
            notes.append(f"Feature {name!r} is missing for {missing:,} people, whose values {treatment}.")
    return features, notes


def dimensions(features: Collection[Feature]) -> int:
    """How many scaled columns there are. Features that are all constant get one of zeros."""
    return sum(feature.width for feature in features) or 1


def scale_features(features: Collection[Feature], table: pd.DataFrame) -> np.ndarray:
    """People × scaled columns."""
    points, first = np.zeros((len(table), dimensions(features)), np.float32), 0
    for feature in features:
        if feature.width:
            points[:, first : first + feature.width] = feature.scaled(table[feature.name])
            first += feature.width
    return points


def numbers_of(column: pd.Series, name: str) -> np.ndarray:
    """A numeric feature as floats, NaN where it is missing."""
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    given = column.notna().to_numpy()
    if len(wrong := column[given & ~np.isfinite(numbers)]):
        raise InputError(
            f"feature {name!r} holds {str(wrong.iloc[0])!r} among numbers; give a number or nothing, "
            "or name the feature as categorical"
        )
    return np.where(given, numbers, np.nan)


def category_labels(column: pd.Series) -> np.ndarray:
    """A categorical feature as text, in which 1.0 and 1 are one category."""
    codes, values = pd.factorize(column)
    labels = [str(int(value) if isinstance(value, float) and value % 1 == 0 else value) for value in values]
    return np.array([*labels, ""], object)[codes]


def _alike(categories: tuple[str, ...]) -> str | None:
    """Two categories that differ only in case, width, spaces or a full stop."""
    first: dict[str, str] = {}
    for label in categories:
        key = "".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")
        if first.setdefault(key, label) != label:
            return f"{first[key]!r} and {label!r}"
    return None


def _is_text(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    return column.dtype.kind == "O" and pd.to_numeric(column.dropna(), errors="coerce").isna().mean() > 0.5


def _categorical(name: str, column: pd.Series) -> Feature:
    categories = sorted(
        set(category_labels(column)), key=lambda label: (label.zfill(20 * label.isdigit()), label)
    )
    if len(categories) > MAX_CATEGORIES:
        raise InputError(
            f"feature {name!r} has {len(categories):,} categories, such as {categories[-1]!r}; "
            f"at most {MAX_CATEGORIES} are allowed, so merge the rare ones or leave it out"
        )
    return Feature(name=name, categories=tuple(categories) if len(categories) > 1 else ())


def _numeric(name: str, numbers: np.ndarray) -> Feature:
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers) or numbers.min() == numbers.max():
        return Feature(name=name)
    median = float(np.median(numbers))
    distances = np.abs(numbers - median)
    spread = float(np.median(distances[distances > 0]))
    centred = (numbers - median) / spread
    scores = (centred - centred.mean()) / centred.std()
    heavy_tailed = bool(np.mean(np.square(scores * scores)) > _HEAVY_KURTOSIS and np.abs(centred).max() > 5)
    if heavy_tailed:
        centred = np.arcsinh(centred)
    return Feature(
        name=name,
        median=median,
        spread=spread,
        heavy_tailed=heavy_tailed,
        mean=float(centred.mean()),
        deviation=float(centred.std()),
    )
