"""Turns a folder of recordings into partitioned Parquet with Spark, and sums any selection of it.

    python -m perfsym.fleet ingest RECORDINGS STORE
    python -m perfsym.fleet sum STORE --where "host LIKE 'web%'" -o web.html
"""

import argparse
import contextlib
import functools
import hashlib
import json
import os
import sqlite3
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
from pyspark.sql import DataFrame, SparkSession

import perfsym

APPLICATION_ID = int.from_bytes(b"psym", "big")
FORMATS = {".html": "html", ".svg": "svg", ".gz": "pprof", ".folded": "folded"}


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


def summed_tables(spark: SparkSession, store: Path, where: str) -> dict[str, DataFrame]:
    """The tables of one recording, which has a sample for each thread's name and stack, with their sum."""
    for name in "samples", "threads", "events", "stacks", "frames":
        spark.read.parquet(str(store / name)).createOrReplaceTempView(name)
    chosen = spark.sql(
        """SELECT * FROM samples JOIN (SELECT DISTINCT id AS thread_id, pid, comm FROM threads) USING (thread_id)
        JOIN (SELECT DISTINCT id AS event_id, name AS event, unit FROM events) USING (event_id)"""
    ).where(where)
    # The samples are read once, and all else is asked of these sums.
    keys = "day", "host", "recording_id", "event", "unit", "comm", "stack_id", "stack_end", "state"
    spark.conf.set("spark.sql.optimizer.canChangeCachedPlanOutputPartitioning", "true")
    chosen = chosen.groupBy(*keys).sum("period").withColumnRenamed("sum(period)", "period").cache()
    if (store / "warnings").is_dir():
        lacks = spark.read.parquet(str(store / "warnings")).join(chosen, "recording_id", "semi")
        for row in lacks.select("text").sort("text").collect():
            print(f"perfsym: warning: {row.text}", file=sys.stderr)
    events = chosen.select("event", "unit").distinct().collect()
    if len({(row.event.split(":")[0] if row.unit == "nanoseconds" else row.event) for row in events}) != 1:
        names = ", ".join(sorted({row.event for row in events}))
        sys.exit(
            f"perfsym: choose one of {names} with --where \"event = 'NAME'\""
            if events
            else "perfsym: no sample is selected"
        )
    partitions = chosen.select("day", "host").distinct()
    tables = {
        name: spark.table(name).join(partitions, ["day", "host"], "semi").drop("day", "host").dropDuplicates(["id"])
        for name in ("stacks", "frames")
    }
    sums = chosen.groupBy("comm", "stack_id", "stack_end", "state").sum("period")
    return tables | {
        "samples": sums.selectExpr("*", "`sum(period)` AS period", "xxhash64(comm) AS thread_id", "0 AS event_id"),
        "threads": sums.selectExpr("xxhash64(comm) AS id", "0 AS recording_id", "comm").distinct(),
        "events": spark.createDataFrame([(0, events[0].event, events[0].unit)], "id long, name string, unit string"),
        "recordings": spark.createDataFrame([(0, where)], "id long, name string"),
    }


def write_sum(spark: SparkSession, store: Path, where: str, output: Path) -> None:
    with tempfile.NamedTemporaryFile() as file:
        with contextlib.closing(sqlite3.connect(file.name)) as database, database:
            database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            for name, table in summed_tables(spark, store, where).items():
                columns = [f'"{column}" {"TEXT" if kind == "string" else "INTEGER"}' for column, kind in table.dtypes]
                database.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
                database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", table.collect())
        try:
            perfsym.export(output, FORMATS[output.suffix], file.name, title=where)
        except (perfsym.Error, OSError, ValueError) as error:
            sys.exit(f"perfsym: {error}")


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
    if given.command == "sum" and given.output.suffix not in FORMATS:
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
