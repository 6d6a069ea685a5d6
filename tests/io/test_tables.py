import contextlib
import io
import math
import random
import subprocess
import sys
import zipfile

import openpyxl
import pytest

from stereogaze.core.errors import InputError
from stereogaze.core.limits import MAX_FIXATIONS
from stereogaze.io.csv_output import format_csv
from stereogaze.io.tables import read_all_columns, read_table


def create_workbook(rows):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        workbook.active.append(row)
    workbook.save(buffer)
    return buffer.getvalue()


def edit_worksheet_xml(content, edit):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(buffer, "w") as target:
        for name in source.namelist():
            member = source.read(name)
            target.writestr(name, edit(member) if "worksheets/" in name else member)
    return buffer.getvalue()


def corrupt_bytes(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(content))
        replacement = rng.choice([b"", b'"', b",", b";", b"\n", b"9", rng.randbytes(1)])
        content[start : start + rng.randint(0, 2)] = replacement
    return bytes(content)


def read_scores(tmp_path, content, name="table.csv"):
    path = tmp_path / name
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    table = read_table(path, ("id", "mean_score"), ("note",), max_rows=5)
    return table.columns["id"], table.parse_numbers("mean_score")


@pytest.mark.parametrize(
    "content",
    [
        "id,mean_score\n007,3.125\nNA,4.5\n",
        "\ufeffid;mean_score\r\n007;3,125\r\nNA;4,5",
        "sep=;\nRatings, 2016;;\n\n ID ;Mean Score;x\n007;3.125;\n;;\nNA;4.5;a, b\n\n",
        "x\tmean_score\tid\r1\t3,125\t007\r2\t4,5\tNA\r",
        '"id", "mean_score"\n"007", "3,125"\n"NA", "4,5",\n',
        'id,mean_score,note\n007,3.125,"two\nlines, here"\nid,mean_score,note\nNA,45e-1,5" wide\n',
    ],
)
def test_csv_dialects_parse_to_the_same_values(tmp_path, content):
    assert read_scores(tmp_path, content) == (["007", "NA"], [3.125, 4.5])


def test_xlsx_with_a_title_and_another_worksheet(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    worksheet = workbook.create_sheet()
    for row in (["Ratings"], [], ["Id", "Mean score"], [7, 3.125], [], ["1e3", "4,5"]):
        worksheet.append(row)
    worksheet["A4"].number_format = "000"
    workbook.save(tmp_path / "a.XLSX")
    assert read_scores(tmp_path, None, "a.XLSX") == (["007", "1e3"], [3.125, 4.5])
    workbook.copy_worksheet(worksheet)
    workbook.save(tmp_path / "a.XLSX")
    with pytest.raises(InputError, match="several tables"):
        read_scores(tmp_path, None, "a.XLSX")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot be read"),
        ("", "no column id, mean_score"),
        ("id;score\na;1", "no column mean_score;"),
        ("id,mean_score\n", "no rows"),
        ("id,mean_score,ID\na,1,b", "two columns named id"),
        ("id,mean_score\n\na,good", "row 3: mean_score is 'good'"),
        ("id,mean_score\na,nan", "not a number"),
        ("id,mean_score\na,1e999", "not a number"),
        ("id,mean_score\na", "row 2: mean_score is empty"),
        ("id,mean_score\na,3,5", "row 2: 3 cells"),
        ("id,mean_score,x\na,3,5,\nb,4,", "row 2: 4 cells"),
        ('id,mean_score\na,"1,234"', "ambiguous"),
        ("id;mean_score\na;1.234\nb;394,5", "ambiguous"),
        ('id,mean_score,note\na,1,"open\nb,2,x\n', "row 2: a quotation mark"),
        ("id;mean_score\na;512\nb;1.024", r"row 3: mean_score '1.024' is ambiguous.*cell B3"),
        ("id;mean_score\na;512\nb;1,024", "ambiguous"),
        ("id\tmean_score\na\t64\nb\t1.024", "ambiguous"),
        ("id;mean_score;note\na;1.024;2,5", "ambiguous"),
        ("id,mean_score\n#N/A,1", r"id is the formula error #N/A \(cell A2\)"),
        ("id;mean_score;note\na;1;#WERT!", "note is the formula error"),
        (b"id,mean_score\n\x81,1", "not UTF-8, UTF-16 or Windows-1252"),
        ("id,mean_score\na,1".encode("utf-16-le"), "not UTF-8, UTF-16 or Windows-1252"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "binary .xls"),
        (b"PK\x03\x04", "not a readable .xlsx"),
        pytest.param("x" * 2**21, "a line of over", id="long line"),
        ("id,mean_score\n" + "a,1\n" * 6, "limit of 5 rows"),
    ],
)
def test_errors_name_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_scores(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,mean_score\na,512\nb,1.024", [512, 1.024]),
        ("id;mean_score\na;4\nb;3,125", [4, 3.125]),
        ("id;mean_score\na;4.250\nb;3.125", [4.25, 3.125]),
        ("id;mean_score\na;512\nb;1.024\nc;0.5", [512, 1.024, 0.5]),
        ("id;mean_score\na;512\nb;1.0240", [512, 1.024]),
        ("id\tmean_score\tnote\na\t3,125\t0,5", [3.125]),
        pytest.param(
            create_workbook([["id", "mean_score"], ["a", 512], ["b", 1.024]]),
            [512, 1.024],
            id="numeric cells",
        ),
    ],
)
def test_three_decimals_are_read_where_the_context_decides(tmp_path, content, expected):
    assert read_scores(tmp_path, content)[1] == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [(["#N/A", 1], r"formula error #N/A \(cell A3\)"), (["b", "1.024"], "ambiguous.*cell B3")],
)
def test_xlsx_errors_name_the_cell(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        read_scores(tmp_path, create_workbook([["id", "mean_score"], ["a", 512], row]), "a.xlsx")


@pytest.mark.parametrize(
    "edit",
    [
        lambda xml: xml[: xml.index(b"</sheetData>") - 9],
        lambda xml: xml.replace(b"<v>1</v>", b"<v>one</v>"),
        lambda xml: xml.replace(b'<row r="2"', b'<row r="2000000000"'),
    ],
)
def test_damaged_worksheet_is_an_input_error(tmp_path, edit):
    content = edit_worksheet_xml(create_workbook([["id", "mean_score"], ["a", 1]]), edit)
    with pytest.raises(InputError, match="'Sheet' is damaged"):
        read_scores(tmp_path, content, "a.xlsx")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Müller", "é", "ÀÉ", "±", "5 °", "€ ½", "“Øre”"])
def test_encodings_give_the_same_text(tmp_path, encoding, name):
    content = f"id\tmean_score\r\n{name}\t1\r\n".encode(encoding)
    assert read_scores(tmp_path, content, "table.xls") == ([name], [1])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("padding", [*range(32750, 32754), *range(65516, 65522), 100_000])
def test_encoding_is_detected_at_any_offset(tmp_path, encoding, padding):
    name = "üö" if encoding == "cp1252" else "😀ü"
    content = f"{'-' * padding}\nid,mean_score\n{name},1".encode(encoding)
    assert read_scores(tmp_path, content) == ([name], [1])


def test_written_csv_round_trips(tmp_path):
    names = ["=1+1", "-10", "'quoted", "@a", "a,b"]
    content = format_csv(["id", "mean_score"], [[name, -1.5] for name in names])
    assert read_scores(tmp_path, content) == (names, [-1.5] * 5)


def test_aliases_and_merged_repeats(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("time,Name,Score [1]\n1,a,1\n2,a,1\n3,b,\n4,a,1\n")
    aliases = {"id": ["label", "name"], "mos": ["score (1)"]}
    table = read_table(
        path, ["id", "mos"], max_rows=3, aliases=aliases, allow_empty=["mos"], merge_repeats=True
    )
    assert table.columns == {"id": ["a", "b", "a"], "mos": ["1", "", "1"]}
    assert table.row_numbers == [2, 4, 5]


@pytest.mark.parametrize(
    "content",
    [
        b",Ann,Bo B,\na,1.5,,\nb,NA,2,\n",
        b"Ratings, 2016\n\n;Ann;Bo B\na;1,5;.\nb;;2\n",
        create_workbook([["Ratings"], [None, "Ann", "Bo B"], ["a", 1.5], ["b", None, 2]]),
    ],
    ids=["comma", "semicolon", "xlsx"],
)
def test_all_columns_are_read_with_missing_values(tmp_path, content):
    (tmp_path / "table").write_bytes(content)
    table = read_all_columns(tmp_path / "table", max_rows=5)
    assert list(table.columns) == ["column 1", "Ann", "Bo B"]
    assert table.find_column("cy", "bo_b", "ann") == "Bo B"
    values = table.parse_optional_numbers("Ann") + table.parse_optional_numbers("Bo B")
    assert values == pytest.approx([1.5, math.nan, math.nan, 2], nan_ok=True)


def test_large_table_is_read_completely(tmp_path):
    path = tmp_path / "a.csv"
    names = [f"c{index}" for index in range(500)]
    path.write_text(format_csv(names, ([row] * 500 for row in range(1100))))
    assert read_all_columns(path, max_rows=1100).parse_numbers("c499") == list(range(1100))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/self/status")
def test_table_over_the_row_limit_is_refused_in_under_200_mb(tmp_path):
    path = tmp_path / "a.csv"
    with path.open("w") as file:
        file.write("image,observer,order,x,y\n")
        file.writelines(f"Müller.jpg,p1,{n},394.5,264.7\n" for n in range(MAX_FIXATIONS + 1))
    script = f"""
from stereogaze.io.tables import read_table
try:
    read_table({str(path)!r}, "image observer order x y".split(), max_rows={MAX_FIXATIONS})
except ValueError as error:
    print(error, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "limit of 2,000,000 rows" in output
    assert int(output.split()[-1]) < 200_000


def test_corrupted_tables_give_values_or_an_input_error(tmp_path):
    rng = random.Random(0)
    text = 'Title\nid,mean_score,note\nMüller,3.5,"a, b"\nb,4,\n'
    workbook = create_workbook([["id", "mean_score"], ["a", 3.5], ["b", 4]])
    contents = [
        *(corrupt_bytes(text.encode(e), rng) for e in ["utf-8", "utf-16", "cp1252"] * 100),
        *(corrupt_bytes(workbook, rng) for _ in range(40)),
        *(edit_worksheet_xml(workbook, lambda xml: corrupt_bytes(xml, rng)) for _ in range(60)),
        *(rng.randbytes(rng.randrange(60)) for _ in range(50)),
    ]
    valid_count = 0
    for content in contents:
        with contextlib.suppress(InputError):
            ids, scores = read_scores(tmp_path, content)
            assert len(ids) == len(scores) > 0
            assert all(ids)
            assert all(map(math.isfinite, scores))
            valid_count += 1
        with contextlib.suppress(InputError):
            table = read_all_columns(tmp_path / "table.csv", max_rows=5)
            assert all(len(column) == len(table) for column in table.columns.values())
    assert 0 < valid_count < len(contents)
