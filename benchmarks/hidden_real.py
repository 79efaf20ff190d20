"""NPSML with default settings on four real adoption tables, and its held-out log-likelihood.

python -m benchmarks.hidden_real FOLDER

Each fifth of the people is scored by a fit that never saw them, not even in its choice of Q.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from estimators import infer_network

TABLES = {
    "covid_us_counties": ["lat", "lon", "population", "density"],
    "korea_family_planning": ["village", "age", "sons", "daughts", "wifeed", "hubed"],
    "hagelloch": ["x", "y", "age", "female", "school_class"],
    "sandy_images": ["followers", "friends", "statuses", "verified"],
}
CODES = ("village", "school_class")
FOLDS = 5


def report(path: Path, names: list[str]) -> None:
    table, codes = pd.read_csv(path), [name for name in names if name in CODES]
    began = time.process_time()
    fit = infer_network(table[names], table["time"], categorical=codes)
    print(
        f"{path.stem}: {fit.blocks} blocks, {fit.determined.sum()} of {fit.matrix.size} links determined, "
        f"converged {fit.converged}, {time.process_time() - began:.1f} s"
    )
    grid = fit.cascades.iloc[0][["start", "step", "end"]].to_dict()
    # The seeds stay in every fit, since a cascade is modelled given its start.
    fold_of = np.where(
        table["time"] <= grid["start"], -1, np.random.default_rng(0).permutation(len(table)) % FOLDS
    )
    scores = np.zeros((2, len(table)))
    for fold in range(FOLDS):
        fitted, left_out = table[fold_of != fold], table[fold_of == fold]
        for row, blocks in zip(scores, (None, 1), strict=True):
            part = infer_network(fitted[names], fitted["time"], categorical=codes, blocks=blocks, **grid)
            row[fold_of == fold] = part.log_likelihood(left_out[names], left_out["time"])
    ours, one_block = scores[:, fold_of >= 0]
    error = np.std(ours - one_block) / np.sqrt(len(ours))
    print(
        f"  held out, a person: {ours.mean():.3f} against one block's {one_block.mean():.3f} (± {error:.3f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help=f"with {', '.join(f'{name}.csv' for name in TABLES)}")
    folder = parser.parse_args().folder
    for name, features in TABLES.items():
        report(folder / f"{name}.csv", features)


if __name__ == "__main__":
    main()
