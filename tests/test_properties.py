"""What must hold for any input, against plain models. Hypothesis shrinks what fails."""

import pytest
from dumps import FUNCTIONS, Dumps
from forge import Recording
from hypothesis import HealthCheck, given, settings, strategies as some
from tools import names, perfsym, samples_of

PAGE, PAGES, FINISHED_ROUND = 0x1000, 12, 68
seeded = settings(
    max_examples=60, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

process = some.integers(0, 3)
step = some.one_of(
    some.tuples(some.just("map"), process, some.integers(0, PAGES - 1), some.integers(1, 6), some.integers(0, 9)),
    some.tuples(some.just("fork"), process),
    some.tuples(some.just("exec"), process),
)


@seeded
@given(steps=some.lists(step, min_size=1, max_size=25))
def test_each_page_is_of_the_last_mapping_that_covers_it(tmp_path, steps):
    recording, spaces, expected = Recording(), [{}], []
    for number, (kind, index, *place) in enumerate(steps):
        index %= len(spaces)
        if kind == "map":
            start, length, offset = place
            recording.mmap((1 + start) * PAGE, length * PAGE, offset * PAGE, f"/file{number}", pid=10 + index)
            spaces[index] |= {start + page: (f"/file{number}", offset + page) for page in range(length)}
        elif kind == "fork":
            recording.fork(10 + len(spaces), 10 + index)
            spaces.append(dict(spaces[index]))
        else:
            recording.comm("new", pid=10 + index, is_exec=True)
            spaces[index] = {}
        for pid, space in enumerate(spaces, 10):
            for page in range(PAGES):
                recording.sample((1 + page) * PAGE, pid=pid)
                expected.append(f"({space[page][0]}+{space[page][1] * PAGE:#x})" if page in space else "([unknown])")
    text = perfsym("script", "-G", "-F", "ip,dso,dsoff", "-i", recording.write(tmp_path)).stdout
    assert text.split()[1::2] == expected


@seeded
@given(
    rounds=some.lists(some.lists(some.lists(some.integers(0, 19), max_size=5), max_size=3), max_size=6),
    is_pipe=some.booleans(),
)
def test_records_come_in_time_order(tmp_path, rounds, is_pipe):
    """Each round has some rings. As perf promises, no record is older than the latest of the round before last."""
    recording, samples, limits = Recording(), [], [1, 1]
    for rings in rounds:
        for delays in rings:
            for time in sorted(limits[-2] + delay for delay in delays):
                samples.append((time, len(samples) + 1))
                recording.sample(len(samples), time=time)
        recording.add(FINISHED_ROUND)
        limits.append(max([1, *(time for time, _ in samples)]))
    path, source = ("-", {"input": recording.as_pipe()}) if is_pipe else (recording.write(tmp_path), {})
    result = perfsym("script", "-G", "-F", "ip", "-i", path, **source)
    assert [int(word, 16) for word in result.stdout.split()] == [ip for _, ip in sorted(samples)]
    assert "late" not in result.stderr


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    return Dumps(tmp_path_factory.mktemp("dumps"))


@seeded
@given(
    stacks=some.lists(
        some.tuples(some.lists(some.sampled_from(FUNCTIONS), max_size=40), some.integers(2, 50)), min_size=1
    ),
    is_pipe=some.booleans(),
)
def test_a_compact_recording_has_the_stacks_of_its_dumps(dumps, stacks, is_pipe):
    del dumps.recording.records[2:]
    for functions, kept in stacks:
        dumps.add(" ".join(["root", *functions, "a"]), kept)
    path, source = ("-", {"input": dumps.recording.as_pipe()}) if is_pipe else (dumps.recording.write(dumps.folder), {})
    perfsym("compact", "-i", path, "-o", dumps.folder / "small", **source)
    assert [(names(sample), sample["end"]) for sample in samples_of(dumps.folder / "small")] == [
        (["a", *reversed(functions), "root"][:kept], "complete" if len(functions) + 2 <= kept else "dump-too-small")
        for functions, kept in stacks
    ]
