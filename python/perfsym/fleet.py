"""Turns a folder of recordings into partitioned Parquet with Spark, and sums any selection of it.

    python -m perfsym.fleet ingest RECORDINGS STORE
    python -m perfsym.fleet sum STORE --where "host LIKE 'web%'" -o web.html
"""

import argparse
import functools
import hashlib
import json
import os
import struct
import subprocess
import sys
import tempfile
import time
import urllib.parse
import uuid
from collections import abc
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet
from pyspark.sql import SparkSession

import perfsym


def recordings_in(folder: Path) -> abc.Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.suffix == ".jit":
            continue
        yield from recordings_in(path) if path.is_dir() and not (path / "data").is_file() else [path]


def replace(path: Path, write: abc.Callable[[Path], object]) -> None:
    """Spark ignores names that start with a dot, so a killed worker leaves nothing that counts."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4()}")
    write(draft)
    draft.replace(path)


def paths_table(tables: dict[str, pyarrow.Table]) -> pyarrow.Table:
    """Each sampled stack as its functions from the outermost, which spares Spark a recursion."""
    names = {
        frame["id"]: (frame["sym"] or f"[unknown] ({Path(frame['binary'] or '?').name})").replace(";", ":")
        for frame in tables["frames"].select(["id", "sym", "binary"]).to_pylist()
    }
    ids, parents, frames = (column.to_pylist() for column in tables["stacks"].columns)
    steps = dict(zip(ids, zip(parents, frames)))
    sampled = tables["samples"]["stack_id"].unique().drop_null()
    paths = []
    for stack in sampled.to_pylist():
        path = []
        while stack is not None:
            stack, frame = steps[stack]
            path.append(names[frame])
        paths.append(";".join(reversed(path)))
    return pyarrow.table({"stack_id": sampled, "path": pyarrow.array(paths, pyarrow.large_string())})


def write_marker(marker: Path, note: dict[str, Any]) -> None:
    replace(marker, lambda draft: draft.write_text(json.dumps(note)))


def ingest_one(folder: Path, store: Path, path: Path) -> str:
    """Its files are named by its path, so doing it again replaces them."""
    key = hashlib.sha256(os.fsencode(path.relative_to(folder))).hexdigest()[:32]
    marker, error_file = store / "_done" / key, store / "errors" / f"{key}.parquet"
    stamp, content = None, None
    try:
        stamp = [path.stat().st_size, path.stat().st_mtime_ns]
        earlier = json.loads(marker.read_text()) if marker.exists() else {"stamp": None, "files": []}
        if earlier["stamp"] == stamp and "content" in earlier:
            return "done before"
        for name in reversed(earlier["files"]):
            (store / name).unlink(missing_ok=True)
        tables = {name: pyarrow.table(table) for name, table in perfsym.tables(path, strict=True, jobs=1).items()}
        (about,) = tables["recordings"].to_pylist()
        # Of two with the same samples, the one that names more of them is worth more.
        content = [about["id"], len(tables["frames"]) - tables["frames"]["function"].null_count]
        day = time.strftime("%Y-%m-%d", time.gmtime((about["wall_time"] or stamp[1]) // 10**9))
        partition = f"day={day}/host={urllib.parse.quote((about['host'] or 'unknown')[:64], safe='')}"
        tables |= {"paths": paths_table(tables), "recordings": tables["recordings"].drop_columns("host")}
        # The samples come last, as they are what counts.
        files = {
            store / name / partition / f"{key}.parquet": tables[name] for name in sorted(tables, key="samples".__eq__)
        }
        error_file.unlink(missing_ok=True)
    except (perfsym.Error, OSError) as error:
        files = {error_file: pyarrow.table({"recording": [ascii(str(path))[1:-1]], "error": [ascii(str(error))[1:-1]]})}
        stamp = None if isinstance(error, OSError) else stamp  # that may pass
    for file, table in files.items():
        replace(file, functools.partial(pyarrow.parquet.write_table, table, compression="zstd"))
    names = [str(file.relative_to(store)) for file in files]
    write_marker(marker, {"stamp": stamp, "content": content, "files": names})
    return "unreadable" if error_file in files else "read"


def drop_copies(store: Path) -> bool:
    """Keeps one of those with the same samples, such as a recording and its archive. False if one must be read anew."""
    alike: dict[int, list[tuple[Path, dict[str, Any]]]] = {}
    for marker in sorted(store.glob("_done/[!.]*")):
        if (note := json.loads(marker.read_text())).get("content"):
            alike.setdefault(note["content"][0], []).append((marker, note))
    is_settled = True
    for members in alike.values():
        (_, kept), *others = sorted(members, key=lambda member: (not member[1]["files"], -member[1]["content"][1]))
        if not kept["files"]:  # the path of the one that was kept now holds another recording
            is_settled = False
            for marker, _ in members:
                marker.unlink()
        for marker, note in others:
            for name in reversed(note["files"]):
                (store / name).unlink(missing_ok=True)
            if note["files"]:
                write_marker(marker, note | {"files": []})
    return is_settled


def ingest(spark: SparkSession, folder: Path, store: Path) -> None:
    paths = [path for path in recordings_in(folder) if not path.is_relative_to(store)]
    tasks = spark.sparkContext.parallelize(
        paths, max(1, min(len(paths), max(len(paths) // 16, 4 * spark.sparkContext.defaultParallelism)))
    ).map(functools.partial(ingest_one, folder, store))
    outcomes = tasks.countByValue()
    while not drop_copies(store):
        tasks.count()
    print(", ".join(f"{outcomes.get(outcome, 0)} {outcome}" for outcome in ("read", "done before", "unreadable")))


def summed_stacks(spark: SparkSession, store: Path, where: str) -> tuple[bool, list[tuple[str, str, int]]]:
    """Whether the periods are nanoseconds; and each thread's name and stack with their sum."""
    for name in "samples", "threads", "events", "paths":
        spark.read.parquet(str(store / name)).createOrReplaceTempView(name)
    chosen = spark.sql(
        """SELECT * FROM samples JOIN (SELECT DISTINCT id AS thread_id, pid, comm FROM threads) USING (thread_id)
        JOIN (SELECT DISTINCT id AS event_id, name AS event, unit FROM events) USING (event_id)"""
    ).where(where)
    if (store / "warnings").is_dir():
        lacks = spark.read.parquet(str(store / "warnings")).join(chosen, "recording_id", "semi")
        for row in lacks.select("text").sort("text").collect():
            print(f"perfsym: warning: {row.text}", file=sys.stderr)
    sums = chosen.groupBy("event", "unit", "comm", "stack_id").sum("period")
    rows = sums.join(spark.sql("SELECT DISTINCT stack_id, path FROM paths"), "stack_id", "left").collect()
    if len({(row.event.split(":")[0] if row.unit == "nanoseconds" else row.event) for row in rows}) != 1:
        events = ", ".join(sorted({row.event for row in rows}))
        sys.exit(
            f"perfsym: choose one of {events} with --where \"event = 'NAME'\""
            if rows
            else "perfsym: no sample is selected"
        )
    return rows[0].unit == "nanoseconds", [
        (row.comm or "", row.path or "[no stack]", row["sum(period)"]) for row in rows
    ]


def write_recording(folder: Path, is_time: bool, stacks: list[tuple[str, str, int]]) -> None:
    """A perf.data with a sample for each stack and a perf map of their names, so that perfsym can draw or export it."""
    mmap, comm, sample, attributes, user_code, fields = 1, 3, 9, 64, 2, 0x123  # ip, tid, chain and period
    deepest = 8000
    addresses: dict[str, int] = {}
    threads: dict[str, int] = {}

    def record(kind: int, body: bytes) -> bytes:
        return struct.pack("=IHH", kind, user_code, 8 + len(body)) + body

    records = [struct.pack("=QQ", 0x32454C4946524550, 16)]
    records.append(record(attributes, struct.pack("=IIQQQ32x", *((1, 64, 0) if is_time else (4, 64, 0)), 1, fields)))
    records.append(record(mmap, struct.pack("=IIQQQ8s", 1, 1, 0, 1 << 40, 0, b"//anon")))
    for name, path, period in sorted(stacks):
        if name not in threads:
            records.append(
                record(comm, struct.pack("=II64s", 1, threads.setdefault(name, len(threads) + 1), name.encode()[:63]))
            )
        chain = [
            addresses.setdefault(function, 16 * len(addresses) + 24) for function in path.split(";")[::-1][:deepest]
        ]
        records.append(
            record(sample, struct.pack(f"=QIIQQ{len(chain)}Q", chain[0], 1, threads[name], period, len(chain), *chain))
        )
    (folder / "fleet").write_bytes(b"".join(records))
    (folder / "perf-1.map").write_text("".join(f"{at - 8:x} 10 {name}\n" for name, at in addresses.items()), "utf-8")


def write_sum(spark: SparkSession, store: Path, where: str, output: Path) -> None:
    commands = {".html": ["flamegraph", "--title", where], ".svg": ["flamegraph", "--title", where]}
    commands |= {".gz": ["export", "--format", "pprof"], ".folded": ["export"]}
    with tempfile.TemporaryDirectory() as folder:
        write_recording(Path(folder), *summed_stacks(spark, store, where))
        options = ["-i", f"{folder}/fleet", "--perf-map-dir", folder, "--no-demangle", "-o", str(output)]
        sys.exit(subprocess.run(["perfsym", *commands[output.suffix], *options]).returncode)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m perfsym.fleet", description=__doc__.splitlines()[0])
    parser.add_argument("--master", help="Spark's; 'local-cluster[2,1,1024]' starts two workers here")
    commands = parser.add_subparsers(dest="command", required=True)
    reader = commands.add_parser("ingest", help="read the recordings and archives that are new or have changed")
    reader.add_argument("recordings", type=Path)
    reader.add_argument("store", type=Path)
    adder = commands.add_parser("sum", help="add up the periods of some samples")
    adder.add_argument("store", type=Path)
    adder.add_argument("--where", default="true", help="SQL on day, host, event, comm, pid and the columns of samples")
    adder.add_argument("-o", "--output", type=Path, required=True, help="ends in .html, .svg, .pb.gz or .folded")
    given = parser.parse_args()
    if not (needed := given.recordings if given.command == "ingest" else given.store / "samples").is_dir():
        parser.error(f"{needed}: no such folder")
    if given.command == "sum" and given.output.suffix not in (".html", ".svg", ".gz", ".folded"):
        parser.error(f"{given.output}: it must end in .html, .svg, .pb.gz or .folded")

    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    builder = SparkSession.builder.appName("perfsym").config(
        "spark.sql.sources.partitionColumnTypeInference.enabled", False
    )
    for name in {"DEBUGINFOD_URLS", "PYTHONPATH"} & set(os.environ):
        builder = builder.config(f"spark.executorEnv.{name}", os.environ[name])
    with (builder.master(given.master) if given.master else builder).getOrCreate() as spark:
        if given.command == "ingest":
            ingest(spark, given.recordings.resolve(), given.store.resolve())
        else:
            write_sum(spark, given.store.resolve(), given.where, given.output)


if __name__ == "__main__":
    main()
