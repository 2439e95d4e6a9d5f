"""Small sites for the loader's rarer rules, with counts worked out by hand from the manual."""

import json
import subprocess
from pathlib import Path

import duckdb
import pyarrow
import pyarrow.parquet
from servers import moved, psql, quietly

CELLS = {
    "data.toml": """min_cell = 1
data_end = 2020-12-31
missing = ["unknown", 99, 1900-01-01]

[systems.lab]
[systems.icd9]
[systems.icd10]

[people]
file = "people.csv"
id = "id"
birth = { year = "year", month = "month" }
categories = { town = "town", region = { column = "region", values = { NA = "america", EU = "europe" } } }
numbers = { weight = "weight" }

[deaths]
file = "deaths.csv"
join = { file = "stays.csv", on = "stay" }
person = "id"
date = "admitted"

[observation]
file = "periods.csv"
person = "id"
start = "start"
end = "stop"

[[events]]
file = "drugs.csv"
person = "id"
date = "start"
end = "stop"
days = "supply"
system = "drug"
code = "name"
no_code = { prefix = "none" }
where = { route = [{ prefix = "or" }, "NA"] }

[[events]]
file = "tests.csv"
person = "id"
date = "day"
system = { column = "system" }
code = ["code", "second"]
value = { column = "result", unit = "unit", factors = { NA = 2, mg = 1 } }

[[events]]
file = "flags.csv"
standard_missing = false
person = "id"
date = { days = "days", since = 1900-01-01 }
system = "flag"
code = "code"

[[events]]
file = "visits.csv"
join = { file = "stays.csv", on = "stay" }
person = "id"
date = "admitted"
system = "ward"
code = "ward"
where = { kind = "acute" }

[[events]]
file = "typed.parquet"
person = "id"
date = "day"
system = { column = "system" }
code = "code"
""",
    "people.csv": """id,year,month,town,region,weight
1,1950,3,New\u00a0York,NA,99.0
2.000,9999,99,New York,EU,#DIV/0!
3,1960,,UNKNOWN,,70
4,1970,1,99.00,#N/A,80
""",
    "deaths.csv": "id,stay\n1,12\n2,13\n3,77\n4,11\n",
    "stays.csv": """stay,admitted,ward
11,2019-05-01,A
12.00,9999-01-01,B
13,1900-01-01 00:00:00,
""",
    "periods.csv": "id,start,stop\n1,2000-01-01,9999-12-31\n2,2000-01-01,2005-01-01\n3,9999-12-31,\n",
    "drugs.csv": """id,start,stop,supply,name,route
1,2010-01-01,9999-06-30 23:59:59,5,Aspirin.,oral
2,2010-01-01,,30,aspirin . .,ORALLY
3,2010-01-01,2010-01-03,30,aspirin,NA
4,2010-01-01,19000101,2,aspirin,oral
4,2011-01-01,,,aspirin,
4,2012-01-01,,,None given,oral
1,99999999,,,statin,oral
2,2021-06-01,9999,,statin,oral
""",
    "tests.csv": """id,day,system,code,second,result,unit
1,2010-01-01T14:-:17,lab,NA,,70,NA
1,2010-01-01T09:00,lab,K,NA,150,mg
2,2010-01-01,icd10,NA,#REF!,,
3,2010-01-01,snomed,7.000,,,
4,2010-01-01,lab,NULL,Unknown,,
""",
    "flags.csv": "id,days,code\n1,0,NULL\n2,40000,#N/A\n3,2958400,.\n",
    "visits.csv": "id,stay,kind\n1,11,acute\n2,12,acute\n3,77,acute\n4,78,\n4,13,acute\n",
}
TYPED = """SELECT CAST(id AS DECIMAL(38, 10)) AS id, CAST(day AS TIMESTAMP) AS day, system,
CAST(code AS DECIMAL(6, 2)) AS code FROM (VALUES
(1, '2010-01-01', 'icd9', 250.1), (2, '1900-01-01 10:30', 'icd9', 250),
(3, '9999-12-31 23:59:59', 'local', 250), (4, '2010-01-01', 'local', 250.1)
) AS events(id, day, system, code)"""
# Each condition, with the number of people who meet it.
CELL_COUNTS = {
    'town = "New York"': 2,
    "missing(town)": 2,
    'region = "america"': 1,
    "missing(weight)": 2,
    "missing(birth)": 1,
    "missing(death)": 3,
    "observed(2020-01-01, 2020-12-31)": 1,
    "count_rows(drug[aspirin]) = 1": 4,
    "drug[aspirin] covering 2020-12-31": 1,
    "drug[aspirin] covering 2021-01-01": 0,
    "drug[aspirin] where end = 2010-01-30": 1,
    "drug[aspirin] where end = 2010-01-03": 1,
    "drug[aspirin] where end = 2010-01-02": 1,
    "drug[statin] where end = 2021-06-01": 1,
    "drug[statin] after 2000-01-01": 1,
    "count_rows(drug) = 1": 2,
    "count_rows(lab[NA]) = 2 and last(lab[NA]).value = 140": 1,
    "lab or icd10": 1,
    "snomed[7]": 1,
    "flag": 3,
    "flag after 1800-01-01": 1,
    "ward": 2,
    'icd9 where code = "250.10"': 1,
    "icd9[250.00]": 1,
    "(icd9 or local[250, 250.10]) after 1800-01-01": 2,
    "local[250]": 1,
    "local[250.10]": 1,
}

OMOP = {
    "data.toml": 'layout = "omop"\nfolder = "."\nmin_cell = 1\n',
    "person.csv": "person_id,gender_concept_id,year_of_birth\n"
    + "".join(f"{person},8507,1950\n" for person in range(1, 7)),
    "drug_exposure.csv": """person_id,drug_concept_id,drug_exposure_start_date,drug_exposure_end_date,days_supply
1,31,2010-01-01,,30
2,32,2010-01-01,2010-01-02,30
3,33,2010-01-01,9999-12-31,
4,22,2010-01-01,,
5,30,2010-01-01,,
""",
    "condition_occurrence.csv": "person_id,condition_concept_id,condition_start_date\n"
    + "".join(
        f"{at},{concept},2011-01-01\n" for at, concept in enumerate([11, 12, 90, 91, 92, 93], 1)
    ),
    "concept.csv": """concept_id,concept_name,vocabulary_id,concept_code
10,Heart disease,SNOMED,100
11,Infarct,SNOMED,110
12,Other infarct,OMOP Extension,OMOP1
20,Statins,ATC,C10AA
21,Simvastatin,ATC,C10AA01
22,Pravastatin,ATC,C10AA03
23,Aspirin,ATC,B01AC06
30,Simvastatin,RxNorm,300
31,Simvastatin tablet,RxNorm,310
32,Simvastatin and aspirin,RxNorm Extension,OMOP2
33,Another statin,RxNorm,330
90,Source,ICD10CM,I51.9
""",
    "concept_ancestor.csv": "ancestor_concept_id,descendant_concept_id\n"
    + "".join(
        f"{above},{below}\n"
        for above, descendants in {
            10: [10, 11, 12],
            20: [20, 21, 22, 30, 31, 32, 33],
            21: [21, 30, 31, 32],
            23: [23, 32],
            30: [30, 31, 32],
        }.items()
        for below in descendants
    ),
    "concept_relationship.csv": """concept_id_1,concept_id_2,relationship_id,invalid_reason
90,10,Maps to,
91,11,Maps to,
92,10,Maps to,D
93,10,Is a,
""",
}
# The items of each concept set, with their flags.
CONCEPT_SETS = {
    "exact": {10: ["includeMapped"]},
    "below": {10: ["includeMapped", "includeDescendants"]},
    "except": {10: ["includeMapped", "includeDescendants"], 11: ["includeMapped", "isExcluded"]},
}
OMOP_COUNTS = {
    "count_rows(atc[C10]) = 1": 5,
    "atc[C10AA01]": 3,
    "atc[C10] except atc[C10AA01]": 2,
    "count_rows(atc[B01] or atc[C10]) = 2": 1,
    "rxnorm[300]": 3,
    "snomed[100]": 2,
    "snomed[100] except snomed[110]": 1,
    "atc[C10] covering 2010-01-30": 2,
    'omop[file "exact.json"]': 1,
    'omop[file "below.json"]': 4,
    'omop[file "except.json"]': 2,
}


def write_site(folder: Path, files: dict[str, str], counts: dict[str, int]) -> Path:
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    lines = [f'study "{folder.name}"']
    for at, (condition, people) in enumerate(counts.items()):
        lines += [f'cohort c{at} {{ require "It": {condition} }}', f"expect c{at}.n = {people}"]
    study = folder / f"{folder.name}.study"
    study.write_text("\n".join(lines) + "\n")
    return study


def write_cells(folder: Path) -> Path:
    study = write_site(folder, CELLS, CELL_COUNTS)
    duckdb.sql(TYPED).write_parquet(str(folder / "typed.parquet"))
    return study


def write_omop(folder: Path) -> Path:
    study = write_site(folder, OMOP, OMOP_COUNTS)
    for name, concepts in CONCEPT_SETS.items():
        items = [
            {"concept": {"CONCEPT_ID": concept}} | dict.fromkeys(flags, True)
            for concept, flags in concepts.items()
        ]
        (folder / f"{name}.json").write_text(json.dumps({"items": items}))
    return study


def write_events(folder: Path, file: str, keys: str = "") -> Path:
    mapping = (
        f'[[events]]\nfile = "{file}"\nperson = "id"\ndate = "day"\nsystem = "lab"\ncode = "code"\n'
    )
    return write_site(folder, {"data.toml": f"min_cell = 1\n{mapping}{keys}\n"}, {"lab[x]": 1})


def failure(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1, (command, done.stderr)
    return done.stderr


def files_are_refused(studyc: Path, engine: str, folder: Path) -> None:
    """Only where the column is mapped. The built-in engine reads each of these."""
    columns = {
        "id": [1],
        "code": ["x"],
        "day": pyarrow.array([0], pyarrow.timestamp("s", "Etc/UTC")),
        "zoned": pyarrow.array([0], pyarrow.timestamp("s", "Europe/Stockholm")),
        "stay": pyarrow.array([86400], pyarrow.duration("s")),
    }
    cases = {
        "": None,
        'end = "zoned"': "another zone than UTC",
        'days = "stay"': "holds durations",
        'categories = { site = "site|" }': "in the names of folders",
    }
    for at, (keys, message) in enumerate(cases.items()):
        study = write_events(folder / f"parquet_{at}", "parts/*/*.parquet", keys)
        partition = study.parent / "parts/site=north"
        partition.mkdir(parents=True)
        pyarrow.parquet.write_table(pyarrow.table(columns), partition / "0.parquet")
        quietly(studyc, "run", study, "--out", folder / "reports")
        command = [studyc, "sql", study, "--dialect", engine]
        assert message in failure(*command) if message else quietly(*command), keys


def spark_reads_partitions_as_text(studyc: Path, folder: Path) -> None:
    mapping = '[[events]]\nfile = "parts"\nperson = "id"\nsystem = "lab"\ncode = "code"\n'
    engine = '[engine]\nkind = "spark"\nmaster = "local[2]"\n'
    study = write_site(folder, {"data.toml": f"min_cell = 1\n{mapping}{engine}"}, {"lab[007]": 1})
    partition = folder / "parts/code=007"
    partition.mkdir(parents=True)
    pyarrow.parquet.write_table(pyarrow.table({"id": [1]}), partition / "0.parquet")
    quietly(studyc, "run", study, "--out", folder / "reports")
    print("spark: a partition keeps its zeros", flush=True)


def script_failure(studyc: Path, engine: str, study: Path) -> str:
    """Empty if the script runs."""
    data = study.with_name("data.toml")
    if engine == "postgres":
        (study.parent / "moved").mkdir()
        data = moved(data, engine, study.parent / "moved", as_text=True)
    script = quietly(studyc, "sql", study, "--data", data, "--dialect", engine)
    try:
        psql(script) if engine == "postgres" else duckdb.connect().execute(script)
    except (AssertionError, duckdb.Error) as error:
        return str(error)
    return ""


def are_refused(studyc: Path, engine: str, folder: Path) -> None:
    cases = {'categories = { land = { column = "code", countries = true } }': "`countries`"}
    if engine == "duckdb":
        cases |= dict.fromkeys(["backslash_escapes = true", "joined_rows = true"], "no form in SQL")
    for at, (keys, message) in enumerate(cases.items()):
        study = write_events(folder / f"keys_{at}", "events.csv", keys)
        study.with_name("events.csv").write_text("id,day,code\n1,2010-01-01,x\n")
        assert message in failure(studyc, "sql", study, "--dialect", engine), keys
    if engine == "duckdb":
        study = write_events(folder / "table", "events", '[engine]\nkind = "postgres"')
        data = study.with_name("data.toml")
        data.write_text(data.read_text().replace("file =", "table ="))
        assert "this is a table" in failure(studyc, "sql", study, "--dialect", engine)
    if engine != "postgres":
        files_are_refused(studyc, engine, folder)

    rows = {
        "15e3,2010-01-01,x\n15000,2010-01-01,x\n": "numbers with an exponent",
        "15e3,2010-01-01,x\n15f3,2010-01-01,y\n": "",
        "9007199254740993.0,2010-01-01,x\n": "a rounded number",
        "1,2010-063,x\n": "not a date",
        "1,2010-W09-4,x\n": "not a date",
        "1,2010---04,x\n": "not a date",
    }
    if engine == "duckdb":
        rows["1,2010-01-01,x\x1a"] = "Ctrl-Z"
    for at, (text, message) in enumerate(rows.items() if engine != "spark" else []):
        study = write_events(folder / f"rows_{at}", "events.csv")
        study.with_name("events.csv").write_text(f"id,day,code\n{text}")
        found = script_failure(studyc, engine, study)
        assert message in found if message else not found, (text, found)
    if engine != "spark":
        study = write_events(folder / "untimed", "events.csv")
        study.with_name("events.csv").write_text("id,day,code\n1,2010-01-01,x\n")
        with study.open("a") as text:
            text.write('\ncohort soon { require "Soon": lab within 9 hours after lab }')
        assert "needs times of day" in script_failure(studyc, engine, study)
    print(f"{engine}: what it would read otherwise is refused", flush=True)
