"""Corpora and tables as people save them."""

import csv
import io
import unicodedata

import pytest
from glassrnn import InputError
from glassrnn.storage import text
from glassrnn.storage.tables import read_word_counts
from glassrnn.translit.dictionary import read_dictionary
from glassrnn.translit.pairs import read_translit_pairs

PAIRS = [
    ("privet, mir", "привет, мир", "2"),
    ('"moj" dom; da', '"мой" дом; да', "1"),
    ("ok", "ok", "3"),
]
WORDS = [("мой", "1200"), ("дом", "3")]
ENTRIES = [("nyc", "New York"), ("moj", "мой")]


def table(rows, separator="\t", **options):
    if separator == "\t" and not options:
        return "".join("\t".join(row) + "\n" for row in rows)
    file = io.StringIO()
    csv.writer(file, delimiter=separator, **options).writerows(rows)
    return file.getvalue()


FORMS = {
    "bom": lambda rows: table(rows).encode("utf-8-sig"),
    "crlf": lambda rows: table(rows).replace("\n", "\r\n").encode(),
    "cr": lambda rows: table(rows).replace("\n", "\r").encode(),
    "excel": lambda rows: table(rows, lineterminator="\r\n").encode("utf-16"),
    "decomposed": lambda rows: unicodedata.normalize("NFD", table(rows)).encode(),
    "comma": lambda rows: table(rows, ",").encode(),
    "semicolon": lambda rows: table(rows, ";").encode(),
    "all quoted": lambda rows: table(rows, ",", quoting=csv.QUOTE_ALL).encode(),
    "blank rows": lambda rows: table([(), *rows[:1], ("", ""), *rows[1:], ()]).encode(),
    "empty columns": lambda rows: table([("", *row, "") for row in rows], ";").encode(),
    "header": lambda rows: table([("Word", "Count", "N")[: len(rows[0])], *rows]).encode(),
    "title": lambda rows: table([("My list, 2027",), (), ("latin", "native"), *rows]).encode(),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    path = tmp_path / "table"
    path.write_bytes(form(PAIRS))
    assert [pair[:3] for pair in read_translit_pairs(path)] == [
        (a, (b,), int(n)) for a, b, n in PAIRS
    ]
    path.write_bytes(form(WORDS))
    assert read_word_counts(path) == {"мой": 1200, "дом": 3}
    path.write_bytes(form(ENTRIES))
    assert read_dictionary(path) == dict(ENTRIES)


@pytest.mark.parametrize("header", ["Romanized\tRussian", "латиница\tкириллица"])
def test_a_header_of_any_names_is_no_pair(tmp_path, header):
    (tmp_path / "pairs").write_text(f"{header}\ndom\tдом\n", "utf-8")
    assert [pair.source for pair in read_translit_pairs(tmp_path / "pairs")] == ["dom"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("dom\tдом\nmir\nda\tда\n".encode(), "line 2: one side of the pair is missing"),
        ("dom\tдом\t1\nmir\tмир\t-2\n".encode(), "line 2: the count must be"),
        ("dom,дом\nda, net,да, нет\n".encode(), "line 2: has 4 cells"),
        ("дом\tdom\nмир\tmir\n".encode(), "native text comes first"),
        ("a\tb\ndom\tдом\n".encode("cp1251"), "line 2: not valid UTF-8"),
        ("dom\tдом\n".encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        ("dom\tдом\tn/a\nmir\tмир\t2\n".encode(), "line 1: the count must be"),
        ("dom\tдом\tchecked\nmir\tмир\tnew\n".encode(), "neither a count nor further references"),
        (b"\n \n", "has no rows"),
    ],
)
def test_an_unclear_table_names_the_cause(tmp_path, content, message):
    (tmp_path / "pairs").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_translit_pairs(tmp_path / "pairs")


def test_a_dictionary_that_contradicts_itself_is_refused(tmp_path):
    (tmp_path / "words").write_text("tsar\tծառ\nTsar\tցար\n", "utf-8")
    with pytest.raises(InputError, match="line 2: 'Tsar' becomes"):
        read_dictionary(tmp_path / "words")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("block", [1, 2, 3, 1000])
def test_lines_survive_any_block_boundary(tmp_path, monkeypatch, encoding, block):
    content = "աբ\r\n\r\nգ😀\rդ\nե"
    monkeypatch.setattr(text, "_BLOCK_BYTES", block)
    (tmp_path / "text").write_bytes(content.encode(encoding))
    assert "".join(text.read_blocks(tmp_path / "text")) == content
    assert list(text.read_lines(tmp_path / "text")) == ["աբ", "", "գ😀", "դ", "ե"]
