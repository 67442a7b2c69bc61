"""Every form of recording opens."""

import re
import resource

import forge
import pytest
from forge import Event, Recording
from tools import CHAIN, build_chain, folded, names, perfsym, record, record_command, run, samples_of


def ips(sample):
    return [int(frame["ip"], 16) for frame in sample["frames"] if not frame["inlined"]]


@pytest.mark.parametrize("form", forge.FORMS)
@pytest.mark.parametrize("packer", ["cat", "gzip", "xz", "zstd"])
@pytest.mark.parametrize("is_piped", [False, True])
def test_forged_forms(tmp_path, form, packer, is_piped):
    content = run(packer, input=forge.varied(**forge.FORMS[form]), text=False).stdout
    (tmp_path / "perf.data").write_bytes(content)
    source, options = ("-", {"input": content}) if is_piped else (tmp_path / "perf.data", {})
    rows = [
        line.split()
        for line in perfsym("script", "-i", source, "-G", "-F", "pid,event,ip", **options).stdout.splitlines()
    ]
    assert rows == [
        [str(7 + index % 2), ["cpu-clock:", "cycles:", "house:knock:"][index % 3], f"{0x401000 + index:x}"]
        for index in range(forge.VARIED_SAMPLES)
    ]


@pytest.mark.parametrize("form", ["file", "pipe", "-z", "--threads"])
def test_recorded_forms(tmp_path, form):
    arguments = [*([form] if form.startswith("-") else []), "--call-graph", "dwarf,2048", build_chain(tmp_path)]
    path = tmp_path / "perf.data"
    if form == "pipe":
        path.write_bytes(run(*record_command("-", *arguments), text=False).stdout)
    else:
        record(path, *arguments)
    samples = samples_of(path)
    assert len(samples) == run("perf", "script", "-i", path, "-F", "event").stdout.count("cpu-clock")
    assert sum(names(sample, inlined=False)[:4] == CHAIN for sample in samples) > 0.5 * len(samples)
    assert [sample["time"] for sample in samples] == sorted(sample["time"] for sample in samples)


def test_records_are_replayed_in_time_order(tmp_path):
    recording = Recording().sample(0x1010, time=30).sample(0x1010, time=10).add(68)
    recording.mmap(0x1000, 0x1000, 0, "/second", time=20).mmap(0x1000, 0x1000, 0, "/first", time=5)
    assert [sample["frames"][0]["dso"] for sample in samples_of(recording.write(tmp_path))] == ["/first", "/second"]


def test_the_oldest_attributes(tmp_path):
    assert ips(samples_of(Recording(attr_size=64).sample(0x10, [0x20]).write(tmp_path))[0]) == [0x10, 0x20]


def test_group_reads_become_differences(tmp_path):
    layout = {"fields": forge.USUAL | forge.READ, "read_format": 4 | 8}
    recording = Recording(Event("cycles", 0, 0, **layout), Event("instructions", 0, 1, **layout))
    for cycles, instructions in (100, 40), (250, 40), (300, 90):
        recording.sample(0x10, read=[2, cycles, 1, instructions, 2])
    assert [(sample["event"], sample["period"]) for sample in samples_of(recording.write(tmp_path))] == [
        ("cycles", 100),
        ("instructions", 40),
        ("cycles", 150),
        ("cycles", 50),
        ("instructions", 50),
    ]


def test_a_deferred_chain_joins_its_sample(tmp_path):
    recording = Recording(Event(flags=(forge.DEFER_CALLCHAIN,)))
    for cookie in 77, 78:
        recording.sample(
            0xFFFFFFFF81000010,
            mode=forge.KERNEL,
            pid=cookie,
            chain=[forge.IN_KERNEL, 0xFFFFFFFF81000010, forge.DEFERRED, cookie],
        )
    recording.side(22, recording.words([77, 2, 0x10, 0x20]), 77)
    assert [(ips(sample), sample["end"]) for sample in samples_of(recording.write(tmp_path))] == [
        ([0xFFFFFFFF81000010, 0x10, 0x20], "recorded"),
        ([0xFFFFFFFF81000010], "no-user-chain"),
    ]


def test_off_cpu_time_has_its_deferred_chain(tmp_path):
    recording = Recording(Event("sched:sched_switch", 2, 1, flags=(forge.CONTEXT_SWITCH, forge.DEFER_CALLCHAIN)))
    recording.sample(0x8010, mode=forge.KERNEL, chain=[forge.IN_KERNEL, 0x8010, forge.DEFERRED, 77])
    recording.switch(True, time=2 * 10**9).switch(False, time=3 * 10**9).side(22, recording.words([77, 2, 16, 32]), 7)
    (sample,) = samples_of(recording.write(tmp_path), "--off-cpu")
    assert (ips(sample), sample["end"], sample["period"]) == ([0x8010, 16, 32], "recorded", 10**9)


def test_a_sample_after_a_group_read_has_only_its_own_chain(tmp_path):
    leader = Event(fields=forge.USUAL | forge.READ, read_format=4 | 8)  # ids, of a group
    recording = Recording(leader, Event("page-faults", config=2, fields=forge.USUAL & ~forge.CALLCHAIN | forge.RAW))
    recording.sample(0x10, [0x20], read=[2, 5, 1, 6, 2]).sample(0x30, event=1)
    assert [ips(sample) for sample in samples_of(recording.write(tmp_path))] == [[0x10, 0x20], [0x10, 0x20], [0x30]]


def test_a_branch_call_stack_is_the_stack(tmp_path):
    recording = Recording(Event(fields=forge.USUAL | forge.BRANCH_STACK, branch_type=1 << 11))
    recording.sample(0x10, branches=[(0x20, 0x8, 0), (0x30, 0x18, 0)])
    assert ips(samples_of(recording.write(tmp_path))[0]) == [0x10, 0x20, 0x30]


def test_stacks_are_not_capped_at_127_frames(tmp_path):
    assert len(ips(samples_of(Recording().sample(1, range(2, 3001)).write(tmp_path))[0])) == 3000


def test_dumps_of_another_architecture_get_a_reason(tmp_path):
    event = Event(fields=forge.USUAL | forge.REGS_USER | forge.STACK_USER, user_registers=3)
    recording = Recording(event, arch="s390x").sample(0x10, chain=[], registers=[0x10, 0x20], stack=bytes(64))
    assert [(ips(sample), sample["end"]) for sample in samples_of(recording.write(tmp_path))] == [
        ([0x10], "unsupported-architecture")
    ]


def test_unknown_records_losses_and_throttling_are_reported(tmp_path):
    recording = Recording().add(4000, bytes(8)).sample(0x10)
    recording.side(2, recording.words([1, 37]), 7).side(5, recording.words([0, 1, 1]), 7)
    result = perfsym("script", "-i", recording.write(tmp_path), "-F", "tid", "--show-lost-events")
    assert result.stdout.split() == ["7", "7", "PERF_RECORD_LOST", "lost", "37"]
    assert all(word in result.stderr for word in ("unknown", "37", "throttle"))


def test_events_are_never_added_up(tmp_path):
    recording = Recording(Event(), Event("cycles:u", 0)).comm("a").sample(1, period=5).sample(1, event=1, period=9)
    path = recording.sample(1, event=1, period=9).write(tmp_path)
    result = perfsym("export", "--format", "folded", "-i", path)
    assert result.stdout == "a;[unknown] 5\n" and "--event" in result.stderr and "cycles:u" in result.stderr
    assert folded("-i", path, "--event", "cycles", "--weight", "period") == {"a;[unknown]": 18}
    assert "cpu-clock, cycles:u" in perfsym("export", "-i", path, "--event", "other", status=1).stderr


def test_compressed_data_that_ends_within_a_record(tmp_path):
    recording = Recording().sample(1).sample(2)
    packed = run("zstd", input=b"".join(recording.records)[:-8], text=False).stdout
    recording.records = [recording.framed(81, packed)]
    result = perfsym("script", "--strict", "-F", "tid", "-i", recording.write(tmp_path))
    assert result.stdout.split() == ["7"] and "very last records" in result.stderr


def test_more_parts_than_files_can_be_open(tmp_path):
    (tmp_path / "run").mkdir()
    Recording().comm("many").write(tmp_path / "run", "data")
    for number in range(100):
        (tmp_path / f"run/data.{number}").write_bytes(Recording().sample(1, time=10**10 + number).records[0])
    limited = {"cwd": tmp_path, "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))}
    perfsym("archive", "-i", "run", "-o", "run.tar.zst", **limited)
    assert len(samples_of("run", **limited)) == len(samples_of("run.tar.zst", **limited)) == 100


@pytest.mark.parametrize("form", ["as_file", "as_pipe"])
@pytest.mark.parametrize("damaged", [0, 1])
def test_a_sample_that_is_taken_for_an_event_is_damage(form, damaged):
    recording = Recording().sample(1, [2]).sample(1, [2]).sample(1, [2])
    recording.records[damaged] = b"\x40" + recording.records[damaged][1:]
    result = perfsym("script", "-i", "-", input=getattr(recording, form)(), status=1)
    assert result.stdout.count("[unknown] (") == 4 and "corrupt at byte" in result.stderr


@pytest.mark.parametrize(
    "printed, times, text",
    [
        ("__print_hex(__get_dynamic_array(door), REC->times)", 2, "66 72"),
        ("__print_array(__get_dynamic_array(door), REC->times, 1)", 2, "102 114"),
        ("__print_dynamic_array(door, 1)", 2, "102 114 0"),
        ("__print_hex(__get_dynamic_array(door), REC->times)", 1 << 30, f"times={1 << 30} door=fr"),
        ("__print_what_is_yet_to_come(door)", 2, "times=2 door=fr"),
    ],
)
def test_tracepoint_formats_with_arrays_and_unknown_macros(tmp_path, printed, times, text):
    recording = Recording(Event("house:knock", 2, 300, forge.USUAL | forge.RAW))
    fields = forge.TRACEPOINT_FORMAT.split("print fmt")[0]
    recording.features[1] = forge.tracing_data(f'{fields}print fmt: "%s", {printed}\n')
    result = perfsym("script", "-F", "trace", "-i", recording.sample(1, raw=forge.knock(times, b"fr")).write(tmp_path))
    # Newer versions of libtraceevent print an array as {0x66,0x72}.
    shown = " ".join(str(int(word, 16)) for word in re.findall(r"0x\w+", result.stdout)) or result.stdout.strip()
    assert (shown, result.stderr.count("format")) == (text, 0)
