"""The pages, in Chromium and Firefox."""

import collections
import json
import random
import re
import shlex
import urllib.parse

import forge
import pytest
from browser import Chromium, Firefox
from forge import Event, Recording
from scheduler import DISK, SLEEPING, Scheduler
from tools import DATA, DEMO, PERFSYM, json_lines, perfsym, run, symbols_of
from toy import BASE, build_toy, record_stacks

HOSTILE = "</script><img src=x>"
COMPACT = {"separators": (",", ":"), "ensure_ascii": False}
START, MS = 10**9, 10**6


@pytest.fixture(scope="module", params=[Chromium, Firefox])
def browser(request, tmp_path_factory):
    running = request.param(tmp_path_factory.mktemp("profile"))
    yield running
    running.close()


@pytest.fixture
def show(browser, tmp_path):
    def open_output(*arguments):
        perfsym(*arguments, "-o", tmp_path / "page.html")
        browser.open(tmp_path / "page.html")
        return browser

    yield open_output
    assert browser.evaluate("[document.images.length, document.body.dataset.failure ?? '']") == [0, ""]
    assert set(browser.requests()) <= {(tmp_path / "page.source.js").as_uri()}


def tip_at(page, share, row, clicks=False, button=0):
    left, top, width, _ = page.box("#graph")
    page.point(left + share * width, top + 18 * row + 9, clicks, button)
    return page.text("tip")


def search(page, text):
    page.click("#search")
    page.press("Escape")
    page.click("#search")
    page.press(*text)
    return page.text("matched")


def follow_link(page, **state):
    """As when a link is pasted into the address bar."""
    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in state.items()}
    page.evaluate(
        f"(history.pushState(null, '', '#{urllib.parse.urlencode(texts)}'), dispatchEvent(new Event('popstate')))"
    )


def type_into(page, field, text):
    left, top, _, height = page.box(field)
    page.point(left + 5, top + height / 2, True)
    page.evaluate("new Promise((done) => setTimeout(done, 50))")
    page.press("End", *["Backspace"] * 10, *text)


def type_range(page, first, last):
    """In milliseconds."""
    type_into(page, "#to", str(last / 1000))
    type_into(page, "#from", str(first / 1000))
    page.press("Tab")
    page.wait_for(f"location.hash.includes('{urllib.parse.quote(f'[{first * MS},{last * MS}]')}')")


def add_transform(page, pattern):
    page.click("#transform")
    page.press(*pattern)
    page.click("#menu input[type=submit]")


def rows_of(page, pane):
    """Each cell's exact value, or else the first line of its full text."""
    cell = "(cell) => cell.dataset.value ? Number(cell.dataset.value) : cell.title.split('\\n')[0]"
    return page.evaluate(f"[...document.querySelectorAll('#{pane} tbody tr')].map((row) => [...row.cells].map({cell}))")


def costs_of(page):
    return {row[-1]: (row[0], row[1]) for row in rows_of(page, "ranking")}


def test_hover_zoom_and_bottom_up(show, tmp_path):
    path = record_stacks(Recording(), tmp_path, {"main;draw;read": 2, "main;parse;read": 6, "main": 2}).write(tmp_path)
    page = show("flamegraph", "--weight", "samples", "-i", path)
    assert tip_at(page, 0.5, 3).startswith("parse\n6 samples, 60.00%") and tip_at(page, 0.9, 3) == ""
    tip_at(page, 0.1, 3, clicks=True)
    assert search(page, "re").startswith("80.00% of 10 samples, in 2 places")
    page.press("Escape")
    assert tip_at(page, 0.9, 3).startswith("draw\n") and page.text("matched") == ""
    page.click("#flip")
    assert tip_at(page, 0.5, 1).startswith("read\n8 samples") and tip_at(page, 0.7, 2).startswith("draw\n2 samples")


def test_a_search_is_text_and_steps_through_thin_boxes(show, tmp_path):
    stacks = {"main;operator*": 4997, "main;a;operator+": 2, "main;b;operator+": 1}
    page = show("flamegraph", "--weight", "samples", "-i", record_stacks(Recording(), tmp_path, stacks).write(tmp_path))
    assert search(page, "operator+").startswith("0.06% of 5,000 samples, in 2 places")
    for caller in "aba":
        page.press("Enter")
        assert tip_at(page, 0.5, 3).startswith(f"{caller}\n") and tip_at(page, 0.5, 4).startswith("operator+\n")
    page.click("#regex")
    assert page.text("matched").startswith("100.00%")
    assert search(page, "(a").startswith("Not a pattern") and "something else" in search(page, "a(?=b)")


def test_labels_keep_the_functions_own_name(show, tmp_path):
    name = "std::generate<" + "long::" * 12 + "iterator, work()::<lambda()> >"
    page = show("flamegraph", "-i", record_stacks(Recording(), tmp_path, {f"main;{name}": 1}).write(tmp_path))
    page.click("#functions")
    page.click("#ranking tbody tr")
    assert "std::generate<…>" in page.text("ranking")


def test_deep_stacks_are_in_view_after_each_change(show, tmp_path):
    stack = ";".join(f"f{depth}" for depth in range(120))
    page = show("flamegraph", "-i", record_stacks(Recording(), tmp_path, {stack: 1}).write(tmp_path))
    for control in "#reset", "#flip":
        assert tip_at(page, 0.5, 5, clicks=True).startswith("f3\n")
        page.evaluate("document.getElementById('viewport').scrollTo(0, 18 * 20)")
        page.wait_for("document.getElementById('tip').textContent.startsWith('f23')")
        page.click(control)
        assert tip_at(page, 0.5, 0).startswith("all\n")


def test_the_hottest_line_is_that_of_all_stacks(show):
    page = show("flamegraph", *DEMO)
    assert "demo/tracer.cpp:" in tip_at(page, 0.5, 3)
    page.click("#flip")
    lines = json_lines("report", *DEMO, "--sort", "line")
    for share in range(1, 60, 3):
        name, _, position, *_ = tip_at(page, share / 100, 1).split("\n")
        own = [row for row in lines if row["function"] == name]
        most = max(row["self_period"] for row in own)
        assert position in [f"{row['file']}:{row['line']}" for row in own if row["self_period"] == most]


@pytest.mark.parametrize("command", ["flamegraph", "view"])
def test_hostile_names_stay_text(show, tmp_path, command):
    path = record_stacks(Recording(), tmp_path, {HOSTILE: 1}, comm=HOSTILE).write(tmp_path)
    page = show(command, "-i", path, "--title", HOSTILE)
    assert [tip_at(page, 0.5, row).split("\n")[0] for row in (1, 2)] == [HOSTILE] * 2
    assert page.evaluate("document.title") == HOSTILE
    page.press("3")
    assert list(costs_of(page)) == [HOSTILE]


def test_cut_stacks_gather_under_one_root_with_their_cure(show, tmp_path):
    recording = Recording(Event(fields=forge.USUAL | forge.REGS_USER | forge.STACK_USER, user_registers=0x1C0))
    recording.sample(0x10, chain=[], registers=[0, 0x7000, 0x10], stack=bytes(8))
    page = show("view", "-i", recording.write(tmp_path))
    assert [tip_at(page, 0.5, row).split("\n")[0] for row in (1, 2, 4)] == ["[cut stacks]", "[no-mapping]", "[unknown]"]
    assert json_lines("doctor", "-i", recording.write(tmp_path))[1]["cure"] in tip_at(page, 0.5, 2)


def test_no_samples_and_very_many_threads(show, tmp_path):
    for command in "flamegraph", "view":
        assert "it has no samples" in show(command, "-i", Recording().write(tmp_path)).text("note")
    recording = record_stacks(Recording(), tmp_path, {"main": 1})
    for tid in range(100, 5100):
        recording.comm(f"t{tid}", tid=tid).sample(BASE + 0x1010, tid=tid)
    assert tip_at(show("view", "-i", recording.write(tmp_path)), 0.5, 2).startswith("main\n5.00 ms, 100.00%")


def test_a_comparison_leaves_out_callers_that_one_side_has(show, tmp_path):
    paths = []
    for name, stacks in [("a", {"main;work": 2, "main;old": 1}), ("b", {"thread;run;work": 4, "thread;run;new": 2})]:
        (tmp_path / name).mkdir()
        paths.append(record_stacks(Recording(), tmp_path / name, stacks, period=MS).write(tmp_path / name))
    page = show("diff", *paths)
    assert tip_at(page, 0.9, 1).startswith("work\n2.00 ms → 4.00 ms (+100.00%)") and "thread" in page.text("note")
    page.click("#outer")
    assert tip_at(page, 0.9, 1).startswith("thread\n")
    page = show("view", "-i", *paths)
    page.click("#baseline")
    follow_link(page, tab="functions", recording=1, baseline={"recording": 0, "tids": [], "range": None})
    assert {name: self / MS for name, (self, _) in costs_of(page).items() if self} == {"work": 2, "new": 2, "old": -1}
    assert page.text("line").startswith(f"perfsym diff {paths[0]} {paths[1]} --stitch")


@pytest.fixture
def spike(tmp_path):
    """Thread 7 works for 100 ms. Thread 8 collects from 40 to 59 ms."""
    at = build_toy(tmp_path / "toy", "main", "work", "collect")
    recording = Recording().comm("app").mmap(BASE, 0x2000, 0, tmp_path / "toy").comm("gc", tid=8)
    for time in range(101):
        recording.sample(at["work"], [at["main"]], time=START + time * MS, period=MS)
        if 40 <= time < 60:
            recording.sample(at["collect"], tid=8, time=START + time * MS, period=MS)
    return recording.write(tmp_path)


def test_dragging_threads_and_the_url(show, spike, tmp_path):
    page = show("view", "-i", spike)
    left, top, width, _ = page.box("#ruler")
    page.drag((left + 0.305 * width, top + 9), (left + 0.495 * width, top + 9))
    page.press("3")
    planted = {"work": (19 * MS, 19 * MS), "main": (0, 19 * MS), "collect": (10 * MS, 10 * MS)}
    assert costs_of(page) == planted
    page.click("#lane2")
    assert costs_of(page) == {"collect": planted["collect"]}
    page.open(tmp_path / "page.html", page.evaluate("location.hash"))
    page.click("#threads")
    assert costs_of(page) == planted
    page.evaluate("history.back()")
    page.wait_for("!!document.getElementById('threads')")
    page.click("#order")
    assert tip_at(page, 0.9, 1).startswith("collect\n") and tip_at(page, 0.2, 0) == ""
    page.open(tmp_path / "page.html", "#edits=[")
    assert "starts over" in page.text("note")


def test_the_heat_map_and_the_keyboard(show, spike):
    page = show("view", "-i", spike)
    page.click("#heatMap")
    left, top, width, height = page.box("#heat")
    column = (width - 70) / 101
    page.drag((left + 70 + 50.5 * column, top + 21), (left + 70 + 54.5 * column, top + height - 10))
    assert page.text("whole") == "10.00 ms"
    page.evaluate("document.getElementById('graph').focus()")
    page.press("ArrowDown", "ArrowRight", "ArrowDown")
    assert page.text("tip").startswith("collect\n")
    page.press("m", "ArrowDown", "ArrowDown", "ArrowDown", "Enter")
    assert page.text("whole") == "10.00 ms; the transforms keep 50.00%" and "--focus '^collect$'" in page.text("line")


def assert_command_agrees(page):
    _, *command = shlex.split(page.text("line").split("; perfsym ")[0])
    weight = "samples" if "samples" in command else "period"
    expected = collections.defaultdict(set)
    for row in json_lines(*command):
        expected[row["function"]].add((row[f"self_{weight}"], row[f"total_{weight}"]))
    shown = collections.defaultdict(set)
    for row in rows_of(page, "ranking"):
        shown[row[-1]].add((row[0], row[1]))
    assert sorted(map(sorted, shown.values())) == sorted(map(sorted, expected.values())), command
    return len(shown)


def test_random_questions_get_the_commands_answers(show, tmp_path):
    chance = random.Random(5)
    names = [f"f{number}" for number in range(8)]
    at = build_toy(tmp_path / "toy", *names)
    recording = Recording().comm("app").mmap(BASE, 0x2000, 0, tmp_path / "toy")
    for time in range(500):
        innermost, *callers = (at[name] for name in chance.choices(names, k=chance.randint(1, 7)))
        recording.sample(
            innermost, callers, tid=chance.randint(7, 9), time=START + time * MS, period=chance.randint(1, 9)
        )
    forged = ["-i", recording.write(tmp_path), "--ignore", "f[[:digit:]]{2}|f7"], ["f[01]", "f2", "f[345]", "toy"]
    real = [*DEMO, "--no-stitch"], ["^trace", "std::", "operator", "libc", r"tracer\.cpp", "^main$"]
    for (inputs, patterns), span, tids in [(forged, 500 * MS, [7, 8, 9]), (real, 200 * MS, [])]:
        page = show("view", *inputs)
        folder = str(tmp_path) if tids else "demo"
        sizes = []
        for _ in range(25):
            options = ["focus", "ignore", "hide", "show-from", "hide-binary"]
            edits = [[option, chance.choice(patterns)] for option in chance.sample(options, chance.randint(0, 2))]
            edits += chance.sample(
                [["hide-runtime", ""], ["fold-recursion", ""], ["mine", folder]], chance.randint(0, 2)
            )
            follow_link(
                page,
                tab="functions",
                rows=9999,
                range=sorted(chance.sample(range(span), 2)),
                tids=chance.sample(tids, chance.randint(0, len(tids))),
                edits=edits,
                bySamples=chance.random() < 0.3,
            )
            sizes.append(assert_command_agrees(page))
        assert sum(size > 2 for size in sizes) > 10


@pytest.mark.parametrize("row", ["tr:not(:has(i))", "tr:has(i)"])
def test_source_and_instructions_equal_annotates(show, row):
    page = show("view", *DEMO, "--no-stitch", "--source-map", f"demo={DEMO[1].parent}")
    type_range(page, 10, 150)
    page.click("#functions")
    page.click(f"#ranking tbody {row}")
    page.click("#source")
    _, *command = shlex.split(page.text("line"))
    listed = [row for row in json_lines(*command) if row["total_period"]]
    shown = {row[3]: row[:2] for row in rows_of(page, "instructions") if len(row) > 2 and row[1]}
    assert listed and shown == {row["vaddr"][2:]: [row["period"], row["total_period"]] for row in listed}
    lines = {int(row[3]): row[:2] for row in rows_of(page, "lines") if len(row) > 2 and row[1]}
    assert lines == {row["own_line"]: [row["own_line_period"], row["own_line_total_period"]] for row in listed}
    source = (DEMO[1].parent / "tracer.cpp").read_text().splitlines()
    assert all(source[line - 1] in page.text("lines") for line in lines)


@pytest.mark.parametrize("options, beside", [([], "own"), ([], None), ([], "other"), (["--with-source"], None)])
def test_source_is_shown_only_where_it_belongs(browser, tmp_path, options, beside):
    inputs = [*DEMO, "--source-map", f"demo={DEMO[1].parent}"]
    for name, more in ("own", options), ("other", ["--time", "0%-50%"]):
        perfsym("view", *inputs, *more, "-o", tmp_path / f"{name}.html")
    (tmp_path / "sent").mkdir()
    if beside:
        (tmp_path / f"{beside}.source.js").rename(tmp_path / "sent/own.source.js")
    browser.open((tmp_path / "own.html").rename(tmp_path / "sent/own.html"))
    browser.click("#functions")
    browser.click("#ranking tbody tr:not(:has(i))")
    browser.click("#source")
    lines = [line.strip() for line in (DEMO[1].parent / "tracer.cpp").read_text().splitlines() if len(line) > 30]
    has_source = beside == "own" or bool(options)
    assert any(line in browser.text("lines") for line in lines) == has_source
    assert ("own.source.js" in browser.text("main")) != has_source and rows_of(browser, "lines")


def test_what_the_command_line_removes_still_counts_for_the_whole(show, spike):
    page = show("view", "-i", spike, "--focus", "collect")
    assert page.text("whole") == "121.00 ms; the transforms keep 16.53%"
    type_range(page, 50, 69)
    page.click("#functions")
    assert page.text("whole") == "30.00 ms; the transforms keep 33.33%" and assert_command_agrees(page) == 1


def test_thread_states_come_with_the_samples(show, tmp_path):
    at = build_toy(tmp_path / "toy", "work")
    recording = (
        Recording(Event(flags=(forge.CONTEXT_SWITCH,)))
        .comm("app", time=0)
        .mmap(BASE, 0x2000, 0, tmp_path / "toy", time=0)
    )
    recording.sample(at["work"], time=START).switch(True, time=START + 10 * MS).switch(False, time=START + 70 * MS)
    path = recording.sample(at["work"], time=START + 100 * MS).write(tmp_path)
    page = show("view", "-i", path)
    assert "sleeping" in page.text("time") and page.text("whole") == "2.0 µs"
    lane = "document.querySelector('#lanes canvas')"
    pixel = f"[...{lane}.getContext('2d').getImageData({lane}.width * %s, {lane}.height - 3, 1, 1).data]"
    running, sleeping = (page.evaluate(pixel % share) for share in (0.85, 0.4))
    assert running[1] > 1.5 * running[2] and sleeping[2] > sleeping[1] > sleeping[0]
    page = show("view", "-i", path, "--wall")
    type_range(page, 5, 30)
    page.click("#functions")
    assert costs_of(page) == {"work": (5 * MS, 5 * MS), "[no stack]": (20 * MS, 20 * MS)}
    assert_command_agrees(page)


def test_the_picture_of_mappings(show, tmp_path):
    text = (DATA / "overlap.txt").read_text().replace("libbig.so", HOSTILE)
    (tmp_path / "events").write_text(text)
    titles = "[...document.querySelectorAll('svg title')].map((title) => title.textContent)"
    first = show("maps", "--text", tmp_path / "events").evaluate(titles)
    assert sum("to the end" in title for title in first) == 5 and all(HOSTILE in title for title in first)

    recording = Recording().mmap(BASE, 0x1000, 0, "/one", pid=7).mmap(BASE, 0x1000, 0, "/two", pid=8)
    page = show("maps", "-i", recording.write(tmp_path))
    page.press("Tab", "ArrowDown")
    page.wait_for(f"{titles}[0].startsWith('/two')")
    page.evaluate("history.back()")
    page.wait_for(f"{titles}[0].startsWith('/one')")
    assert re.search(r"\b7\b", page.evaluate("document.getElementById('space').value"))


def test_a_transform_is_typed_and_added(show, spike):
    page = show("view", "-i", spike)
    add_transform(page, "(?i)COLLECT")
    assert page.text("edit0") == "× --focus (?i)COLLECT" and "keep 16.53%" in page.text("whole")


def test_the_keyboard_reaches_every_control_and_is_never_lost(show, spike):
    page = show("view", "-i", spike)
    reached = set()
    for _ in range(40):
        page.press("Tab")
        reached.add(page.evaluate("document.activeElement.id"))
        if "copyLine" in reached:
            break
    controls = "[...document.querySelectorAll('button:enabled, input, select')].map(({id}) => id)"
    assert reached >= {*page.evaluate(controls), "graph", "ruler"}
    tip_at(page, 0.1, 2, clicks=True)
    page.press("3", "1")
    assert not page.evaluate("document.getElementById('reset').disabled")
    page.click("#reset")
    assert page.evaluate("document.activeElement.id") == "graph"


@pytest.mark.parametrize("pattern", ["tracer.cpp", "libc", "^tracer$", "trace"])
def test_a_search_gives_the_share_that_focus_does(show, pattern):
    page = show("view", *DEMO)
    page.click("#regex")
    share = sum(row["self_percent"] for row in json_lines("report", *DEMO, "--focus", pattern))
    found = search(page, pattern)
    assert (0 if found == "No match" else float(found.split("%")[0])) == pytest.approx(share, abs=0.02)


def test_a_typed_range_and_the_click_after_it_both_count(show, spike):
    page = show("view", "-i", spike)
    type_range(page, 0, 10)
    type_into(page, "#from", "0.04")
    type_into(page, "#to", "0.05")
    page.click("#functions")
    page.wait_for("document.getElementById('whole').textContent === '22.00 ms'")
    assert costs_of(page)["collect"] == (11 * MS, 11 * MS)


def test_a_comparison_sums_up_what_it_shows(show, spike):
    page = show("view", "-i", spike)
    type_range(page, 40, 44)
    page.click("#baseline")
    type_range(page, 50, 100)
    add_transform(page, "collect")
    assert page.text("whole") == "5.00 ms → 10.00 ms (+100.00%)" and page.text("baseline").startswith("× before: ")


def test_a_thread_has_its_name_of_that_time(show, tmp_path):
    at = build_toy(tmp_path / "toy", "work")
    recording = Recording().comm("old", time=0).mmap(BASE, 0x2000, 0, tmp_path / "toy", time=0)
    recording.sample(at["work"], time=START, period=9000).comm("new", time=START + MS)
    page = show("view", "-i", recording.sample(at["work"], time=START + 2 * MS).write(tmp_path))
    page.click("#lane0")
    assert (page.text("lane0"), page.text("threads")) == ("new 7", "× new 7")
    type_range(page, 0, 1)
    assert page.text("threads") == "× old 7"


@pytest.fixture
def stalls(tmp_path):
    """Thread 7 waits for the disk from 10 to 20 ms, and for thread 8 from 30 to 80 ms. It runs again at 82 ms."""
    life = Scheduler(tmp_path)
    life.recording.comm("holder", tid=8, time=0)
    life.sample(0, "work").leave(10, "read", DISK).wake(20, flags=8).back(20).sample(25, "work")
    life.leave(30, "lock", SLEEPING).sample(50, "work", 8).wake(80).back(82)
    return life.sample(100, "work").write()


@pytest.mark.parametrize("options", [[], ["--wall"]])
def test_a_stall_has_its_stack_and_leads_to_its_waker(show, stalls, options):
    page = show("view", "-i", stalls, *options)
    page.click("button[data-tids='7']")
    page.click("#order")
    assert tip_at(page, 0.15, 2).startswith("read\n") and "Ended by an interrupt" in page.text("tip")
    assert tip_at(page, 0.4, 2).startswith("lock\n") and "Ended by holder 8" in page.text("tip")
    tip_at(page, 0.4, 2, clicks=True)
    assert "After 50.00 ms, holder 8 ended this wait at 0.080000 s" in page.text("waker")
    assert [row[0] for row in rows_of(page, "waker")] == ["unlock"]
    page.click("#meanwhile")
    assert (page.text("threads"), page.text("range")) == ("× holder 8", "× 0.03 to 0.08 s")


def test_a_filter_keeps_other_threads_wakers_out_of_the_page(stalls):
    assert "unlock" in perfsym("view", "--wall", "-i", stalls, "-o", "-").stdout
    assert '"unlock"' not in perfsym("view", "--wall", "--tid", 7, "-i", stalls, "-o", "-").stdout


def test_functions_with_wall_are_the_reports_rows(show, stalls):
    page = show("view", "-i", stalls, "--wall", "--tid", 7)
    page.click("#functions")
    shown = {(row[3], row[-1]): row[0] / MS for row in rows_of(page, "ranking")}
    assert shown == {("running", "work"): 38, ("disk", "read"): 10, ("sleeping", "lock"): 50, ("runnable", "lock"): 2}
    assert_command_agrees(page)
    page.click("#heatMap")
    canvas = "document.getElementById('heat')"
    opacity = f"{canvas}.getContext('2d').getImageData({canvas}.width * %s, {canvas}.height - 30, 1, 1).data[3]"
    assert max(page.evaluate(opacity % share) for share in (0.95, 0.953)) > 100 + page.evaluate(opacity % 0.55)


def test_lanes_are_grouped_by_name(show, tmp_path):
    recording = Recording()
    for pid in range(100, 150):
        recording.comm("cc" if pid % 5 else "ld", pid=pid, tid=pid).sample(BASE, pid=pid, tid=pid, period=MS)
    page = show("view", "-i", recording.write(tmp_path))
    assert page.text("lanes") == "cc × 40" + "ld × 10"
    page.click("#lane1")
    assert page.text("whole") == "10.00 ms"
    page.click("#groupLanes")
    type_into(page, "#laneFilter", "ld 14")
    assert page.text("lanes") == "ld 140" + "ld 145"


def test_one_lambda_is_hidden(show, tmp_path):
    (tmp_path / "a.cpp").write_text("int main() {\n[](int) {}(1);\n[](int) {}(2);\n}")
    run("g++", "-g", "-no-pie", tmp_path / "a.cpp", "-o", tmp_path / "a")
    symbols = symbols_of(tmp_path / "a")
    recording = Recording().comm("app").mmap(BASE, 0x3000, 0, tmp_path / "a")
    for weight, name in enumerate(sorted(name for name in symbols if name.startswith("_ZZ4main")), 1):
        recording.sample(symbols[name][0], [symbols["main"][0] + 1], period=weight * MS)
    page = show("view", "-i", recording.write(tmp_path))
    page.click("#functions")
    page.click("#ranking tbody tr", button=2)
    hide = page.evaluate("[...menu.children].findIndex((item) => item.textContent.endsWith('--hide'))")
    page.click(f"#menu > :nth-child({hide + 1})")
    assert sorted(costs_of(page).values()) == [(MS, MS), (2 * MS, 3 * MS)] and assert_command_agrees(page) == 2


def test_a_named_function_has_no_finding_of_unnamed_ones(show, tmp_path):
    at = build_toy(tmp_path / "toy", "main")
    recording = Recording().comm("app").mmap(BASE, 0x2000, 0, tmp_path / "toy")
    page = show("view", "-i", recording.sample(BASE + 8, [at["main"]]).write(tmp_path))
    assert "no symbol" not in tip_at(page, 0.5, 2) and "no symbol" in tip_at(page, 0.5, 3)


def test_folding_recursion_leaves_self_in_source(show, tmp_path):
    stacks = {"main;f;f;f": 5, "main;f;g;f": 2, "main;f": 1}
    path = record_stacks(Recording(), tmp_path, stacks, period=MS).write(tmp_path)
    page = show("view", "-i", path, "--fold-recursion")
    page.click("#source")
    assert "takes 8.00 ms itself" in page.text("note")
    assert sum(row[2] for row in rows_of(page, "instructions") if len(row) > 2) == 8 * MS


def test_a_replaced_mapping_is_drawn_before_its_replacement(show, tmp_path):
    recording = Recording().mmap(BASE, 0x3000, 0, "/old").mmap(BASE, 0x3000, 0, "/new").mmap(BASE, 0x1000, 0, "/part")
    page = show("maps", "-i", recording.write(tmp_path))
    middle = "((box) => [box.x + box.width / 2, box.y + box.height / 2])(bar.getBoundingClientRect())"
    seen = f"[...document.querySelectorAll('rect')].map((bar) => document.elementFromPoint(...{middle}) === bar)"
    names = page.evaluate("[...document.querySelectorAll('rect')].map((bar) => bar.textContent.split('\\n')[0])")
    assert {*names} == {"/old", "/new", "/part"} and all(page.evaluate(seen))


@pytest.mark.parametrize("browser", [Chromium], indirect=True)
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_checker_of_accessibility_finds_nothing_serious(show, browser, stalls, scheme):
    browser.prefer(scheme)
    checker = (PERFSYM.parents[1] / "js/node_modules/axe-core/axe.min.js").read_text()
    serious = "violations.filter(({impact}) => ['serious', 'critical'].includes(impact))"
    found = f"axe.run().then(({{violations}}) => {serious}.map(({{id, nodes}}) => [id, nodes[0].failureSummary]))"
    for inputs in [*DEMO, "--source-map", f"demo={DEMO[1].parent}"], ["--wall", "-i", stalls]:
        page = show("view", *inputs)
        page.evaluate(f"{checker}; 0")
        steps = "flame functions ranking>table>tbody>tr source order findings heatMap baseline functions transform"
        for control in steps.split():
            page.click(f"#{control}")
            assert page.evaluate(found) == [], control
    browser.prefer("light")


def test_a_random_walk_has_no_error_and_can_be_undone(show, spike):
    page, chance = show("view", "-i", spike), random.Random(3)
    shown = "[location.hash, document.getElementById('chips').textContent, document.getElementById('line').textContent]"
    controls = "[...document.querySelectorAll('button:enabled, tbody tr[id]')].filter((one) => one.offsetWidth)"
    for _ in range(60):
        before = page.evaluate(shown)
        ids = [name for name in page.evaluate(f"{controls}.map(({{id}}) => id)") if name and "copy" not in name]
        page.click("#" + chance.choice(ids))
        if page.evaluate("document.getElementById('menu').open"):
            page.press("Escape")
        after = page.evaluate(shown)
        if "tab=functions" in after[0] and "baseline" not in after[0] and "search" not in after[0]:
            assert_command_agrees(page)
        for step, expected in [("back", before), ("forward", after)] if after[0] != before[0] else []:
            page.evaluate(f"history.{step}()")
            page.wait_for(f"JSON.stringify({shown}) === {json.dumps(json.dumps(expected, **COMPACT))}")
