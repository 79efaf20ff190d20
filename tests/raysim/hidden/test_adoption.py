"""Every form of a table gives the same cascades."""

import numpy as np
import pandas as pd
import pytest

from estimators import InputError
from raysim.hidden.adoption import Columns, read_adoption

CASCADES = ["first", "second"]


@pytest.fixture
def read(tmp_path):
    def read(table, reading=None, features=("lat", "lon"), **columns):
        table.to_csv(tmp_path / "table.csv", index=False)
        return read_adoption(
            str(tmp_path / "table.csv"), Columns(features=features, **columns), **reading or {}
        )

    return read


def assert_holds(data, people):
    assert data.features.equals(people[["lat", "lon"]])
    for cascade, name in zip(data.flows.cascades, CASCADES, strict=False):
        assert cascade.times.tolist() == list(range(9))
        assert cascade.after.tolist() == people[name].fillna(9).tolist()


def log_of(people):
    log = people.melt(["user", "lat", "lon"], CASCADES, "story", "time")
    return pd.concat([log, log.assign(time=log["time"] + 0.5).dropna()])


def test_first_reactions_as_numbers_or_dates(read, people):
    assert_holds(read(people, time=CASCADES), people)
    dates = {name: pd.Timestamp("2017-08-11") + pd.to_timedelta(people[name], "D") for name in CASCADES}
    assert_holds(read(people.assign(**dates), {"step": "24h", "end": "2017-08-19"}, time=CASCADES), people)


def test_a_log_gives_each_persons_first_event_and_counts_the_rest(read, people):
    data = read(log_of(people), time=["time"], id="user", cascade="story")
    assert_holds(data, people)
    assert data.ids.tolist() == people["user"].tolist()
    assert f"{people[CASCADES].count().sum():,} events are not their person's first" in " ".join(
        data.flows.notes
    )


def test_a_log_of_events_alone_takes_its_people_from_another_table(read, people, tmp_path):
    people.to_csv(tmp_path / "people.csv", index=False)
    events, roster = (
        log_of(people)[["user", "story", "time"]].dropna(),
        {"people": str(tmp_path / "people.csv")},
    )
    assert_holds(read(events, roster, time=["time"], id="user", cascade="story"), people)
    with pytest.raises(InputError, match="user is 'stranger', who is not in"):
        read(events.replace("u3", "stranger"), roster, time=["time"], id="user", cascade="story")


def test_snapshots_wide_or_long(read, people):
    days = [str(day) for day in range(9)]
    wide = people.assign(**{day: people["first"] <= int(day) for day in days})
    assert_holds(read(wide, status=days, at=days), people)
    long = wide.melt(["user", "lat", "lon"], days, "day", "heard").astype({"heard": int})
    assert_holds(read(long, time=["day"], status=["heard"], id="user"), people)
    assert not read(long, time=["day"], status=["heard"]).flows.tracked


def test_duplicate_people_are_pointed_out_or_merged(read, people):
    doubled = pd.concat([people, people[:5].assign(lat=9.0)])
    assert "repeats an earlier value in 5 rows" in read(doubled, time=CASCADES).flows.notes[0]
    merged = read(doubled, time=CASCADES, id="user")
    assert_holds(merged, people)
    assert "5 people have rows with different features" in " ".join(merged.flows.notes)


def test_a_row_of_totals_is_no_person(read, people):
    with pytest.raises(InputError, match="line 601: user is 'Total', which looks like a row of totals"):
        read(people.replace("u599", "Total"), time=CASCADES)


@pytest.mark.parametrize(("rows", "odd"), [(600, 400), (150, 150)])
def test_numbers_in_an_unknown_spelling_are_not_taken_for_categories(read, people, rows, odd):
    lat = [f"{row % 100} N" if row < odd else row % 100 for row in range(600)]
    table = people.assign(lat=lat)[:rows]
    with pytest.raises(InputError, match="line 2: lat is '0 N'; give a number"):
        read(table, time=CASCADES)


def test_text_and_named_codes_are_categories(read, people):
    table = people.assign(side=np.where(people["east"], "E", "W"))
    features = read(table, features=["side", "east"], categorical=["east"], time=CASCADES).features
    assert [list(features[name].cat.categories) for name in features] == [["E", "W"], [0, 1]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({}, "give --time"),
        ({"time": ["first"], "cascade": "east"}, "--cascade needs --id"),
        ({"time": ["lat"]}, "'lat' is named twice"),
        ({"time": ["first"], "categorical": ["east"]}, "unknown feature in --categorical 'east'"),
        ({"status": ["east"], "at": ["0", "1"]}, "2 times for 1"),
        ({"status": ["first"], "at": ["0"]}, r"line \d+: first is .*give 0 or 1"),
        ({"status": ["east"], "time": ["first"]}, r"line \d+: first is empty"),
    ],
)
def test_mistakes_are_named(read, people, columns, message):
    with pytest.raises(InputError, match=message):
        read(people, **columns)
