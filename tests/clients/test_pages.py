"""The pages, in Chromium."""

import forge
import pytest
from browser import Browser
from forge import Event, Recording
from tools import DATA, DEMO, perfsym
from toy import record_stacks

HOSTILE = "</script><img src=x>"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def show(chromium, tmp_path):
    def open_output(*arguments):
        perfsym(*arguments, "-o", tmp_path / "page.html")
        chromium.open(tmp_path / "page.html")
        return chromium

    yield open_output
    assert not chromium.seen("Runtime.exceptionThrown") and chromium.evaluate("document.images.length") == 0
    assert [request["request"]["url"][:5] for request in chromium.seen("Network.requestWillBeSent")] == ["file:"]


def tip_at(page, share, row, clicks=False):
    left, top, width = page.evaluate("(({x, y, width}) => [x, y, width])(graph.getBoundingClientRect())")
    page.point(left + share * width, top + 18 * row + 9, clicks)
    return page.evaluate("tip.hidden ? '' : tip.textContent")


def test_hover_zoom_search_and_bottom_up(show, tmp_path):
    path = record_stacks(Recording(), tmp_path, {"main;draw;read": 2, "main;parse;read": 6, "main": 2}).write(tmp_path)
    page = show("flamegraph", "--weight", "samples", "-i", path)
    assert tip_at(page, 0.5, 3).startswith("parse\n6 samples, 60.00%") and tip_at(page, 0.9, 3) == ""
    tip_at(page, 0.1, 3, clicks=True)
    assert tip_at(page, 0.9, 3).startswith("draw\n")
    page.evaluate("document.getElementById('search').focus()")
    page.call("Input.insertText", text="^re")
    assert page.evaluate("matched.textContent") == "80.00% matched"
    page.evaluate("flip.click()")
    assert tip_at(page, 0.5, 1).startswith("read\n8 samples") and tip_at(page, 0.7, 2).startswith("draw\n2 samples")


def test_hover_gives_the_file_and_line(show):
    assert "demo/tracer.cpp:" in tip_at(show("flamegraph", *DEMO), 0.5, 3)


def test_hostile_names_stay_text(show, tmp_path):
    path = record_stacks(Recording(), tmp_path, {HOSTILE: 1}, comm=HOSTILE).write(tmp_path)
    page = show("flamegraph", "-i", path, "--title", HOSTILE)
    assert [tip_at(page, 0.5, row).split("\n")[0] for row in (1, 2)] == [HOSTILE] * 2 and page.evaluate(
        "document.title"
    ) == HOSTILE


def test_cut_stacks_gather_under_one_root(show, tmp_path):
    recording = Recording(Event(fields=forge.USUAL | forge.REGS_USER | forge.STACK_USER, user_registers=0x1C0))
    recording.sample(0x10, chain=[], registers=[0, 0x7000, 0x10], stack=bytes(8))
    page = show("flamegraph", "-i", recording.write(tmp_path))
    assert [tip_at(page, 0.5, row).split("\n")[0] for row in (1, 2, 4)] == ["[cut stacks]", "[no-mapping]", "[unknown]"]


def test_a_differential_graph(show, tmp_path):
    before, after = (
        record_stacks(Recording(), tmp_path, {"main": count}, period=10**6).write(tmp_path, str(count))
        for count in (2, 4)
    )
    assert tip_at(show("diff", before, after), 0.5, 2) == "main\n2.00 ms → 4.00 ms (+100.00%)"


def test_the_picture_of_mappings(show, tmp_path):
    (tmp_path / "events").write_text((DATA / "overlap.txt").read_text().replace("libbig.so", HOSTILE))
    titles = show("maps", "--text", tmp_path / "events").evaluate(
        "[...picture.querySelectorAll('title')].map(title => title.textContent)"
    )
    assert sum("to the end" in title for title in titles) == 5 and all(HOSTILE in title for title in titles)
