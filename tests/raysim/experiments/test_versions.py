"""Bundled code is known by its declared versions, so a change that alters a row must raise one."""

import json

import pytest

import raysim
from raysim.store.agreement import are_same
from tests.raysim.experiments.versions import RECORD, SWEEPS, outputs_of, versions_of


@pytest.mark.parametrize("name", SWEEPS)
def test_a_version_still_gives_the_rows_that_were_recorded_for_it(name):
    recorded = json.loads(RECORD.read_text())[name]
    assert versions_of(SWEEPS[name]) == recorded["versions"], "record the new version's rows"
    outputs = outputs_of(SWEEPS[name])
    assert list(outputs) == list(recorded["outputs"])
    assert [key for key in outputs if not are_same(recorded["outputs"][key], outputs[key])] == []


def test_every_bundled_experiment_declares_a_version_and_has_recorded_rows():
    public = [getattr(raysim, name) for name in raysim.__all__]
    for experiment in (value for value in public if isinstance(value, raysim.Experiment)):
        assert f"the experiment {experiment.name}" in versions_of(SWEEPS[experiment.name])
