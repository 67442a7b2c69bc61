"""The tables in pyarrow, Polars, DuckDB, pandas and Spark, under another Python than the one that built the module."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest
from forge import Recording
from tools import BUILD, ENVIRONMENT, perfsym, run
from toy import record_stacks

PYTHON = Path(os.environ.get("PERFSYM_DATA_TOOLS", BUILD / "data-tools"), "bin/python")
SETTINGS = {
    "PYTHONPATH": str(BUILD / "lib/perfsym/python"),
    "PATH": f"{BUILD}/bin:{os.environ['PATH']}",
    "SPARK_LOCAL_IP": "127.0.0.1",
}

pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason="scripts/install-data-tools has not been run")


def test_each_library_takes_the_tables(tmp_path):
    path = record_stacks(Recording(), tmp_path, {"main;read": 70000, "main": 3}).write(tmp_path)
    source = """import gc, json, sys, duckdb, pandas, polars, pyarrow, perfsym
tables = perfsym.tables(sys.argv[1])
samples, stacks, frames = (tables[name] for name in ("samples", "stacks", "frames"))
query = "SELECT function, count(*) FROM {} s JOIN {} k ON k.id = stack_id JOIN {} f ON f.id = frame_id GROUP BY 1"
direct = dict(duckdb.sql(query.format("samples", "stacks", "frames")).fetchall())
for name in tables:
    polars.DataFrame(tables[name]).write_parquet(f"{name}.parquet")
stored = dict(duckdb.sql(query.format("'samples.parquet'", "'stacks.parquet'", "'frames.parquet'")).fetchall())
arrow, frame = pyarrow.table(samples), pandas.DataFrame.from_arrow(samples)
del tables, samples, stacks, frames
gc.collect()
arrow.validate(full=True)
print(json.dumps([direct, stored, len(arrow.to_batches()), arrow["state"].null_count, int(frame["period"].sum())]))"""
    planted = {"read": 70000, "main": 3}
    assert json.loads(run(PYTHON, "-c", source, path, cwd=tmp_path, env=SETTINGS).stdout) == [
        planted,
        planted,
        2,
        70003,
        70003000,
    ]


def kill_an_executor(driver):
    """One of those that `driver` has started."""
    children = run("pgrep", "-s", driver.pid, "-f", "CoarseGrainedExecutorBackend").stdout.split()
    os.kill(int(children[0]), signal.SIGKILL)


def test_a_fleet_survives_damage_a_killed_worker_and_a_second_run(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "built").mkdir()
    stacks = {"main;read": 3, "main": 1}
    forged = [record_stacks(Recording(), tmp_path / "built", stacks, comm=comm) for comm in ("web", "db")]
    for number in range(199):
        content = forged[number % 2].on_machine(f"host{number}", "6.1").as_file()
        damaged = [b"", b"text", content[:60], content[:-300], content[:300] + bytes(200) + content[500:]]
        (tmp_path / f"in/{number}.data").write_bytes(damaged[number // 2] if number < 10 and number % 2 else content)
    perfsym("archive", "-i", tmp_path / "in/100.data", "-o", tmp_path / "in/100.tar.zst")  # it must not count again
    fleet = [PYTHON, "-m", "perfsym.fleet"]
    job = [*fleet, "--master", "local-cluster[2,1,1024]", "ingest", "in", "store"]
    with subprocess.Popen(
        job, cwd=tmp_path, env=ENVIRONMENT | SETTINGS, stdout=subprocess.PIPE, start_new_session=True
    ) as driver:
        while len(list(tmp_path.glob("store/_done/*"))) < 10 and driver.poll() is None:
            time.sleep(0.02)
        kill_an_executor(driver)
        assert driver.wait(300) == 0
    assert run(*fleet, *job[5:], cwd=tmp_path, env=SETTINGS).stdout == "0 read, 200 done before, 0 unreadable\n"
    assert len(list(tmp_path.glob("store/errors/*.parquet"))) == 5
    run(*fleet, "sum", "store", "--where", "period > 0", "-o", "all.folded", cwd=tmp_path, env=SETTINGS, timeout=300)
    assert (
        tmp_path / "all.folded"
    ).read_text() == "db;main 94000\ndb;main;read 282000\nweb;main 100000\nweb;main;read 300000\n"


def test_a_database_of_more_than_2_gibibytes(tmp_path):
    """Each process inherits a name that is far longer than a kernel would give."""
    recording = Recording().comm("x" * 65000)
    for pid in range(100, 34100):
        recording.fork(pid).sample(0x10, pid=pid)
    path = recording.write(tmp_path)
    try:
        perfsym("export", "-i", path, "-o", tmp_path / "a.db", timeout=600)
        assert (tmp_path / "a.db").stat().st_size > 2 << 30
        with contextlib.closing(sqlite3.connect(tmp_path / "a.db")) as database:
            assert database.execute("SELECT count(*) FROM samples").fetchall() == [(34000,)]
    finally:
        shutil.rmtree(tmp_path)
