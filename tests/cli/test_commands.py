"""The command line that all commands share."""

import pytest


def test_every_command_has_help(echofield):
    listed = echofield("--help").stdout.split("commands:\n")[1]
    names = [line.split()[0] for line in listed.splitlines()]
    assert {"simulate", "info"} <= set(names)
    for name in names:
        assert f"usage: echofield {name}" in echofield(name, "--help").stdout


def test_the_version_is_printed_once(echofield):
    alone = echofield("--version").stdout
    assert alone.startswith("echofield 0.")
    assert echofield("--version", ranks=2).stdout == alone


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "a command is missing"),
        (["simulat"], 'did you mean "simulate"?'),
        (["simulate", "mras", "--ouput", "x"], 'did you mean "--output"?'),
        (["simulate", "mras"], "-o DIR is missing"),
        (["simulate", "-o", "x"], "JOB is missing"),
        (["simulate", "mras", "-o", ""], "--output is empty"),
        (["simulate", "mras", "-o", "x", "-o", "y"], "--output is given twice"),
        (["simulate", "mras", "-o", "x", "--device", "gpu"], "auto, cpu or cuda"),
        (["info", "a", "b"], '"b" is one argument too many'),
        (["info", "absent"], "absent: No such file"),
        (["info", "."], "not a dataset"),
    ],
)
def test_misuse_is_explained(echofield, tmp_path, words, message):
    assert message in echofield.refuses(*words, cwd=tmp_path)
    assert not any(tmp_path.iterdir())


def test_cuda_is_refused_in_one_line(echofield, tmp_path):
    message = echofield.refuses("simulate", "mras", "-o", tmp_path, "--device", "cuda")
    assert message.count("\n") == 1
    assert "no CUDA" in message


def test_results_that_cannot_be_written_are_a_failure(echofield):
    result = echofield("--version", wrapper=["sh", "-c", '"$@" > /dev/full', "sh"], check=False)
    assert result.returncode == 1
    assert "standard output" in result.stderr
