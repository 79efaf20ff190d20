"""Fits an edge function: the bootstrap, the intervals and everyone's nearest point."""

import math

import numpy as np
import pandas as pd

from estimators.hidden.fitting.bootstrap import Bootstrap, RunReplicates
from estimators.hidden.fitting.description import describe
from estimators.hidden.fitting.edge_model import EdgeModel
from estimators.hidden.inputs.anchors import nearest_anchor
from estimators.hidden.inputs.smoothing import smoother
from estimators.hidden.networks.edge_network import EdgeNetwork, rates_between, smoothed
from estimators.hidden.networks.hidden_network import DRAWS, ceiling
from estimators.hidden.study import Study, stream


def fit_edge_function(study: Study, table: pd.DataFrame, run_replicates: RunReplicates) -> EdgeNetwork:
    model = EdgeModel(study)
    bootstrap = Bootstrap(model)
    fits = [fit for (fit,) in run_replicates(bootstrap)]
    estimate, span = model.estimate, study.flows.span
    weights, replicates = estimate.rates / span, np.array([fit.rates for fit in fits]) / span
    covariance, penalized = (covariance / span**2 for covariance in model.covariances())
    basis = smoother(model.points, model.points, model.bandwidth)
    scaled_replicates = replicates * bootstrap.error_per_spread
    max_rate = float(study.settings.max_rate or math.inf)
    rates, low, high = smoothed(basis, weights, covariance, scaled_replicates, max_rate)
    rng = stream(study.settings.seed, "draws")
    draws = rng.multivariate_normal(weights.ravel(), penalized, DRAWS, check_valid="ignore", method="eigh")
    chosen = np.array([fit.outside == estimate.outside for fit in model.fits])
    selection = pd.DataFrame(
        {
            "pairs": len(basis) ** 2,
            "outside": [fit.outside for fit in model.fits],
            "log_likelihood": [fit.log_likelihood for fit in model.fits],
            "bic": model.scores,
            "held_out": np.where(chosen, np.mean([fit.held_out for fit in fits]), np.nan),
            "converged": [fit.converged for fit in model.fits],
            "chosen": chosen,
        }
    )
    groups = np.eye(len(basis))[nearest_anchor(study.points, model.points)]
    strength = model.constraints.strength * span**2
    notes = [f"The penalty is {model.constraints.penalty!r}, at strength {strength:.3g}."] if strength else []
    return EdgeNetwork(
        **describe(bootstrap, table, EdgeNetwork.group, groups, (rates, low, high), estimate, fits, notes),
        selection=selection,
        replicates=rates_between(basis, replicates),
        draws=np.clip(
            rates_between(basis, draws.reshape(-1, *weights.shape)), 0, ceiling(len(basis), max_rate)
        ),
        points=model.points,
        bandwidth=model.bandwidth,
        weights=weights,
        covariance=covariance,
        replicate_weights=scaled_replicates,
        strength=strength,
        max_rate=max_rate,
    )
