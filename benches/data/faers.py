"""Made-up quarters of FAERS, zipped and laid out as the FDA's, in the folder `faers`.

Usage: python -m data.faers CASES FIRST_YEAR LAST_YEAR DRUGS REACTIONS. All of FAERS is about
20000000 2005 2024 4000 20000. Quarters grow with time, change their schema in 2012, gain
ingredients in 2014 and lists of deleted cases in 2019, and have partial dates and later versions.

Planted in the reports with zelvatinib as the primary suspect are liver injury, in the later two
thirds of the quarters; fainting, in women only; and times to onset from a Weibull distribution.
Some cases are sent again under a new number. `planted.json` counts what is to be removed.
"""

import io
import json
import sys
import zipfile
from collections import Counter
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from data import faers_names

CASES, FIRST_YEAR, LAST_YEAR, DRUGS, REACTIONS = map(int, sys.argv[1:])
QUARTERS = range(4 * FIRST_YEAR, 4 * LAST_YEAR + 4)
NEW_SCHEMA, WITH_INGREDIENTS, WITH_DELETIONS = 4 * 2012 + 3, 4 * 2014 + 2, 4 * 2019
LIVER_FROM = QUARTERS[len(QUARTERS) // 3]
PLANTED_DRUG = min(DRUGS // 40, 30)
LIVER_SHARE, FAINTING_SHARE, SHAPE, SCALE = 0.15, 0.2, 0.7, 45
FOLLOWED_UP, DELETED, SENT_AGAIN = 0.17, 0.005, 0.06
EPOCH = date(1970, 1, 1)

NEW_HEADERS = {
    "DEMO": "primaryid caseid caseversion i_f_code event_dt mfr_dt init_fda_dt fda_dt rept_cod "
    "auth_num mfr_num mfr_sndr lit_ref age age_cod age_grp sex e_sub wt wt_cod rept_dt to_mfr "
    "occp_cod reporter_country occr_country",
    "DRUG": "primaryid caseid drug_seq role_cod drugname prod_ai val_vbm route dose_vbm "
    "cum_dose_chr cum_dose_unit dechal rechal lot_num exp_dt nda_num dose_amt dose_unit dose_form "
    "dose_freq",
    "REAC": "primaryid caseid pt drug_rec_act",
    "INDI": "primaryid caseid indi_drug_seq indi_pt",
    "THER": "primaryid caseid dsg_drug_seq start_dt end_dt dur dur_cod",
    "OUTC": "primaryid caseid outc_cod",
}
OLD_HEADERS = {
    "DEMO": "ISR CASE I_F_COD FOLL_SEQ IMAGE EVENT_DT MFR_DT FDA_DT REPT_COD MFR_NUM MFR_SNDR AGE "
    "AGE_COD GNDR_COD E_SUB WT WT_COD REPT_DT OCCP_COD DEATH_DT TO_MFR CONFID REPORTER_COUNTRY",
    "DRUG": "ISR DRUG_SEQ ROLE_COD DRUGNAME VAL_VBM ROUTE DOSE_VBM DECHAL RECHAL LOT_NUM EXP_DT "
    "NDA_NUM",
    "REAC": "ISR PT",
    "INDI": "ISR DRUG_SEQ INDI_PT",
    "THER": "ISR DRUG_SEQ START_DT END_DT DUR DUR_COD",
    "OUTC": "ISR OUTC_COD",
}
# The generated column that stands under each of these headings.
ALIASES = {"isr": "primaryid", "case": "caseid", "gndr_cod": "sex", "i_f_cod": "i_f_code"}
ALIASES |= {"indi_drug_seq": "drug_seq", "dsg_drug_seq": "drug_seq", "rept_dt": "fda_dt"}
ALIASES |= {"occr_country": "reporter_country", "mfr_dt": "init_fda_dt"}

Tables = dict[str, pl.DataFrame]
Whole = NDArray[np.int64]

random = np.random.default_rng(1)
terms = faers_names.reactions(random, REACTIONS)
names = faers_names.drugs(random, DRUGS, PLANTED_DRUG)
makers = [f"{word.upper()} PHARMA" for word in faers_names.words(random, 200, 2)]
own_reactions = random.integers(terms.height, size=(DRUGS, 5))
own_indications = random.integers(terms.height, size=DRUGS)


def pick(levels: dict[str | None, float], size: int) -> pl.Series:
    shares = np.array(list(levels.values()))
    return pl.Series(list(levels)).gather(random.choice(len(shares), size, p=shares / shares.sum()))


def draw(kinds: int, size: int) -> Whole:
    return random.choice(kinds, size, p=faers_names.frequencies(kinds, 10))


def written(days: Whole, missing: float = 0, partial: float = 0) -> pl.Series:
    """As YYYYMMDD, or for some as YYYYMM, as YYYY or not at all."""
    dates = pl.Series(days, dtype=pl.Int32).cast(pl.Date).dt
    whole = dates.year() * 10000 + dates.month().cast(pl.Int32) * 100 + dates.day()
    chance = random.random(len(days))
    divisor = np.select([chance < partial / 3, chance < partial], [10000, 100], 1)
    return (whole // pl.Series(divisor)).set(pl.Series(chance > 1 - missing), None)


def days_in(quarter: int, size: int) -> Whole:
    first = date(quarter // 4, 3 * (quarter % 4) + 1, 1)
    return (first - EPOCH).days + random.integers(90, size=size)


def new_demographics(quarter: int, ids: Whole) -> tuple[pl.DataFrame, Whole]:
    """With the true day of each event."""
    size = len(ids)
    received = days_in(quarter, size)
    event = received - random.geometric(1 / 120, size)
    age = pl.Series(random.normal(57, 18, size).clip(1, 99).astype(int))
    weight = pl.Series(random.normal(75, 16, size).clip(4).round(1))
    countries = {"US": 66, "CA": 5, "GB": 4, "JP": 4, "FR": 4, "DE": 3, "BR": 2, None: 3}
    table = pl.DataFrame(
        {
            "caseid": ids,
            "caseversion": np.ones(size, dtype=np.int64),
            "event_dt": written(event, 0.42, 0.16),
            "fda_dt": written(received),
            "rept_cod": pick({"EXP": 53, "PER": 42, "DIR": 5}, size),
            "mfr_sndr": pl.Series(makers).gather(draw(len(makers), size)),
            "age": age.set(pl.Series(random.random(size) < 0.4), None),
            "sex": pick({"F": 53, "M": 35, None: 12}, size),
            "wt": weight.set(pl.Series(random.random(size) < 0.8), None),
            "occp_cod": pick({"CN": 45, "MD": 23, "HP": 18, "PH": 6, "LW": 3, None: 5}, size),
            "reporter_country": pick(dict(countries), size),
        }
    )
    return table.with_columns(
        init_fda_dt="fda_dt",
        i_f_code=pl.lit("I"),
        e_sub=pl.lit("Y"),
        mfr_num=pl.format("XX-{}-{}", pl.col("mfr_sndr").str.head(6), pl.col("caseid") * 7919),
        age_cod=pl.when(pl.col("age").is_not_null()).then(pl.lit("YR")),
        wt_cod=pl.when(pl.col("wt").is_not_null()).then(pl.lit("KG")),
    ), event


@dataclass(frozen=True)
class DrugRows:
    """Each row's position among the quarter's cases, its number within the case, and its drug."""

    case: Whole
    number: Whole
    drug: Whole


def new_drugs(rows: DrugRows, ids: Whole, event: Whole) -> Tables:
    size, is_first = len(rows.case), rows.number == 1
    shares = faers_names.spelling_shares()
    spelling = rows.drug * faers_names.SPELLINGS + random.choice(len(shares), size, p=shares)
    keys = pl.DataFrame({"caseid": ids[rows.case], "drug_seq": rows.number})
    routes = {None: 35, "Unknown": 25, "Oral": 25, "Subcutaneous": 9, "Intravenous": 6}
    drug = keys.hstack(names[spelling]).with_columns(
        role_cod=pick({"C": 62, "SS": 37, "I": 1}, size).set(pl.Series(is_first), "PS"),
        val_vbm=1,
        route=pick(dict(routes), size),
        dechal=pick({None: 50, "U": 30, "Y": 10, "D": 7, "N": 3}, size),
        rechal=pick({None: 85, "U": 11, "D": 2, "N": 1.5, "Y": 0.5}, size),
        lot_num=pick({None: 85, "UNKNOWN": 10, "NOT AVAILABLE": 5}, size),
        nda_num=pl.when(pl.Series(is_first)).then(pl.Series(20000 + rows.drug)),
        dose_amt=pick({None: 60, "5": 8, "10": 12, "40": 12, "100": 8}, size),
        dose_form=pick({None: 60, "Tablet": 25, "Solution for injection": 15}, size),
        dose_freq=pick({None: 78, "QD": 14, "BID": 5, "QW": 3}, size),
    )
    dosed = pl.col("dose_amt").is_not_null()
    drug = drug.with_columns(
        dose_unit=pl.when(dosed).then(pl.lit("MG")),
        dose_vbm=pl.format("{} MG, {}", "dose_amt", pl.col("dose_freq").fill_null("UNK")),
    )
    is_planted = is_first & (rows.drug == PLANTED_DRUG)
    scale = np.where(is_planted, SCALE, 200)
    onset = (scale * random.weibull(np.where(is_planted, SHAPE, 0.6))).round().clip(0, 9000)
    start = event[rows.case] - onset.astype(np.int64)
    therapy = keys.with_columns(
        start_dt=written(start, 0.05, 0.25),
        end_dt=written(event[rows.case] + random.integers(9, size=size), 0.6, 0.08),
    )
    indications = keys.with_columns(indi_pt=terms["term"].gather(own_indications[rows.drug]))
    chance = random.random((2, size))
    return {
        "DRUG": drug,
        "THER": therapy.filter(chance[0] < np.where(is_first, 0.7, 0.25)),
        "INDI": indications.filter(chance[1] < np.where(is_first, 0.9, 0.5)),
    }


def new_reactions(quarter: int, demo: pl.DataFrame, suspect: Whole) -> pl.DataFrame:
    case = np.arange(demo.height).repeat(random.geometric(1 / 3, demo.height))
    term = draw(terms.height, len(case))
    is_own = (random.random(len(case)) < 0.15) & (suspect[case] != PLANTED_DRUG)
    term = np.where(is_own, own_reactions[suspect[case], random.integers(5, size=len(case))], term)
    tables = [pl.DataFrame({"caseid": demo["caseid"].gather(case), "pt": terms["term"][term]})]
    shares = {
        "Liver injury": np.full(demo.height, LIVER_SHARE * (quarter >= LIVER_FROM)),
        "Fainting": FAINTING_SHARE * demo["sex"].eq_missing("F").to_numpy(),
    }
    for name, share in shares.items():
        is_case = (suspect == PLANTED_DRUG) & (random.random(demo.height) < share)
        tables.append(demo.filter(is_case).select("caseid", pt=pl.lit(name)))
    return pl.concat(tables).unique(maintain_order=True).sort("caseid", maintain_order=True)


def new_cases(quarter: int, ids: Whole) -> Tables:
    demo, event = new_demographics(quarter, ids)
    # Most reports name one or two drugs, and a few name dozens.
    counts = random.geometric(np.where(random.random(len(ids)) < 0.3, 1 / 8.5, 1 / 1.6))
    case = np.arange(len(ids)).repeat(counts)
    first_rows = counts.cumsum() - counts
    rows = DrugRows(case, 1 + np.arange(len(case)) - first_rows[case], draw(DRUGS, len(case)))
    serious = ids[random.random(len(ids)) < 0.72]
    outcomes = pick({"OT": 47, "HO": 33, "DE": 12, "LT": 4, "DS": 3, "CA": 1}, len(serious))
    return new_drugs(rows, ids, event) | {
        "DEMO": demo,
        "REAC": new_reactions(quarter, demo, rows.drug[first_rows]),
        "OUTC": pl.DataFrame({"caseid": serious, "outc_cod": outcomes}),
    }


def sent_again(earlier: Tables, chosen: pl.DataFrame, quarter: int, **changes: pl.Expr) -> Tables:
    """Some cases of the quarter before. A change of `caseid` holds for all their tables."""
    tables = {
        name: table.join(chosen, on="caseid", how="semi", maintain_order="left")
        for name, table in earlier.items()
    }
    received = written(days_in(quarter, tables["DEMO"].height))
    caseid = changes.pop("caseid", pl.col("caseid"))
    tables["DEMO"] = tables["DEMO"].with_columns(fda_dt=received).with_columns(**changes)
    return {name: table.with_columns(caseid=caseid) for name, table in tables.items()}


def text_of(name: str, table: pl.DataFrame, quarter: int) -> bytes:
    is_old = quarter < NEW_SCHEMA
    header = (OLD_HEADERS if is_old else NEW_HEADERS)[name].split()
    header = [heading for heading in header if heading != "prod_ai" or quarter >= WITH_INGREDIENTS]
    if is_old:
        table = table.with_columns(pl.col("^(pt|indi_pt|route)$").str.to_uppercase())
    if is_old and "drug_seq" in table.columns:
        table = table.with_columns(drug_seq=pl.col("caseid") * 200 + pl.col("drug_seq"))
    sources = [ALIASES.get(heading.lower(), heading.lower()) for heading in header]
    cells = [pl.col(source) if source in table.columns else pl.lit(None) for source in sources]
    buffer = io.BytesIO()
    # The old files end each row with one more separator.
    end = "$\r\n" if is_old else "\n"
    buffer.write(("$".join(header) + end.lstrip("$")).encode())
    table.select(
        cell.alias(heading) for cell, heading in zip(cells, header, strict=True)
    ).write_csv(
        buffer, separator="$", quote_style="never", include_header=False, line_terminator=end
    )
    return buffer.getvalue()


def write_quarter(quarter: int, parts: list[Tables], deleted: pl.Series) -> None:
    year, number = quarter // 4, quarter % 4 + 1
    members = {}
    for name in NEW_HEADERS:
        tables = (
            part[name].with_columns(primaryid=pl.col("caseid") * 10 + version)
            for part in parts
            for version in [part["DEMO"]["caseversion"].max() or 1]
        )
        table = pl.concat(tables).sort("primaryid", maintain_order=True)
        members[f"ascii/{name}{year % 100:02}Q{number}.txt"] = text_of(name, table, quarter)
    if len(deleted):
        lines = "".join(f"{case}\n" for case in deleted)
        members[f"deleted/DELETE{year % 100:02}Q{number}.txt"] = lines.encode()
    with zipfile.ZipFile(f"faers/faers_ascii_{year}q{number}.zip", "w") as archive:
        for name, text in members.items():
            level = 9 if CASES < 100_000 else 1
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED, level)


def main() -> None:
    Path("faers").mkdir(exist_ok=True)
    growth = np.linspace(1, 1 + len(QUARTERS) / 14, len(QUARTERS))
    ends = 3_000_000 + (CASES * np.append(0, growth).cumsum() / growth.sum()).round().astype(int)
    planted = Counter({"cases": CASES})
    earlier: Tables | None = None
    for quarter, first, end in zip(QUARTERS, ends, ends[1:], strict=False):
        parts = [new_cases(quarter, np.arange(first, end))]
        deleted = pl.Series(dtype=pl.Int64)
        if earlier:
            demo = earlier["DEMO"]
            chance = random.random(demo.height)
            followed = demo.filter(chance < FOLLOWED_UP)
            is_deleted = (chance >= FOLLOWED_UP) & (chance < FOLLOWED_UP + DELETED)
            deleted = demo.filter(is_deleted & (quarter >= WITH_DELETIONS))["caseid"]
            doubled = demo.filter(chance > 1 - SENT_AGAIN, pl.col("event_dt") > 10**7)
            doubled = doubled.drop_nulls(["sex", "age", "reporter_country"])
            version = {"caseversion": pl.lit(2, pl.Int64), "i_f_code": pl.lit("F")}
            parts.append(sent_again(earlier, followed, quarter, **version))
            parts.append(sent_again(earlier, doubled, quarter, caseid=pl.col("caseid") + 2 * CASES))
            planted.update(versions=len(followed), deletions=len(deleted), duplicates=len(doubled))
        write_quarter(quarter, parts, deleted)
        earlier = parts[0]
    terms.write_csv("organ_classes.csv")
    Path("planted.json").write_text(json.dumps(planted) + "\n")


main()
