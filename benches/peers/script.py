"""Runs cohort.sql, the script that `studyc sql` prints for cohort.study, in DuckDB."""

from pathlib import Path

from peers import timed
from peers.sources import query

COUNTS = """
SELECT * FROM (
    SELECT if(step = 3, not_met, met) FROM attrition_failure WHERE step > 0 ORDER BY step)
UNION ALL SELECT unnest(list_value(*COLUMNS(*))) FROM (
    SELECT count_if(COLUMNS('^v[0-9]')) FROM frame_baseline)
"""

timed(
    lambda: query(Path("cohort.sql").read_text() + "SET preserve_insertion_order = true;" + COUNTS)
)
