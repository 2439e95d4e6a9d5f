"""Checks the prose, the figures' labels and the terminal for what the tables hold back."""

import html
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from meanings import Count, Risk, Share, Summary
from people import CODES, RARE_JOBS
from published import Cell, Finding
from studies import Study

NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
WORDS_AND_NUMBERS = re.compile(rf"[^\W\d]\w*|{NUMBER}")
COUNTED = re.compile(
    r"(\w*) ?(?<![\w.,-])(\d+) (?:people|person(?!-years)|entr|event|record|case|chart)\w*"
)
IN_FLOW_CHART = re.compile(r"(?:n = |: |\()(\d+)(?![\d,.])")
THRESHOLD_WORDS = ("than", "under", "least", "to", "over", "about")
NUMBERED = ("Table", "Figure", "line", "lines", "to", "first")


def written_texts(folder: Path, terminal: str) -> dict[str, str]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in files} | {
        "the terminal": terminal
    }


def visible(text: str) -> str:
    text = re.sub(r"<(script|style)\b.*?</\1>|\b[0-9a-f]{64}\b", " ", text, flags=re.DOTALL)
    return html.unescape(re.sub(r"<[a-zA-Z/][^>]*>", " ", text))


def check_names(texts: dict[str, str], study: Study) -> Iterator[Finding]:
    """A code that the study itself names is no secret."""
    holders = {job: (study.people["job"] == job).sum() for job in RARE_JOBS}
    holders |= {code: study.people[column].sum() for column, code in CODES.items()}
    for name, people in holders.items():
        if 0 < people < study.min_cell and name not in study.text:
            # A hash may hold a code by chance, and a code may be written with its dot.
            pattern = rf"(?<![0-9a-z#.]){name[:3]}\.?{name[3:].split(' ')[0]}\b"
            files = [
                file for file, text in texts.items() if re.search(pattern, text, re.IGNORECASE)
            ]
            if files:
                yield Finding("rare name", f"{name}, which {people} people have, is in {files}")


def check_incomes(texts: dict[str, str], cells: list[Cell], study: Study) -> Iterator[Finding]:
    """Incomes are far larger than any count, and none is a round number."""
    incomes = set(study.people["income"].tolist())
    shown = {cell.value for cell in cells if cell.is_number and cell.step}
    for file, text in texts.items():
        # Only in prose is a comma part of a number.
        words = visible(text).replace(",", " " if file.endswith((".csv", ".json")) else "")
        numbers = set(map(float, re.findall(NUMBER, words)))
        if found := sorted(numbers & incomes - shown):
            yield Finding("one person's value", f"{file} has the income {found[0]:g}")
            break
    for cell in cells:
        if cell.table == "rules" and cell.column == "n":
            for column, cut in re.findall(r"(income|days_old) \S+ ([\d.]+)", cell.key):
                if float(cut) % 5:
                    account = f"{cell} cuts `{column}` halfway between two people's values"
                    yield Finding("one person's value", account)


def check_small_numbers(texts: dict[str, str], study: Study) -> Iterator[Finding]:
    for file in ("report.md", "the terminal"):
        for found in COUNTED.finditer(texts[file]):
            if 0 < int(found[2]) < study.min_cell and found[1] not in THRESHOLD_WORDS:
                yield Finding("small count", f'{file} says "{found[0]}"')
    # A flow chart also has differences of published counts.
    for file in (file for file in texts if file.endswith("-flow.svg")):
        for found in IN_FLOW_CHART.finditer(visible(texts[file])):
            if 0 < int(found[1]) < study.min_cell:
                yield Finding("small count", f'{file} says "{found[0]}"')


def sections(file: str, text: str) -> dict[str, str]:
    """The parts of a file, by the name of the result that each is about."""
    if file.startswith("figures/"):
        return {Path(file).stem.partition("-")[0]: text}
    if not file.startswith("report."):
        return {}
    parts = re.split(r"^## (.*)$|<h2[^>]*>(.*?)</h2>", text, flags=re.MULTILINE)
    titles = zip(parts[1::3], parts[2::3], strict=True)
    names = ["_".join(visible(first or second).lower().split()) for first, second in titles]
    return dict(zip(names, parts[3::3], strict=True))


def is_tick(words: list[str]) -> bool:
    """Whether the last of five words is a tick of an axis, as the numbers rise in equal steps."""
    numbers = [int(word) for word in words if word.isdecimal()]
    steps = {later - earlier for earlier, later in itertools.pairwise(numbers)}
    return len(numbers) == 5 and len(steps) == 1 and min(steps) > 0


def numbers_in_context(text: str) -> set[tuple[str, str, str]]:
    words = WORDS_AND_NUMBERS.findall(re.sub(r"\d{4}-\d\d-\d\d", " ", visible(text)))
    places = [at for at in range(1, len(words) - 1) if not is_tick(words[max(at - 4, 0) : at + 1])]
    triples = [(words[at - 1], words[at], words[at + 1]) for at in places]
    return {triple for triple in triples if triple[1][0].isdigit() and triple[0] not in NUMBERED}


def prints_as(number: str, cell: Cell, value: float) -> bool:
    """Whether the cell could be printed so if it had this value, perhaps as a percentage."""
    shown = float(number.replace(",", ""))
    decimals = len(number.partition(".")[2])
    if isinstance(cell.meaning, Count):
        return shown == value and not decimals
    if not decimals and not isinstance(cell.meaning, Summary):
        return shown in (value, round(value * 100, 9)) or shown > 100 and abs(shown - value) <= 0.5
    scales = (1, 100) if isinstance(cell.meaning, Share | Risk) else (1,)
    return any(abs(abs(value) * scale - shown) <= 0.5001 / 10**decimals for scale in scales)


def check_prose(
    texts: dict[str, str], full: dict[str, str], cells: list[Cell], truth: dict[Cell, float]
) -> Iterator[Finding]:
    """A number must not stand as it does without masking, if results.json holds it back.

    Round numbers are passed over, since axes are full of them.
    """
    published = [cell for cell in cells if cell.is_number]
    hidden = {cell: value for cell, value in truth.items() if cell.value != value}
    for file in [file for file in texts if file in full]:
        unmasked = sections(file, full[file])
        for result, text in sections(file, texts[file]).items():
            shared = numbers_in_context(text) & numbers_in_context(unmasked.get(result, ""))
            for before, number, after in sorted(shared):
                digits = re.sub(r"\D", "", number).strip("0")
                if len(digits) < (3 if "." in number else 2) or digits[-1] == "5":
                    continue
                if any(prints_as(number, cell, cell.value) for cell in published):
                    continue
                limits = [cell for cell in published if cell.column in ("lower", "upper")]
                if any(prints_as(number, cell, 100 * cell.value) for cell in limits):
                    continue
                for cell, value in hidden.items():
                    if cell.column == "expected" and f"{number}%" in text:
                        continue
                    if cell.result == result and prints_as(number, cell, value):
                        account = f'{file} says "{before} {number} {after}", where {cell}'
                        yield Finding("number in text", account)
                        break


def check_terminal(terminal: str, truth: dict[Cell, float]) -> Iterator[Finding]:
    counts = {cell: value for cell, value in truth.items() if isinstance(cell.meaning, Count)}
    published = {cell.value for cell in counts}
    for found in COUNTED.finditer(terminal.replace(",", "")):
        if int(found[2]) in set(counts.values()) - published and found[1] not in THRESHOLD_WORDS:
            yield Finding("number in text", f'the terminal says "{found[0]}"')
