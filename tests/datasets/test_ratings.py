"""Reading sheets of raw ratings."""

import openpyxl
import pytest

from stereogaze.core.errors import InputError
from stereogaze.datasets.ratings import RatingSheet, read_ratings

IDS = ["a", "b", "c"]
EXPECTED = {("a", "Ann"): 1, ("a", "Bo"): 2.5, ("b", "Ann"): 3, ("c", "Ann"): 5, ("c", "Bo"): 4}
WIDE = "id,Ann,Bo\na,1,2.5\nb,3,\nc,5,4\n"


def read_text_ratings(tmp_path, text, ids=IDS, **options):
    (tmp_path / "ratings.csv").write_text(text, "utf-8")
    return read_ratings(RatingSheet(str(tmp_path / "ratings.csv"), **options), ids)


def index_ratings(ratings, ids=IDS):
    entries = zip(ratings.pair_indices, ratings.rater_indices, ratings.values, strict=True)
    return {(ids[pair], ratings.raters[rater]): value for pair, rater, value in entries}


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        "Stimulus;Bo;Ann\nc;4;5\nb;NA;3\na;2,5;1\n",
        ",Ann,Bo\na,1,2.5\nb,3,-\nc,5,4\n",
        "id,scene,left,mos,Ann,Bo,SD,Notes\na,1,x,2,1,2.5,1,\nb,2,x,3,3,,0,dark\nc,3,x,4,5,4,1,\n",
        "Subject,a,b,c,age\nAnn,1,3,5,30\nBo,2.5,,4,41\n",
        "id,a,b,c\nAnn,1,3,5\nBo,2.5,,4\n",
        "id,rater,rating\na,Ann,1\na,Bo,2.5\nb,Ann,3\nb,Bo,\nc,ann,5\nc,Bo,4\nTotal,,15.5\n",
        "id,SubjectID,image,Vote\n1,Ann,a,1\n2,Bo,a,2\n3,Bo,a,3\n4,Ann,b,3\n5,Ann,c,5\n6,Bo,c,4\n",
    ],
)
def test_layouts_give_the_same_ratings(tmp_path, text):
    assert index_ratings(read_text_ratings(tmp_path, text)) == EXPECTED


def test_workbook_with_a_title_and_a_summary_row(tmp_path):
    workbook = openpyxl.Workbook()
    rows = [["Session 1"], [], ["id", "Ann", "Bo"], ["a", 1, 2.5], ["b", 3], ["c", 5, 4]]
    for row in [*rows, ["Sum", 9, 6.5]]:
        workbook.active.append(row)
    workbook.save(tmp_path / "ratings.xlsx")
    ratings = read_ratings(RatingSheet(str(tmp_path / "ratings.xlsx")), IDS)
    assert (index_ratings(ratings), ratings.ignored_ids) == (EXPECTED, ["Sum"])


@pytest.mark.parametrize(
    "text", ["id,1,2\n1,3,1\n2,1,2\n3,2,3\n", "rater,1,2,3\n1,3,1,2\n2,1,2,3\n"]
)
def test_numeric_ids_are_not_confused_with_raters_or_ratings(tmp_path, text):
    ratings = read_text_ratings(tmp_path, text, ["1", "2", "3"])
    assert (ratings.raters, ratings.values) == (["1", "2"], [3, 1, 1, 2, 2, 3])


def test_missing_values_and_excluded_columns_are_omitted(tmp_path):
    text = "id,Ann,Bo,baseline_mm\na,1,2.5,65\nb,3,99,30\nc,5,4,n.a.\n"
    ratings = read_text_ratings(tmp_path, text, missing_values=[99], exclude=["baseline_mm"])
    assert index_ratings(ratings) == EXPECTED


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (WIDE.replace("3,", "3,99"), {}, r"row 3: the rating 99 is outside .* \(cell C3\)"),
        (WIDE.replace("3,", "3,-9"), {}, "the rating -9 is outside"),
        (WIDE.replace("3,", "3,0"), {"scale": (1, 5)}, "the rating 0 is outside"),
        (WIDE.replace("3,", "3,good"), {}, "'good', which is not a number"),
        (WIDE.replace("b,", "B,"), {}, "no rating of 'b'; its ids that the manifest lacks are 'B'"),
        (WIDE, {"exclude": ["Cy"]}, "no rater or column 'Cy'"),
        ("id,Ann,Bo\nx,1,2\n", {}, "no column with the manifest's ids"),
        ("id,rater,time\na,Ann,1\n", {}, "no column rating"),
        ("id,who,rating\na,1,1\nb,1,2\nc,2,3\n", {}, "or the columns id, rater and rating"),
        ("id,rater,rating\na,Ann,1\nb,,2\n", {}, "row 3: the rater is empty"),
        ("id,rater,rating\na,Ann,1\n,Bo,2\n", {}, "row 3: id is empty"),
    ],
)
def test_invalid_sheets_are_rejected(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        read_text_ratings(tmp_path, text, **options)
