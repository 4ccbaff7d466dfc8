"""Tables as people save them give the clean file's values, or a message that names the cause."""

import csv
import io
import select

import numpy as np
import pytest

PLAIN = "0.25,1234.5\n-1.5,0.001\n2,30000\n"
HEADED = "x1,x2\n" + PLAIN
WITH_IDS = "id,x1,x2\nann,0.25,1234.5\nbob,-1.5,0.001\ncy,2,30000\n"

RESAVED = {
    "as it is": lambda t: t,
    "byte-order mark": lambda t: "\ufeff" + t,
    "CRLF": lambda t: t.replace("\n", "\r\n"),
    "CR": lambda t: t.replace("\n", "\r"),
    "CR CR LF": lambda t: t.replace("\n", "\r\r\n"),
    "no last line end": lambda t: t.rstrip(),
    "empty lines": lambda t: "\n" + t.replace("\n", "\n \t\n\n"),
    "tabs": lambda t: t.replace(",", "\t"),
    "spaces": lambda t: t.replace(",", "   "),
    "semicolons": lambda t: t.replace(",", ";"),
    "decimal commas": lambda t: t.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": lambda t: t.replace(",", "\t").replace(".", ","),
    "quotes": lambda t: '"' + t.replace(",", '","').replace("\n", '"\n"')[:-1],
    "quoted decimal commas": lambda t: RESAVED["quotes"](t).replace(".", ","),
    "padding": lambda t: " " + t.replace(",", " ,\t").replace("\n", " \n "),
    "spellings": lambda t: t.replace("0.001", "1.00E-03").replace("0.25", "+.25"),
    "trailing delimiters": lambda t: t.replace("\n", ",\n"),
    "title and gap": lambda t: "Report 2024,,\n,,\n" + t,
    "comments": lambda t: '# Saved: 2024-05-01, "final\n#by hand\n' + t + "# the end\n",
    "sep line": lambda t: "sep=|\n" + t.replace(",", "|"),
}


@pytest.mark.parametrize("change", RESAVED)
@pytest.mark.parametrize("table", [PLAIN, HEADED])
def test_resaved_table(tool, table, change):
    assert tool.output("run", tool.identity(2), data=RESAVED[change](table)) == PLAIN


@pytest.mark.parametrize("change", RESAVED)
@pytest.mark.parametrize("options", ["-k id", "-k 1", "-k id -c x1,x2", "-k 1 -c 2-3"])
def test_resaved_table_with_ids(tool, options, change):
    out = tool.output("run", tool.identity(2), *options.split(), data=RESAVED[change](WITH_IDS))
    assert out == WITH_IDS.split("\n", 1)[1]


@pytest.mark.parametrize("change", RESAVED)
@pytest.mark.parametrize("options", ["", "-k id", "-k 1"])
def test_resaved_table_with_feature_names(tool, options, change):
    model = tool.identity(2, feature_names=["x2", "x1"])
    out = tool.output("run", model, *options.split(), data=RESAVED[change](WITH_IDS))
    rows = [line.split(",") for line in WITH_IDS.splitlines()[1:]]
    assert out == "".join(f"{name + ',' if options else ''}{b},{a}\n" for name, a, b in rows)


@pytest.mark.parametrize(
    "width, options, table, expected",
    [
        (2, "", "Monthly report\n" + HEADED, PLAIN),
        (2, "", "Report 2024\n" + HEADED, PLAIN),
        (2, "", 'The "new" data\n' + HEADED, PLAIN),
        (2, "", "Sales report, March\n\n" + HEADED, PLAIN),
        (2, "-c 2-3", "Details,Values,\n" + WITH_IDS, PLAIN),
        (2, "", "1stFloor,x2\n" + PLAIN, PLAIN),
        (2, "", ",a,b\n0,5,6\n1,7,8\n", "5,6\n7,8\n"),
        (2, "", '"","a","b"\n"1",5,6\n', "5,6\n"),
        (2, "", ",0,1\n0,5,6\n1,7,8\n", "5,6\n7,8\n"),
        (1, "", ",0\n0,5\n1,7\n", "5\n7\n"),
        (2, "--header", "0,1\n0.5,1.5\n", "0.5,1.5\n"),
        (2, "--header", "# a,b\n5,6\n", "5,6\n"),
        (2, "--no-header", "0,1\n0.5,1.5\n", "0,1\n0.5,1.5\n"),
        (2, "", "0,1\n1,0\n", "0,1\n1,0\n"),
        (2, "-k id", "id,2019,2020\na,5,6\n", "a,5,6\n"),
        (2, "--header -c name:1,name:0", "0,1\n5,6\n", "6,5\n"),
        (2, "-c b,a", "# a,b\n5.0e+00 6.0e+00\n", "6,5\n"),
        (2, "-c b,a", "# notes\n# a b\n5,6\n", "6,5\n"),
        (2, "-c b,a", "# a\tb\n5\t6\n", "6,5\n"),
        (2, "-c b,a", "#a,b\n5,6\n", "6,5\n"),
        (2, "-c B,A", "a,b,note\n5,6,x\n7,8,\n", "6,5\n8,7\n"),
        (2, "-c A,a", "a,A\n5,6\n", "6,5\n"),
        (2, "-c 1,2", "5,6,\n7,8,x\n", "5,6\n7,8\n"),
        (2, "-k 1", "#1,5,6\n#b,7,8\n", '"#1",5,6\n"#b",7,8\n'),
        (2, "-k 1", '"a\nb",5,6\n', '"a\nb",5,6\n'),
        (2, "-k 1", "a,1,2\nb,1,2\nTotal,9,9\n", "a,1,2\nb,1,2\nTotal,9,9\n"),
        (2, "--skip 2", "1,2\n3,4,5\n5,6\n", "5,6\n"),
        (2, "-d :", "5:6\n", "5,6\n"),
        (2, "", "1,234;5\n0,5;6\n", "1.234,5\n0.5,6\n"),
        (2, "--decimal comma", "1,234\t5\n", "1.234,5\n"),
        (2, "--decimal point", "1.234;5\n", "1.234,5\n"),
        (1, "--decimal comma", "x\n2\n1,5\n", "2\n1.5\n"),
        (1, "--skip-empty", 'x\n1\n""\n2\n""\n\n', "1\n2\n"),
        (1, "", "0\n1\n2\n", "0\n1\n2\n"),
        (1, "", "Report 2024\n\nx1\n1\n", "1\n"),
        (1, "--skip-empty", "1\n\n2\n", "1\n2\n"),
        (1, "", "NaN\n-inf\n1e-60\n3.4e38\n", "nan\n-inf\n0\n3.4e+38\n"),
    ],
)
def test_reads(tool, width, options, table, expected):
    assert tool.output("run", tool.identity(width), *options.split(), data=table) == expected


@pytest.mark.parametrize(
    "width, options, table, message",
    [
        (2, "", "", "there are no rows"),
        (2, "", "a,b\n1,\n", 'line 2, column 2 ("b"): the cell is empty'),
        (2, "", ",2\n3,4\n", "line 1, column 1: the cell is empty"),
        (2, "", "1,2\r\n\r\n3,four\r\n", 'line 3, column 2: "four" is not a number'),
        (2, "", "1,2\n3\n", "line 2, column 2: the row has 1 column, but line 1 has 2"),
        (2, "", "1,2\n3,4,5\n", "line 2, column 3: the row has 3 columns"),
        (2, "", "1\n3,4\n", "line 1: 1 column, but the model takes 2"),
        (2, "", "1,2,3\n", "line 1: 3 columns, but the model takes 2; choose"),
        (2, "", "a,b\nr,1,2\n", "line 2, column 3"),
        (3, "", ",a,b\n0,1,2\n", "2 columns besides the unnamed index"),
        (2, "", "O.5,2\n3,4\n", 'line 1, column 1: "O.5" is not a number; if the line is a header'),
        (2, "", "1..5,2x\n3,4\n", "line 1, column 1"),
        (2, "", "n/a,NA\n3,4\n", "line 1, column 1"),
        (2, "", "oops\n3,4\n", "line 1"),
        (2, "", "a,b\nc,d\n3,4\n", 'line 2, column 1 ("a"): "c" is not a number; if the'),
        (2, "", "a,b\noops\n3,4\n", "line 2"),
        (2, "-k 1", "ann,,\nbob,3,4\n", "line 1, column 2: the cell is empty"),
        (2, "-k 1", "ann,n/a,\nbob,3,4\n", "line 1, column 3: the cell is empty"),
        (2, "-c 2-3", "ann,,,note\nbob,3,4,note\n", "line 1, column 2: the cell is empty"),
        *[
            (1, "", f"{typo}\n2\n", "line 1")
            for typo in ["1O", "l2", "O.5", "#N/A", "−7", "1..2", "5%", "--5", "+-5"]
        ],
        (1, "", "1\n#DIV/0!\n2\n", "line 2, column 1"),
        (1, "", "x\n1\n\n2\n", "line 3, column 1: the cell is empty"),
        (1, "", 'x\n""\n2\n', "line 2, column 1: the cell is empty"),
        (1, "", 'x\n1.0\n2.0\n""\n""\n', "line 4, column 1: the cell is empty"),
        (1, "", 'x\n""\n', "line 2, column 1: the cell is empty"),
        (1, "", "x\n1,5\n", "--decimal comma"),
        (2, "", "0,1\n0.5,1.0\n", "line 1: this could be a row, or the header"),
        (3, "", "0,1,2\n5,6,7\n", "pass --header or --no-header"),
        (3, "", "# saved by hand\n0,1,2\n5,6,7\n", "line 2: this could be a row, or the header"),
        (2, "-c 2-3", ",0,1\n0,0.5,1.0\n", "pass --header or --no-header"),
        (2, "", "1,234\t5\n", 'line 1, column 1: the comma in "1,234" could mark decimals'),
        (2, "", "5;30.000\n", "--decimal point"),
        (2, "", "5;30.000\n0,5;1\n", 'line 2, column 1: "0,5" has a comma, but "30.000" on line 1'),
        (2, "", '0.5,1\n2,"30,000"\n', "line 2, column 2"),
        (2, "", '1,"1,234.5"\n', "thousands separators"),
        (2, "-c 1,2", "0,25;1.234,5\n", 'line 1, column 2: "1.234,5" is not a plain number'),
        (2, "", "1,2\n3,-1e39\n", 'line 2, column 2: "-1e39" is too large for float32'),
        (2, "", "1,2\n#3,4\n", "line 2, column 1"),
        (2, "-k 1", "a,1,2\n# 7,3,4\n", "line 2, column 1: this could be a comment or a row"),
        (2, "-k 1", 'a,1,2\n"b,3,4\nc,5,6\n', "line 2, column 1: the quote is never closed"),
        (2, "-k 1", 'a,1,2\n"b,3,4\n"c",5,6\n', "line 2, column 1: a quote is out of place"),
        (2, "-k 1", '"a\nb",1,2\nc,3,x\n', "line 3, column 3"),
        (2, "-k id", WITH_IDS + "Total,0.75,31234.5\n", "line 5: this row holds the totals"),
        (2, "-c a,c", "a,b\n1,2\n", 'no column is named "c"; the header has "a", "b"'),
        (2, "-c a,b", "1,2\n", "there is no header"),
        (2, "-c a,b", "a,b,a\n1,2,3\n", '2 columns are named "a"'),
        (2, "-c 0,1", "1,2\n", "not among the columns 1 to 2"),
        (2, "-c 1,1", "1,2\n", "column 1 is chosen twice"),
        (2, "-c 1", "1,2\n", "--columns gives 1 column, but the model takes 2"),
        (2, "--header -c 1,2", "0,1,2\n5,6,7\n", "both a position and the name of column 2"),
        (2, "", "1,2\n3,\x1b[31m\n", "\\x1b[31m"),
        (2, "", "1,2\n".encode("utf-16"), "nor a table in UTF-8"),
    ],
)
def test_refuses(tool, width, options, table, message):
    assert message in tool.error("run", tool.identity(width), *options.split(), data=table)


@pytest.mark.parametrize(
    "piece, count, message",
    [(b"1", 17 << 20, "16 MiB"), (b"x", 2 << 20, "1 MiB"), (b"1,", 1 << 21, "1048576 columns")],
)
def test_limits(tool, piece, count, message):
    assert message in tool.error("run", tool.identity(2), data=b"1,2\n" + piece * count + b"\n")


@pytest.mark.parametrize(
    "width, table, expected, note",
    [
        (2, "1,2\n,\n3,4\n", "1,2\n3,4\n", "first on line 2"),
        (2, HEADED + ",,\n,,\n", PLAIN, "first on line 5"),
        (1, "x\n1\n2\n\n\n", "1\n2\n", "first on line 4"),
        (2, "a,b\n", "", "no rows"),
    ],
)
def test_what_might_have_been_data_is_noted(tool, width, table, expected, note):
    status, out, err = tool.finish("run", tool.identity(width), data=table)
    assert (status, out) == (0, expected)
    assert note in err


@pytest.mark.parametrize("seed", range(8))
def test_any_float_comes_back_from_any_dialect(tool, seed):
    """Ids with quotes or line ends take libcsv's path and the others the fast path."""
    random = np.random.default_rng(seed)
    x = random.integers(0x00800000, 0x7F000000, (6000, 3), np.uint32).view(np.float32)
    x *= random.choice(np.float32([-1, 1]), x.shape)
    delimiter = ",;\t"[seed % 3]
    mark = "," if delimiter != "," and seed % 2 else "."
    ids = ["r" + "".join(random.choice(list('ab é,;"\n\t#'), 3)) + "z" for _ in x]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\r\n")
    writer.writerow(["id", "a", "b", "c"])
    writer.writerows(
        [i, *(f"{v:.9g}".replace(".", mark) for v in row)] for i, row in zip(ids, x, strict=True)
    )
    out = tool.output("run", tool.identity(3), "-k", "id", data=text.getvalue())
    rows = list(csv.reader(io.StringIO(out)))
    assert [row[0] for row in rows] == ids
    assert np.array_equal(np.array([row[1:] for row in rows], np.float32), x)


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("header, options", [(b"", []), (b"a", ["-c", "a"]), (b"# a", ["-c", "a"])])
def test_a_pipe_gets_each_answer_before_the_next_row(tool, header, options, end):
    with tool.start("run", tool.identity(1), *options, bufsize=0) as process:
        process.stdin.write(header and header + end)
        for row in [b"5", b"6.5", b"7"]:
            process.stdin.write(row + end)
            assert select.select([process.stdout], [], [], 30)[0]
            assert process.stdout.readline() == row + b"\n"
    assert process.returncode == 0
