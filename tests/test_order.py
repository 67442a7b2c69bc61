"""Records come out in time order, however far the reader is ahead."""

import json
from collections import Counter
from random import Random

import pytest
from forge import IP, RAW, TID, TIME, Event, Recording
from tools import folded, perfsym, run
from toy import record_stacks

FINISHED_ROUND, COMPRESSED = 68, 81


def addresses_in(recording, tmp_path, form):
    source = {"input": recording.as_pipe()} if form == "pipe" else {}
    result = perfsym("script", "-G", "-F", "ip", "-i", "-" if source else recording.write(tmp_path), **source)
    return [int(word, 16) for word in result.stdout.split()], result.stderr


@pytest.mark.parametrize("form", ["file", "pipe"])
@pytest.mark.parametrize("lengths", [[3] * 400, [9000, 10, 300, 9000, 1, 700]], ids=["short", "uneven"])
def test_rounds_of_overlapping_rings_are_merged(tmp_path, form, lengths):
    chance, recording, samples = Random(1), Recording(), []
    for number, length in enumerate(lengths, 1):
        # A ring may still hold records from the time of the round before.
        for first, last in (1000 * number, 1000 * number + 900), (1000 * number - 500, 1000 * number + 500):
            for time in sorted(chance.randrange(first, last) for _ in range(length)):
                samples.append((time, len(samples) + 1))
                recording.sample(len(samples), time=time)
        recording.add(FINISHED_ROUND)
    assert addresses_in(recording, tmp_path, form) == ([ip for _, ip in sorted(samples)], "")


def test_records_in_no_order_keep_their_order_at_equal_times(tmp_path):
    chance, recording = Random(1), Recording()
    samples = [(chance.randrange(1, 500), ip) for ip in range(1, 40000)]
    for time, ip in samples:
        recording.sample(ip, time=time)
    assert addresses_in(recording, tmp_path, "file")[0] == [ip for _, ip in sorted(samples)]


@pytest.mark.parametrize("form", ["file", "pipe"])
def test_a_late_record_comes_with_its_round(tmp_path, form):
    recording = Recording()
    for number in range(4):
        for ip in range(1000 * number + 1, 1000 * number + 1001):
            recording.sample(ip, time=ip)
        if number == 2:
            recording.sample(0xDEAD, time=900)
        recording.add(FINISHED_ROUND)
    addresses, warnings = addresses_in(recording, tmp_path, form)
    assert addresses == [*range(1, 1001), 0xDEAD, *range(1001, 4001)] and "1 record" in warnings


@pytest.mark.parametrize("jobs", [1, 3])
def test_many_distinct_stacks_are_each_counted(tmp_path, jobs):
    chance = Random(1)
    # Some lines are longer than the output's buffers.
    names = [f"f{number}" + "x" * (9000 if number == 0 else 0) for number in range(12)]
    stacks = Counter(";".join(chance.choices(names, k=chance.randint(1, 5))) for _ in range(8000))
    path = record_stacks(Recording(), tmp_path, stacks).write(tmp_path)
    assert folded("-i", path, "--jobs", jobs) == {f"toy;{stack}": count for stack, count in stacks.items()}


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize("layout", ["file", "folder"])
def test_payloads_that_look_like_records_are_not_taken_for_any(tmp_path, jobs, layout):
    """Workers guess where the records of each 2 MiB start. These payloads hold later ones than the true records."""
    event = Event(fields=IP | TID | TIME | RAW)
    decoy = Recording(event).sample(0xBAD, time=10**9).records[0]
    chance, parts, samples = Random(1), [Recording(event), Recording(event)], []
    for ip in range(1, 3000):
        raw = bytes(4) + decoy * chance.choice([0, 0, 5, 500]) + bytes(chance.choice([0, 8, 20000]))
        samples.append((ip + chance.randrange(50), ip % 2 if layout == "folder" else 0, ip))
        parts[samples[-1][1]].sample(ip, time=samples[-1][0], raw=raw)
    if layout == "folder":
        for number, part in enumerate(parts):
            (tmp_path / f"data.{number}").write_bytes(b"".join(part.records))
        Recording(event).write(tmp_path, "data")
    source = tmp_path if layout == "folder" else parts[0].write(tmp_path)
    result = perfsym("script", "-F", "ip", "-j", jobs, "-i", source)
    assert ([int(word, 16) for word in result.stdout.split()], result.stderr) == (
        [ip for *_, ip in sorted(samples)],
        "",
    )


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("key", ["comm", "time:1000s"])
def test_recordings_that_get_different_numbers_of_workers_add_up(tmp_path, order, key):
    """One job of a compressed recording inflates it."""
    plain, packed = Recording(), Recording()
    for ip in range(1, 30001):
        plain.sample(ip % 100 + 1, time=ip)
    content = run("zstd", input=b"".join(plain.records), text=False).stdout
    for start in range(0, len(content), 60000):
        packed.add(COMPRESSED, content[start : start + 60000])
    paths = [plain.write(tmp_path, "plain"), packed.write(tmp_path, "packed")][::order]
    report = perfsym("report", "--format", "jsonl", "--sort", key, "-j", 2, "-i", *paths)
    assert json.loads(report.stdout)["self_samples"] == 60000
