"""Runs the queries that studyc leaves beside this file, for as long as studyc lives."""

import fcntl
import itertools
import json
import re
import shutil
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

FOLDER = Path(__file__).resolve().parent
SETTINGS = json.loads(sys.argv[1])


def is_wanted() -> bool:
    try:
        with (FOLDER / "alive").open() as alive:
            fcntl.flock(alive, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def told(error: Any) -> str:
    """An error in a query is told whole, and one in a job without the values that it quotes."""
    text = str(error)
    if type(error).__name__ in ["AnalysisException", "ParseException"]:
        return text.strip().split("\n")[0]
    if raised := re.search(r"\[USER_RAISED_EXCEPTION\] studyc: ([a-z ]+)", text):
        return raised[1].strip()
    values = error.getMessageParameters() if hasattr(error, "getMessageParameters") else None
    if values and text.startswith("["):
        for value in sorted(filter(None, values.values()), key=len, reverse=True):
            text = text.replace(value, "…")
        return text.split("\n")[0]
    kinds = re.findall(r"(?:^|(?:Exception|Error): )(\[[A-Z_.]+\])", text)
    kinds += re.findall(r"\b(?:org|java)\.[\w.]+\.(\w+(?:Exception|Error))\b", text)
    named = ", ".join(list(dict.fromkeys([type(error).__name__, *kinds]))[:5])
    return f"{named}; the rest of its message is left out, since it could quote a cell"


class Job:
    def __init__(self) -> None:
        builder = SparkSession.builder.appName("studyc")
        self.spark = (
            builder.enableHiveSupport() if SETTINGS["has_tables"] else builder
        ).getOrCreate()
        self.spark.sparkContext.setLogLevel("WARN")
        java: Any = self.spark._jvm
        self.files = java.org.apache.hadoop.fs
        settings = self.spark._jsc.hadoopConfiguration()
        usual = self.files.FileSystem.get(settings)
        home = (
            FOLDER.as_uri() if usual.getScheme() == "file" else usual.getHomeDirectory().toString()
        )
        # The executors write here, and the driver copies that to where studyc reads.
        self.shared = self.files.Path(SETTINGS["scratch"] or home, f"{FOLDER.name}-rows")
        self.system = self.shared.getFileSystem(settings)
        self.system.mkdirs(self.shared, self.files.permission.FsPermission("700"))

    def answer(self, number: int, request: Any) -> Any:
        if "execute" in request:
            self.spark.sql(request["execute"])
        elif "describe" in request:
            return {"columns": self.spark.sql(request["describe"]).dtypes}
        elif "make" in request:
            rows = self.spark.sql(request["make"])
            rows = rows.localCheckpoint(eager=False) if request["is_stored"] else rows
            rows.createTempView(request["name"])
        else:
            return {"rows": self.fetch(number, request["fetch"])}
        return {}

    def fetch(self, number: int, query: str) -> int:
        # Stored first, so that the count is of the very rows that are written.
        rows = self.spark.sql(query).localCheckpoint(eager=False)
        count, place = rows.count(), self.files.Path(self.shared, str(number))
        if count > 0:
            rows.write.option("compression", "snappy").parquet(place.toString())
            local = self.files.Path((FOLDER / str(number)).as_uri())
            self.system.copyToLocalFile(True, place, local, True)
        return int(count)

    def watch(self) -> None:
        while is_wanted():
            time.sleep(0.5)
        self.spark.sparkContext.cancelAllJobs()

    def close(self) -> None:
        self.system.delete(self.shared, True)
        self.spark.stop()


def send(number: int, answer: Any) -> None:
    (FOLDER / "answer").write_text(json.dumps(answer))
    (FOLDER / "answer").rename(FOLDER / f"{number}.answer")


def serve(job: Job) -> None:
    threading.Thread(target=job.watch, daemon=True).start()
    send(0, {})
    for number in itertools.count(1):
        request = FOLDER / f"{number}.request"
        while not request.exists():
            if not is_wanted():
                return
            time.sleep(0.005)
        try:
            send(number, job.answer(number, json.loads(request.read_text(encoding="utf-8"))))
        except Exception as error:  # noqa: BLE001 (studyc waits for an answer of some kind)
            send(number, {"error": told(error)})


# A terminal or a scheduler stops all of the processes at once, and the folders must still go.
for stop in [signal.SIGHUP, signal.SIGTERM]:
    signal.signal(stop, lambda *_: sys.exit(1))
try:
    started = Job()
    try:
        serve(started)
    finally:
        started.close()
except Exception as failure:  # noqa: BLE001
    # Nothing has been read before the first answer, so this one can be told.
    if not (FOLDER / "0.answer").exists():
        lines = str(failure).strip().split("\n")[:2]
        send(0, {"error": " ".join(lines)})
        while is_wanted():
            time.sleep(0.05)
finally:
    shutil.rmtree(FOLDER, ignore_errors=True)
