"""A gigabyte of notes, one of 2 kB for each person. A sentence in 60 has one of 100 phrases."""

import random
from pathlib import Path

BYTES = 1e9
SYLLABLES = [a + b for a in "bcdfghklmnprstv" for b in "aeiou"]
COMMON = ["the", "of", "and", "with", "no", "was", "is", "for", "in", "to", "a", "patient"]
COMMON += ["history", "denies", "possible", "but"]
MAPPING = "min_cell = 1\n[notes]\nfile = 'notes.csv'\nperson = 'id'\ndate = 'date'\ntext = 'text'\n"
STUDY = 'study "Notes"\ncohort found { require "A mention": mentions[file "phrases.txt"] }\n'

dice = random.Random(1)
words = ["".join(dice.choices(SYLLABLES, k=dice.randint(2, 4))) for _ in range(5000)]
# No other word has a `y`, so grep finds no phrase inside a word.
phrases = [f"y{words[at]} {words[at + 100]}y" for at in range(100)]


def sentence() -> str:
    parts = [dice.choice(COMMON if dice.random() < 0.4 else words) for _ in range(12)]
    if dice.random() < 1 / 60:
        parts[dice.randrange(12)] = dice.choice(phrases)
    return " ".join(parts).capitalize() + "."


sentences = [sentence() for _ in range(50_000)]
with Path("notes.csv").open("w") as out:
    written, person = out.write("id,date,text\n"), 0
    while written < BYTES:
        person += 1
        written += out.write(f'{person},2020-01-01,"{" ".join(dice.choices(sentences, k=28))}"\n')
Path("phrases.txt").write_text("\n".join(phrases) + "\n")
Path("notes.study").write_text(STUDY)
Path("data.toml").write_text(MAPPING)
