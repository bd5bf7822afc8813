"""Every subcommand can be called, and users' mistakes end in one line."""

import pytest

import simreader
from simreader.cli import main

COMMANDS = "status step import-model score export init check power models prune".split()


def exit_code_of(*arguments):
    with pytest.raises(SystemExit) as end:
        main(list(arguments))
    return end.value.code


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(command, capsys):
    assert exit_code_of(command, "--help") == 0
    assert f"simreader {command}" in capsys.readouterr().out


def test_the_version_is_printed(capsys):
    assert exit_code_of("--version") == 0
    assert capsys.readouterr().out == f"{simreader.__version__}\n"


def test_a_mistake_gets_one_line():
    assert exit_code_of("init", "mine") == 0
    message = "simreader: mine/config.yaml exists already, and was left as it is."
    assert exit_code_of("init", "mine") == message
