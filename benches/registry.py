"""The registry that the benchmarks of itemsets, sequences and forests share."""

import sys
from pathlib import Path

from timing import measure, work_folder

FILES = ["people.csv", "events.parquet"]
MAPPING = """min_cell = 1
data_end = 2024-12-31

[people]
file = "people.csv"
id = "id"
sex = "sex"
birth = "birth_date"

[[events]]
file = "events.parquet"
person = "id"
date = "date"
system = { column = "system" }
code = "code"
"""


def registry_folder() -> Path:
    """With made-up data, or with links to the files in the folder that the command names."""
    if len(sys.argv) > 1:
        folder = work_folder("own_registry")
        for name in FILES:
            (folder / name).unlink(missing_ok=True)
            (folder / name).symlink_to(Path(sys.argv[1], name).resolve(strict=True))
    else:
        folder = work_folder("registry")
        if not (folder / "data.toml").exists():
            measure(
                [sys.executable, Path(__file__).resolve().with_name("registry_data.py")], folder
            )
    (folder / "data.toml").write_text(MAPPING)
    return folder
