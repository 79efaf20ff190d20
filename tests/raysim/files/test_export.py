import csv
import io

import numpy as np
import pandas as pd

from raysim.files.export import csv_text


def cells(table):
    return list(csv.reader(io.StringIO(csv_text(table), newline="")))


def test_text_that_a_spreadsheet_would_run_gets_an_apostrophe():
    formulas = ["=1+1", "+A1", "-2+3", "@ann", "\t=1", " =1", "\r=1"]
    assert cells(pd.DataFrame({"=x": formulas})) == [[f"'{text}"] for text in ["=x", *formulas]]


def test_other_labels_are_unchanged():
    labels = ["007", "NA", "-5", "a,=b", 'say "hi"', "a\r=b", "a\n=b", "Zoë"]
    assert cells(pd.DataFrame({"node": labels}))[1:] == [[label] for label in labels]


def test_numbers_keep_every_digit():
    table = pd.DataFrame({"node": [2**62 + 1, -1, 0], "score": [-(0.1 + 0.2), -np.inf, np.nan]})
    assert csv_text(table) == f"node,score\n{2**62 + 1},-0.30000000000000004\n-1,-inf\n0,\n"
