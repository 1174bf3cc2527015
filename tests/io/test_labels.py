import pytest

from ssfcm.config.table import TableSettings
from ssfcm.io.keyed import read_pairs
from ssfcm.io.labels import tidy_labels
from ssfcm.utils.errors import InputError
from tests.io.samples import IDS, ROWS, as_text, assert_is_the_sample, read, save

TABLE = as_text([row[:-1] for row in ROWS])
KEYED = "007,early\n1E5,late\ngène 4,early\ng6,late\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", KEYED),
        ("a.csv", "id,label\n" + KEYED),
        ("a.csv", "My labels\n\nProbe;Art\n" + KEYED.replace(",", ";") + "SEPT2;NA\n"),
        ("a.txt", KEYED.replace(",", "\t").replace("g6\tlate", " G6 \tLATE")),
        ("a.csv", "early,007\nlate,1E5\nearly,gène 4\nlate,g6\n"),
        ("a.csv", "id,age,class\n" + KEYED.replace(",", ",40,")),
        ("a.csv", "x\n" + KEYED),
        ("a.gmt", "early\tna\t007\tgène 4\tNA\tabsent\nlate\t\t1E5\tg6\tNA\n"),
    ],
)
def test_labels_from_a_file(tmp_path, name, content):
    assert_is_the_sample(read(tmp_path, TABLE, labels=save(tmp_path, content, name)))


def test_class_codes_are_not_taken_for_numeric_ids(tmp_path):
    table = read(tmp_path, "id,a\n1,.5\n2,.6\n3,.7\n4,.9\n", labels=save(tmp_path, "2,1\n1,2\n2,4\n", "a.csv"))
    assert table.labels.tolist() == ["2", "1", None, "2"]


@pytest.mark.parametrize(("in_table", "in_file"), [("", ".0"), (".0", "")])
def test_ids_that_pandas_wrote_as_floats_match(tmp_path, in_table, in_file):
    labels = save(tmp_path, f"id,class\n101{in_file},a\n103{in_file},b\n", "a.csv")
    table = read(tmp_path, "id,x\n" + "".join(f"10{k}{in_table},.{k}\n" for k in (1, 2, 3)), labels=labels)
    assert table.labels.tolist() == ["a", None, "b"]


@pytest.mark.parametrize("tokens", ["0 0 1 1 0 1", "1 1 2 2 1 2", "b b a a b a"])
def test_cls(tmp_path, tokens):
    labels = save(tmp_path, f"6 2 1\n# b a\n{tokens} \n\n", "a.cls")
    assert read(tmp_path, TABLE, labels=labels).labels.tolist() == list("bbaaba")


@pytest.mark.parametrize("content", [KEYED + "7,early\n", "7,early\n" + KEYED])
def test_unknown_ids_are_named(tmp_path, content):
    table = read(tmp_path, TABLE, labels=save(tmp_path, content, "a.csv"))
    assert_is_the_sample(table)
    assert any(note.endswith("not in the table: 7.") for note in table.notes)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", KEYED + "007,late\n", r"007 \(early and late\)"),
        ("a.csv", "x,early\ny,late\n", "names nothing that is in the table"),
        ("a.csv", "id,p,q\n007,a,b\n", "p, q.*--label-column"),
        ("a.cls", "3 2 1\n# a b\n0 1 1\n", "--transpose"),
        ("a.cls", "6 2 1\n# a b\n0 1 1\n", "announces 6 samples"),
    ],
)
def test_unusable_labels_are_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, TABLE, labels=save(tmp_path, content, name))


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["-1", "1", "1.0", "0", "-1.0"], [None, "1", "1", "0", None]),
        (["T", "Unclassified cell", "Undetermined", "un-annotated", "not assigned", "-1"], ["T", *[None] * 5]),
        (
            ["Undifferentiated", "Unknown primary", "Not infected"],
            ["Undifferentiated", "Unknown primary", "Not infected"],
        ),
        (["+", "-", "NA"], ["+", "-", None]),
        (["Early I", "early  i", "Early I", "Early I.", "-"], [*["Early I"] * 4, None]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
    ],
)
def test_spellings_of_labels(cells, labels):
    assert tidy_labels(cells, TableSettings(table="a"), []) == labels


@pytest.mark.parametrize(
    "content",
    [
        "007,SEPT2,must\ng6,1E5,cannot\n",
        "a\tb\tkind\n007\tSEPT2\tMust-Link\nSEPT2\t007\tmust\ng6\t1E5\tcannot_link\n",
        "must 007 SEPT2\ncannot g6 1E5\n",
    ],
)
def test_pairs(tmp_path, content):
    must, cannot = read_pairs(save(tmp_path, content), IDS, [])
    assert (must.tolist(), cannot.tolist()) == ([[0, 1]], [[2, 5]])


def test_pairs_that_cannot_be_used_are_named(tmp_path):
    notes = []
    content = "007,SEPT2,must\n007,g9,must\n007,g6,cannot\n1E5,1E5,must\n"
    must, cannot = read_pairs(save(tmp_path, content), [*IDS, "g6"], notes)
    assert (len(must), len(cannot)) == (1, 0)
    assert [note.split("with an id ")[1] for note in notes[1:]] == [
        "not among the rows: g9.",
        "on several rows: g6.",
        "paired with itself: 1E5.",
    ]
    with pytest.raises(InputError, match="Line 2 .* 'g6 007 maybe'"):
        read_pairs(save(tmp_path, "007,SEPT2,must\ng6,007,maybe\n"), IDS, [])


@pytest.mark.parametrize("cells", [["-1", "+1"], ["-1", "1.0", ""], ["-2", "-1", "0"]])
def test_minus_one_that_may_be_a_class_is_refused(cells):
    with pytest.raises(InputError, match="--exact-labels"):
        tidy_labels(cells, TableSettings(table="a"), [])
    assert "-1" in tidy_labels(cells, TableSettings(table="a", exact_labels=True), [])


def test_ids_that_the_wrong_encoding_garbled_are_refused(tmp_path):
    table = "id,a\nŁukasz,1.5\nEva,2.5\nJiří,0.5\n".encode("cp1250")
    labels = save(tmp_path, "Łukasz,x\nEva,y\n", "a.csv")
    with pytest.raises(InputError, match="--encoding, perhaps cp1250"):
        read(tmp_path, table, labels=labels)
    assert read(tmp_path, table, labels=labels, encoding="cp1250").labels.tolist() == ["x", "y", None]
