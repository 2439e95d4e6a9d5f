"""Answers each query on standard input with its rows or its error, as lines of JSON."""

import json
import sys

import duckdb

connection = duckdb.connect()
connection.execute("SET enable_progress_bar = false")
for line in sys.stdin:
    try:
        answer = connection.execute(json.loads(line)).fetchall()
    except duckdb.Error as error:
        answer = str(error)
    print(json.dumps(answer), flush=True)
