"""`browse`, `top` and the pager, in a real terminal."""

import shlex
import time

import pytest
from forge import Recording
from tools import DEMO, ENVIRONMENT, PERFSYM, build_chain, names, perfsym, run, samples_of
from toy import record_stacks


class Terminal:
    def __init__(self, folder):
        self.folder = folder

    def tmux(self, *words):
        return run("tmux", "-S", self.folder / "socket", *words, cwd=self.folder).stdout

    def start(self, *arguments, **settings):
        variables = [f"{name}={value}" for name, value in (ENVIRONMENT | {"TERM": "xterm-256color"} | settings).items()]
        line = shlex.join(["env", "-i", *variables, str(PERFSYM), *map(str, arguments)])
        ending = "echo ended with $? $(stty -a | grep -o '[-]*icanon'); sleep 99"
        self.tmux("-u", "new-session", "-d", "-x", 80, "-y", 24, f"trap : INT; {line}; {ending}")

    def press(self, *keys, until):
        """Returns the lines of the screen, once it has that text."""
        if keys:
            self.tmux("send-keys", *keys)
        deadline = time.monotonic() + 30
        while until not in (screen := self.tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.03)
        return screen.splitlines()


@pytest.fixture
def terminal(tmp_path):
    yield Terminal(tmp_path)
    Terminal(tmp_path).tmux("kill-server")


def printed(*arguments):
    text = perfsym(*arguments, env={"COLUMNS": "80"}, cwd="/").stdout
    return [line[:80].rstrip() for line in text.splitlines()]


def test_the_figures_are_those_of_the_commands(terminal):
    terminal.start("browse", *DEMO)
    terminal.press(until="|all")
    assert terminal.press("3", until="Self time")[1:15] == printed("report", *DEMO)[:14]
    screen = terminal.press("5", "p", until="perfsym annotate")
    terminal.tmux("resize-window", "-x", 400)
    (line,) = [line for line in terminal.press("q", until="ended with 0 icanon") if line.startswith("perfsym annotate")]
    _, *command = shlex.split(line)
    assert any("%" in line for line in screen) and set(screen[1:-1]) <= set(printed(*command))


def test_zoom_search_transforms_and_the_mouse_in_a_plain_terminal(terminal, tmp_path):
    stacks = {"main;draw;größe": 2, "main;parse;\x1b[2Jread": 6, "main": 2}
    terminal.start("browse", "-i", record_stacks(Recording(), tmp_path, stacks).write(tmp_path), LC_ALL="C", NO_COLOR=1)
    assert "|gr??e" in terminal.press(until="[2Jread")[6]
    terminal.press("/", "draw", "Enter", until="draw matches 20.00%")
    assert "parse" not in "".join(terminal.press("f", until="keep 20.00%"))
    terminal.press("u", "Escape", until="|parse")
    terminal.tmux("send-keys", "-l", "\x1b[<0;40;6M\x1b[<0;40;6m")
    terminal.press(until="60.00% (6.0 us), self 0.00%: parse")
    terminal.press("C-c", until="icanon")


def test_top_shows_pauses_and_saves(terminal, tmp_path):
    terminal.start("top", build_chain(tmp_path), 10**12)
    terminal.press(until="|middle")
    terminal.press("Space", until="Paused")
    terminal.press("w", until="Wrote top.data")
    terminal.press("q", until="ended with 0 icanon")
    assert sum("middle" in names(sample) for sample in samples_of(tmp_path / "top.data")) > 20


def test_a_long_answer_goes_through_the_pager(terminal):
    terminal.start("report", *DEMO, "--sort", "line", PAGER="sed -n 's/^/paged /; 1p'")
    assert terminal.press(until="ended with 0")[0].startswith("paged ")


def test_without_a_terminal_another_command_is_named():
    assert "perfsym report" in perfsym("browse", *DEMO, status=1).stderr
    assert "perfsym run" in perfsym("top", "true", status=1).stderr
