import csv
import io

from stereogaze.io.csv_output import format_csv


def test_formula_like_text_is_escaped_and_numbers_are_not():
    text = format_csv(["=a"], [["=1+1", "@x", " +1", "-", -1.5, float("nan"), None, "a,b"]])
    assert list(csv.reader(io.StringIO(text))) == [
        ["'=a"],
        ["'=1+1", "'@x", "' +1", "-", "-1.5", "", "", "a,b"],
    ]
