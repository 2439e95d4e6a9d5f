"""Runs the SQL of a file in DuckDB. Usage: script FILE"""

import sys
from pathlib import Path

from peers import timed
from peers.sources import query

timed(lambda: query(Path(sys.argv[1]).read_text()))
