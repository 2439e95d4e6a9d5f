"""Each module does the work of one study in another tool, in the folder that holds the data."""

import json
import time
from collections.abc import Callable, Iterable
from typing import SupportsFloat


def timed(work: Callable[[], Iterable[SupportsFloat]]) -> None:
    """Prints the answer and the seconds that it took, which leave out start-up and imports."""
    start = time.perf_counter()
    answer = [float(number) for number in work()]
    print(json.dumps({"seconds": time.perf_counter() - start, "answer": answer}))
