import pytest

from raysim import Contacts, InputError, read_contacts

ROWS = [(20, 1, 2), (20, 2, 3), (40, 1, 2), (100, 3, 1), (120, 4, 2)]
EXPECTED = Contacts.from_columns(*zip(*ROWS, strict=True), duration=20).table()


def lines(pattern):
    return "".join(pattern.format(t=t, i=i, j=j, end=t + 20) + "\n" for t, i, j in ROWS)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (lines("{t} {i} {j}"), {"duration": 20}),
        (lines("{t}\t{i}\t{j}\t5A\t5B"), {"duration": 20}),
        ("# t i j\n" + lines("{t} {i} {j}") + "\n", {"duration": "20"}),
        ("Office, day 1\n\nTime;Source;Target\n" + lines("{t};{i};{j}"), {"duration": 20}),
        ("Office contacts\n\nt,i,j\n" + lines("{t},{i},{j}"), {"duration": 20}),
        ("who,whom,timestamp\n" + lines("{i},{j},{t}"), {"duration": 20}),
        (lines("{i} {j} {t}"), {"duration": 20, "columns": "3,1,2"}),
        ("i,j,start,end\n" + lines("{i},{j},{t},{end}"), {}),
        ("onset,terminus,tail,head\n" + lines("{t},{end},{i},{j}"), {}),
        (lines("{t} {end} {i} {j}"), {"columns": (1, 3, 4, 2)}),
        (lines("{t} {i} {j}") + lines("{t} {j} {i}") + "60 2 2\n", {"duration": 20}),
    ],
)
def test_each_layout_gives_the_same_contacts(saved, text, options):
    contacts = read_contacts(saved(text), **options)
    assert contacts.table().equals(EXPECTED)
    assert contacts.slotted == ("duration" in options)


def test_a_declared_direction_is_kept(saved):
    path = saved("% asym\n" + lines("{i} {j} 1 {t}"))
    found = [
        read_contacts(path, duration=20, columns="4,1,2", directed=asked).directed for asked in (None, False)
    ]
    assert found == [True, False]


def test_dates_and_text_labels(saved):
    text = "time,from,to\n31/01/2020 09:00:00,ann,NA\n01/02/2020 09:00:20,NA,bob\n"
    contacts = read_contacts(saved(text), duration="20s", directed=True)
    assert contacts.table().astype(str).to_numpy().tolist() == [
        ["2020-01-31 09:00:00", "2020-01-31 09:00:20", "ann", "NA"],
        ["2020-02-01 09:00:20", "2020-02-01 09:00:40", "NA", "bob"],
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (lines("{t} {i} {j}"), {}, "give how long each lasts"),
        (lines("{i} {j} {t}"), {"duration": 20}, "3,1,2 for i j t"),
        (lines("{i} 9{j} 10{t}"), {"duration": 20}, "3,1,2 for i j t"),
        (lines("n{i} n{j} {t}"), {"duration": 20}, "3,1,2 for i j t"),
        (lines("{t} {end} {i} {j}"), {}, "no header to tell its starts and ends by"),
        (lines("{i} {j}"), {"duration": 20}, "has no times"),
        ("a,b,c,d\n" + lines("{t},{end},{i},{j}"), {}, "has the columns a, b, c, d"),
        ("i,j,start,end\n1,2,5,9\n2,3,9,8\n", {}, "line 3: end is '8', before the contact starts at 9"),
        ("t,i,j\n1,2,3\n,3,4\n", {"duration": 1}, "line 3: t is empty"),
        ("t,i,j\n1,2,3\n2,3,\n", {"duration": 1}, "line 3: j is empty"),
        (lines("{t} {i} {j}"), {"duration": 1, "columns": "2,3"}, "give the time and the two nodes"),
    ],
)
def test_what_is_wrong_or_in_doubt_is_named(saved, text, options, message):
    with pytest.raises(InputError, match=message):
        read_contacts(saved(text), **options)
