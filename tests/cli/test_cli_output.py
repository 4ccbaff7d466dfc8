"""What is written, and what is left when a run fails."""

import contextlib
import csv
import io
import os
import pty
import resource
import select
import signal
import time

import pytest


@pytest.fixture
def model(tool):
    return tool.identity(2)


@pytest.fixture
def old(tool):
    path = tool.folder / "out.csv"
    path.write_text("old\n")
    return path


def files_in(tool):
    return sorted(os.listdir(tool.folder))


def test_labels_scores_and_header(tool):
    model = tool.identity(2, labels=["=cmd()", "a, b"])
    options = ["-k", "id", "--labels", "--scores", "--write-header"]
    assert tool.output("run", model, *options, data="id,p,q\n007,2,1\n8,1,2\n9,nan,1\n") == (
        'id,label,"\'=cmd()","a, b"\n007,"\'=cmd()",2,1\n8,"a, b",1,2\n9,nan,nan,nan\n'
    )


def test_classes_without_labels(tool, model):
    assert tool.output("run", model, "--labels", data="2,1\n1,2\n") == "0\n1\n"
    assert "regressor" in tool.error("run", tool.identity(1), "--labels", data="1\n")


def test_kept_text_stays_text(tool, model):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", '=HYPERLINK("x")', "-inf"]
    harmless = ["-5", "+1.5e3", "a=b", 'say "hi"', "a;=b", "", " padded ", "日本"]
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([t, 5, 6] for t in formulas + harmless)
    out = tool.output("run", model, "-k", "1", data=text.getvalue())
    assert [row[0] for row in csv.reader(io.StringIO(out))] == [
        *("'" + formula for formula in formulas),
        *harmless,
    ]


def test_tsv_by_ending(tool, model):
    tool.output("run", model, "-o", "out.TSV", data="1,2\n")
    assert (tool.folder / "out.TSV").read_text() == "1\t2\n"


def test_replacing_keeps_the_mode_and_the_link(tool, model, old):
    old.chmod(0o640)
    (tool.folder / "link").symlink_to("out.csv")
    tool.output("run", model, "-o", "link", data="1,2\n")
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("1,2\n", 0o640)
    old.unlink()
    tool.output("run", model, "-o", "link", data="3,4\n", umask=0o022)
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("3,4\n", 0o644)


def test_a_late_bad_row_leaves_the_old_file(tool, model, old):
    error = tool.error("run", model, "-o", old, data="1,2\n" * 300_000 + "1,x\n")
    assert "line 300001, column 2" in error
    assert (old.read_text(), files_in(tool)) == ("old\n", [model, old.name])


@pytest.mark.parametrize("name", ["out.csv", "out.npy"])
def test_running_out_of_room_leaves_the_old_file(tool, model, old, name):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    old = old.rename(tool.folder / name)
    error = tool.error("run", model, "-o", name, data="1,2\n" * 1000, preexec_fn=limit)
    assert f"{name}: File too large" in error
    assert (old.read_text(), files_in(tool)) == ("old\n", [model, name])


@pytest.mark.parametrize("command", ["run", "trace", "info", "--help"])
def test_a_full_device_is_an_error(tool, model, command):
    with open("/dev/full", "wb") as full:
        assert "No space left" in tool.error(command, model, data="1,2\n", stdout=full)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_old_file(tool, model, old, number):
    def heed():
        signal.signal(number, signal.SIG_DFL)

    with tool.start("run", model, "-o", old, bufsize=0, preexec_fn=heed) as process:
        process.stdin.write(b"1,2\n")
        while not any(file.stat().st_size for file in tool.folder.glob(".fwdprop-*")):
            assert process.poll() is None
            time.sleep(0.005)
        process.send_signal(number)
        assert process.wait(30) == -number
    assert (old.read_text(), files_in(tool)) == ("old\n", [model, old.name])


def test_a_closed_pipe_ends_it_quietly(tool, model):
    reader, writer = os.pipe()
    os.close(reader)
    assert tool.finish("run", model, data="1,2\n", stdout=writer) == (-signal.SIGPIPE, "", "")
    os.close(writer)


def test_devices(tool, model, old):
    assert tool.output("run", model, "-o", "/dev/null", data="1,2\n") == ""
    with old.open("ab") as appended:
        tool.output("run", model, "-o", "/dev/stdout", data="1,2\n", stdout=appended)
    assert old.read_text() == "old\n1,2\n"


@pytest.mark.parametrize("folder", ["/dev/fd", "/proc/self/fd"])
def test_a_file_named_by_its_descriptor_is_added_to(tool, model, old, folder):
    with old.open("r+b") as named, open(os.memfd_create("out"), "r+b") as nameless:
        for file, before in (named, b"old\n"), (nameless, b""):
            path = f"{folder}/{file.fileno()}"
            tool.output("run", model, "-o", path, data="1,2\n", pass_fds=[file.fileno()])
            assert file.read() == before + b"1,2\n"
    assert files_in(tool) == [model, old.name]


def test_a_missing_folder_is_named_as_the_cause(tool, model):
    error = tool.error("run", model, "-o", "missing/out.csv", data="1,2\n")
    assert "missing/out.csv: can't make a file in its folder: No such file" in error


def test_the_input_and_the_model_are_never_overwritten(tool, model, old):
    old.write_text("1,2\n")
    assert "this is the input" in tool.error("run", model, old, "-o", "./out.csv")
    assert "this is the model" in tool.error("run", model, old, "-o", model)
    with old.open("ab") as appended:
        assert "this is the input" in tool.error("run", model, old, stdout=appended)
    assert old.read_text() == "1,2\n"


def test_progress_shows_on_a_terminal_and_is_cleared(tool, model):
    (tool.folder / "in.csv").write_text("1,2\n" * 400_000)
    screen, terminal = pty.openpty()
    with tool.start("run", model, "in.csv", stderr=terminal) as process:
        os.close(terminal)
        assert select.select([process.stdout], [], [], 30)[0]
        time.sleep(0.6)  # the full pipe makes the work long
        assert len(process.stdout.read()) == 1_600_000
    shown = b""
    with contextlib.suppress(OSError):  # how a terminal reports its end
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    assert shown.startswith(b"\r[###") and b"%" in shown
    assert shown.endswith(b"\r\x1b[K")
