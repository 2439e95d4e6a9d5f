"""A gigabyte of notes scanned for 100 phrases, against `grep -icFf`, which only counts lines."""

import random
from pathlib import Path
from typing import Any

from timing import Run, compare, measure, run_study, work_folder

SYLLABLES = [a + b for a in "bcdfghklmnprstv" for b in "aeiou"]
COMMON = [
    "the",
    "of",
    "and",
    "with",
    "no",
    "was",
    "is",
    "for",
    "in",
    "to",
    "a",
    "patient",
    "history",
    "denies",
    "possible",
    "but",
]
MAPPING = "min_cell = 1\n[notes]\nfile = 'notes.csv'\nperson = 'id'\ndate = 'date'\ntext = 'text'\n"
STUDY = 'study "Notes"\ncohort found { require "A mention": mentions[file "phrases.txt"] }\n'


def write(folder: Path, gigabytes: float) -> None:
    """One note of about 2 kB for each person. A sentence in 60 has a phrase."""
    dice = random.Random(1)
    words = ["".join(dice.choices(SYLLABLES, k=dice.randint(2, 4))) for _ in range(5000)]
    # No other word has a `y`, so grep finds no phrase inside a word.
    phrases = [f"y{words[at]} {words[at + 100]}y" for at in range(100)]
    (folder / "phrases.txt").write_text("\n".join(phrases) + "\n")

    def sentence() -> str:
        parts = [dice.choice(COMMON if dice.random() < 0.4 else words) for _ in range(12)]
        if dice.random() < 1 / 60:
            parts[dice.randrange(12)] = dice.choice(phrases)
        return " ".join(parts).capitalize() + "."

    sentences = [sentence() for _ in range(50_000)]
    with (folder / "notes.csv").open("w") as out:
        written, person = out.write("id,date,text\n"), 0
        while written < gigabytes * 1e9:
            person += 1
            written += out.write(
                f'{person},2020-01-01,"{" ".join(dice.choices(sentences, k=28))}"\n'
            )
    (folder / "notes.study").write_text(STUDY)
    (folder / "data.toml").write_text(MAPPING)


def grep(folder: Path) -> Run:
    seconds, mebibytes, printed = measure(
        ["env", "LC_ALL=C", "grep", "-icFf", "phrases.txt", "notes.csv"], folder
    )
    return Run(seconds, mebibytes, [float(printed)])


def found(results: Any) -> list[float]:
    return [results["found"]["values"]["n"]]


if __name__ == "__main__":
    folder = work_folder("notes")
    if not (folder / "data.toml").exists():
        write(folder, 1)
    compare(
        lambda: run_study(folder / "notes.study", folder, found), lambda: grep(folder), "grep", 3
    )
