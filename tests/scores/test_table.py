import csv

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from symreject.errors import InputError, LimitError
from symreject.scores.table import Table

CLEAN = "name,score,label\nJosé,0.25,no\nAnn,-1.5,yes\nBo,1200.5,yes\n"
EXPECTED = ([0.25, -1.5, 1200.5], [False, True, True])


def read(path, **options):
    table = Table(path, ["score", "label"], **options)
    scores = table.numbers(table.index("score"))
    return scores.tolist(), table.labels(table.index("label"), "yes").is_positive.tolist()


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "scores.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_read_alike(saved, encoding):
    path = saved(CLEAN, encoding)
    assert read(path) == EXPECTED
    assert Table(path, ["name"]).columns[0][0].as_py() == "José"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ", ").replace("Ann", '"Lee, Ann"').replace("0.25", '"0.25"'),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", ",,\n") + ",,,,\n  \n",
        CLEAN.replace("no\n", "no,\n").rstrip(),
        "Each score and label of the trial\n\nExported, today\n" + CLEAN,
        CLEAN.replace("score,label", " Score ,LABEL").replace("Ann,-1.5,yes", "Ann,−1.5\xa0,YES "),
        CLEAN.replace("1200.5", '"1,200.5"').replace("0.25", "25 %").replace("-1.5", "(1.5)"),
        CLEAN.replace("0.25", "０．２５"),
        CLEAN.replace("Ann", '"Ann\nLee"').replace("Bo", 'Bo 5" tall'),
    ],
)
def test_files_as_people_save_them_read_like_the_clean_one(saved, text):
    assert read(saved(text)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("score,label\n\n", "no rows"),
        (CLEAN.replace("score", "scores"), "no column 'score'.*Did you mean 'scores'"),
        (CLEAN.replace("name", "score"), "2 columns called 'score'"),
        ("Title\n\n" + CLEAN.replace("\nAnn,-1.5", "\n\nAnn,high"), "row 6, column 'score': 'high' is not a"),
        (CLEAN.replace("-1.5", ""), "row 3, column 'score': '' is not a number"),
        (CLEAN.replace("-1.5", "NaN"), "row 3, column 'score': 'NaN' is not a number"),
        (CLEAN.replace("-1.5", "-1,5"), "row 3 has 4 cells"),
        (CLEAN.replace("-1.5", '"-1,5"'), "row 3.*another decimal mark"),
        (CLEAN + "Cy,2,no\nDi,3,maybe\n", "row 6, column 'label': a third label, 'maybe'"),
        (CLEAN + "Total,1199.25\n", "row 5, column 'label': the label is missing"),
        ('score,label,note\n1,no,\n2,yes,"open\n3,no,\n', "row 3 has a quote"),
        ('score,label,note\n1,no,"open\n2,yes,\n3,yes,"shut"\n', "row 2 has a quote"),
        ("score;label\n1,234;yes\n999;no\n", "row 2.*--decimal"),
        ("score;label\n1.234;yes\n999;no\n", "row 2.*--decimal"),
        ("PAR1 and no more", "not a readable Parquet file"),
        ("PK\x03\x04 and no more", "not a readable workbook"),
    ],
)
def test_faults_are_named_with_their_row(saved, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(text))


def test_a_stated_decimal_mark_settles_what_the_cells_leave_open(saved):
    path = saved("score;label\n1,234;yes\n999;no\n")
    assert read(path, decimal=",")[0] == [1.234, 999]
    assert read(path, decimal=".")[0] == [1234, 999]


def test_another_encoding_can_be_named(saved):
    path = saved("score,label\n1,да\n0,нет\n", "cp1251")
    assert Table(path, ["label"], encoding="cp1251").labels(1, "Да").is_positive.tolist() == [True, False]
    with pytest.raises(InputError, match="cannot be read as utf-8"):
        read(path, encoding="utf-8")


def test_a_file_past_the_limit_is_refused_unread(saved, monkeypatch):
    monkeypatch.setattr("symreject.scores.table_files.MOST_BYTES", 10)
    with pytest.raises(LimitError, match="is larger than"):
        read(saved(CLEAN))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"none\.csv cannot be read"):
        read(tmp_path / "none.csv")


def test_parquet_keeps_its_numbers_and_names_a_null(tmp_path):
    path = tmp_path / "scores.parquet"
    labels = pa.array(["no", "yes", "yes"]).dictionary_encode()
    pyarrow.parquet.write_table(pa.table({"score": pa.array(EXPECTED[0], pa.float32()), "label": labels}), path)
    assert read(path) == EXPECTED
    pyarrow.parquet.write_table(pa.table({"score": [1.0, None, 2.0], "label": labels}), path)
    with pytest.raises(InputError, match="row 2, column 'score'"):
        read(path)


def test_the_sheet_with_the_columns_is_found_and_two_such_are_not_guessed_between(tmp_path):
    path = tmp_path / "scores.xlsx"
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    for row in [[], ["Trial"], [None, "score", "label"], [None, 1.125, "no"], [], [None, "2", "Yes"]]:
        sheet.append(row)
    book.save(path)
    assert read(path) == read(path, decimal=",") == ([1.125, 2], [False, True])
    book.copy_worksheet(sheet)["B6"] = "#DIV/0!"
    book.save(path)
    with pytest.raises(InputError, match="--sheet"):
        read(path)
    with pytest.raises(InputError, match="row 6, column 'score': '#DIV/0!'"):
        read(path, sheet="data copy")


@pytest.mark.parametrize("cell", ["Z100000", "XFD1048576"])
def test_one_distant_cell_is_named_and_not_read_as_a_huge_table(cell, tmp_path):
    book = openpyxl.Workbook()
    for row in [["score", "label"], [1, "no"], [2, "yes"]]:
        book.active.append(row)
    book.active[cell] = "x"
    book.save(tmp_path / "scores.xlsx")
    with pytest.raises(LimitError, match="stray cells"):
        read(tmp_path / "scores.xlsx")


def test_short_rows_under_a_vast_header_are_refused(saved):
    with pytest.raises(LimitError, match="5002 columns"):
        read(saved("score,label" + ",c" * 5000 + "\n" + "1,no\n2,yes\n" * 5000))


def test_written_text_stays_text_in_a_spreadsheet(saved, tmp_path):
    table = Table(saved(CLEAN.replace("Bo", "=1+1").replace("José", "-2+3")), ["score"])
    table.write_with({"decision": pa.array(["a", "@b", "c"])}, tmp_path / "out.csv")
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert rows[1:] == [
        ["'-2+3", "0.25", "no", "a"],
        ["Ann", "-1.5", "yes", "'@b"],
        ["'=1+1", "1200.5", "yes", "c"],
    ]
