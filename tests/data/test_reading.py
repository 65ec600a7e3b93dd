import csv
import gzip
import io
import json
import random
import zipfile

import polars as pl
import pytest
import xlsxwriter

import overtone
from overtone.data import source
from overtone.data.formats import xlsx
from overtone.errors import DataError
from tests.samples import reviews

ODD = [
    "NA",
    "null",
    "007",
    'He said "never again", twice',
    "Très déçu; café froid",
    "two\nlines, here",
]
TEXTS = reviews(40)[0] + ODD
LABELS = ["negative", "positive"] * 23
ROWS = list(zip(TEXTS, LABELS, strict=True))


def delimited(rows=ROWS, header=("text", "label"), **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(
        [header, *rows] if header else rows
    )
    return out.getvalue()


def read(tmp_path, content, name="data.csv", **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    examples = overtone.read(path, **options)
    return list(zip(examples.texts, examples.labels, strict=True))


def workbook(**sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return out.getvalue()


def parquet():
    out = io.BytesIO()
    pl.DataFrame({"text": TEXTS, "label": LABELS}).write_parquet(out)
    return out.getvalue()


RECORDS = [{"text": text, "label": label} for text, label in ROWS]
SAVED = {
    "clean": delimited(),
    "semicolons": delimited(delimiter=";"),
    "tabs": delimited(delimiter="\t"),
    "pipes": delimited(delimiter="|"),
    "all quoted": delimited(quoting=csv.QUOTE_ALL),
    "backslashes": delimited(quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"),
    "no header": delimited(header=None),
    "foreign header": delimited(header=("Meinung", "Urteil")),
    "label first": delimited([row[::-1] for row in ROWS], header=None),
    "an id": delimited(
        [(n, *row) for n, row in enumerate(ROWS)], header=("", "Review Text ", "SENTIMENT")
    ),
    "title rows": "Survey export\nExported,2026-03-01\n\n" + delimited(),
    "title and no header": "Survey export\n\n" + delimited(header=None),
    "separator hint": "sep=;\n" + delimited(header=None, delimiter=";"),
    "blank rows": delimited().replace("positive\n", "positive\n\n  \n,\n"),
    "windows": delimited(lineterminator="\r\n"),
    "old mac": delimited(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "no last line end": delimited().rstrip(),
    "byte-order mark": delimited().encode("utf-8-sig"),
    "utf-16": delimited(delimiter="\t").encode("utf-16"),
    "cp1252": delimited().encode("cp1252"),
    "gzip": gzip.compress(delimited().encode()),
    "spelling": delimited().replace(",positive\n", ",POSITIVE \n", 3),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "json": json.dumps(RECORDS, indent=1),
    "wrapped json": json.dumps({"count": 46, "data": RECORDS}),
    "json columns": json.dumps({"text": dict(enumerate(TEXTS)), "label": dict(enumerate(LABELS))}),
    "spacy": "\n".join(
        json.dumps({"text": t, "cats": {c: float(c == x) for c in LABELS}}) for t, x in ROWS
    ),
    "parquet": parquet(),
    "xlsx": workbook(Notes=[["Read me"]], Data=[["Survey"], [], ["text", "label"], *ROWS]),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_reads_alike(tmp_path, way):
    assert read(tmp_path, SAVED[way], "data") == ROWS


@pytest.mark.parametrize("way", ["clean", "windows", "old mac", "utf-16", "json lines"])
def test_blocks_may_end_anywhere(tmp_path, monkeypatch, way):
    monkeypatch.setattr(source, "BLOCK", 701)
    assert read(tmp_path, SAVED[way]) == ROWS


@pytest.mark.parametrize("delimiter", ["\t", ";", ","])
def test_stray_quotes_swallow_no_rows(tmp_path, delimiter):
    odd = [
        '"Opens and never closes',
        "between\x85the two",
        'a 12" screen"',
        '"Great" film',
        '"the last',
    ]
    rows = [(text, str(n % 2)) for n, text in enumerate(reviews(200)[0] + odd)]
    assert read(tmp_path, "\n".join(map(delimiter.join, rows))) == rows


def test_quotes_that_were_not_doubled(tmp_path):
    assert (
        read(tmp_path, delimited() + '"a "fine" day, really",positive')[-1][0]
        == 'a "fine" day, really'
    )


@pytest.mark.parametrize("header", [("text", "label"), None])
def test_an_unquoted_comma_is_named_by_its_line(tmp_path, header):
    with pytest.raises(DataError, match=f"Line {48 + bool(header)} .* 3 fields where 2"):
        read(tmp_path, delimited(header=header) + "good, but slow,positive\n")


def test_a_first_accent_far_into_the_file(tmp_path):
    rows = [*zip(*reviews(9000), strict=True), ("Très déçu, café froid", "negative")]
    assert read(tmp_path, delimited(rows).encode("cp1252"))[-1] == rows[-1]


def test_a_bad_byte_is_named_by_its_place(tmp_path):
    with pytest.raises(DataError, match=r"byte 15, after .*caf"):
        read(tmp_path, b"text,label\ncaf\xe9,1\n", encoding="utf-8")


def test_a_bad_byte_far_into_utf8_is_named_too(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BLOCK", 1000)
    with pytest.raises(DataError, match=r"after .*the end"):
        read(tmp_path, delimited().encode() + b"the end\xe9,1\n", encoding="utf-8")


def test_ascii_is_strict_far_into_the_file_when_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BLOCK", 1000)
    plain = delimited(list(zip(*reviews(200), strict=True)))
    with pytest.raises(DataError, match=r"not all ascii.*caf"):
        read(tmp_path, (plain + "café,1\n").encode(), encoding="ascii")


def test_prose_with_commas_is_one_text_a_line(tmp_path):
    lines = [f"Well, {text}" for text in TEXTS[:40]] + ["", '"Quoted, too"']
    assert [text for text, _ in read(tmp_path, "\n".join(lines) + "\n\n", "notes.txt")] == lines


def test_fasttext_with_several_labels(tmp_path):
    content = "__label__oven __label__bread how hot?\n__label__tea\thow long?\n"
    assert read(tmp_path, content, "x.valid") == [
        ("how hot?", ["oven", "bread"]),
        ("how long?", ["tea"]),
    ]


def test_a_folder_for_each_label(tmp_path):
    for name, text in {"neg/1.txt": "bad", "pos/1.txt": "très bon", "pos/.DS_Store": "\0"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    examples = overtone.read(tmp_path)
    assert (examples.texts, examples.labels) == (["bad", "très bon"], ["neg", "pos"])


@pytest.mark.parametrize(
    ("cells", "options", "labels"),
    [
        (["1", "1.0", "1,0", "0", "NA"], {}, ["1", "1", "1", "0", None]),
        (
            ["1", "2,5", "3.0", "3.5 stars", "★★★★☆"],
            {"stars": True},
            ["negative"] * 2 + ["neutral"] + ["positive"] * 2,
        ),
        (
            ["1", "3", "5"],
            {"stars": True, "map": {"neutral": None}},
            ["negative", None, "positive"],
        ),
        (["Pos", "positive", "neg"], {"map": {"pos": "positive"}}, ["positive", "positive", "neg"]),
        (
            ["joy", "anger", "joy, anger", "joy|fear"],
            {},
            [["joy"], ["anger"], ["joy", "anger"], ["joy", "fear"]],
        ),
        (["good, but late", "bad"], {}, ["good, but late", "bad"]),
    ],
)
def test_labels(tmp_path, cells, options, labels):
    assert [
        x for _, x in read(tmp_path, delimited(zip(TEXTS, cells, strict=False)), **options)
    ] == labels


def test_title_and_body_are_joined_on_request_and_otherwise_named(tmp_path):
    content = delimited([(t, t[::-1], x) for t, x in ROWS], header=("pros", "cons", "label"))
    with pytest.raises(DataError, match=r'could be the text: "pros" .* and "cons"'):
        read(tmp_path, content)
    assert read(tmp_path, content, text=["PROS", "2"])[-4][0] == "007\n700"


def bomb():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2_000_000))
    return out.getvalue()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("text,label\n", {}, "no rows"),
        (
            delimited([(*r, n % 5) for n, r in enumerate(ROWS)], ("text", "feedback", "rating")),
            {},
            "--label",
        ),
        (delimited([("so so", 7)]), {"stars": True}, "not a rating"),
        (delimited(), {"map": {"postive": "good"}}, 'Did you mean "positive"'),
        (delimited(), {"encoding": "zlib"}, "no encoding"),
        (SAVED["gzip"][:-20], {}, "damaged gzip"),
        (SAVED["parquet"][:-20], {}, "damaged Parquet"),
        (SAVED["xlsx"][:-200], {}, "damaged"),
        (
            workbook(Data=[["text", "label"], *ROWS, *[[]] * 9000, [None] * 9000 + ["x"]]),
            {},
            "far out",
        ),
        (workbook(May=ROWS, June=ROWS), {}, "--sheet"),
        (bomb(), {}, "limit of 2 GB"),
        ('{"text": "a"}\n{"text": }', {}, "Line 2"),
        ('{"text": ' + "[" * 150 + "]" * 150 + "}", {}, "100 levels"),
        ('{"text": ' + "[" * 100_000, {}, "100 levels"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + random.Random(0).randbytes(3000), {}, "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_what_cannot_be_read_gets_its_cause(tmp_path, monkeypatch, content, options, message):
    monkeypatch.setattr(xlsx, "MAX_UNPACKED", 1_000_000)
    with pytest.raises(DataError, match=message):
        read(tmp_path, content, **options)


def test_a_gzip_bomb_is_refused(tmp_path):
    with pytest.raises(DataError, match="500 times its size"):
        read(tmp_path, gzip.compress(b"aaaaaaa\n" * 1_000_000) * 40)


PLAIN = [(text, label) for text, label in ROWS[:40]]


@pytest.mark.parametrize("header", [("text", "label"), None])
def test_a_stray_quote_before_blank_and_rare_labels(tmp_path, header):
    rows = [
        ('"Great movie', "positive"),
        ("so so", ""),
        ("odd", "mixed"),
        *PLAIN,
        ('a 6"', "negative"),
    ]
    content = "\n".join(map(",".join, [header, *rows] if header else rows))
    assert [text for text, _ in read(tmp_path, content)] == [text for text, _ in rows]


def test_a_quote_that_joins_many_lines_of_one_column_is_pointed_out(tmp_path, caplog):
    read(tmp_path, "\n".join(["text", '"opens', *TEXTS[:20], 'closes"']))
    assert "quote on line 2" in caplog.text


@pytest.mark.parametrize(
    "odd", [("Feedback", "positive"), ("Quick response", "negative"), ("It was ok", "neutral")]
)
@pytest.mark.parametrize("place", [0, 20])
def test_no_row_of_data_is_taken_for_a_header(tmp_path, odd, place):
    rows = [*PLAIN[:place], odd, *PLAIN[place:]]
    assert read(tmp_path, delimited(rows, header=None)) == rows


@pytest.mark.parametrize(
    ("top", "options"),
    [
        ("Topic,Hotels\n\nReview Text,Star Rating\n", {}),
        (
            '"What did you think of your stay with us, and what could we have done better?",Mood\n',
            {},
        ),
        ("0,1\n", {}),
        ("some words here,positive\n", {"header": 1}),
    ],
)
def test_headers_that_look_like_something_else(tmp_path, top, options):
    assert read(tmp_path, top + delimited(PLAIN, header=None), **options) == PLAIN


@pytest.mark.parametrize(
    ("content", "name", "texts"),
    [
        (
            "u1,Loved the film\nu2,Hated the film\nu3,No comment\nu4,Far too long for me\n",
            "a.csv",
            4,
        ),
        ("Review Text\nLoved it\nHated it\n", "a.csv", 2),
        ("Great, loved it\nGreat, will return\nBad, never again\nBad, awful food\n", "a.txt", 4),
    ],
)
def test_small_unlabelled_files(tmp_path, content, name, texts):
    found = [text for text, _ in read(tmp_path, content, name)]
    assert len(found) == texts
    assert name != "a.txt" or found == content.splitlines()


def test_a_comma_before_an_empty_last_field_shifts_nothing(tmp_path):
    with pytest.raises(DataError, match="Line 42"):
        read(tmp_path, delimited(PLAIN) + "good, really good,\n")
    assert (
        read(tmp_path, "text,label\n" + delimited([(*row, "") for row in PLAIN], header=None))
        == PLAIN
    )


def test_one_bad_byte_does_not_garble_utf8(tmp_path):
    with pytest.raises(DataError, match="bad bytes in the line 'caf"):
        read(
            tmp_path,
            delimited([(f"it’s {t}", x) for t, x in PLAIN]).encode() + b"caf\xe9,positive\n",
        )


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["['joy', 'a, b']", '["joy"]', "[]"], [["joy", "a, b"], ["joy"], []]),
        (["1,2", "1,20", "3"], [["1", "2"], ["1", "20"], ["3"]]),
        (["−1", "-1", "1"], ["-1", "-1", "1"]),
    ],
)
def test_lists_and_signs_in_label_cells(tmp_path, cells, labels):
    assert [x for _, x in read(tmp_path, delimited(zip(TEXTS, cells, strict=False)))] == labels


def test_a_repeated_header_is_no_class(tmp_path):
    assert {x for _, x in read(tmp_path, delimited(PLAIN) * 2)} == {"negative", "positive", None}
