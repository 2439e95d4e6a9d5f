"""Random ATLAS definitions, and a crowded CDM for them: `python generate.py OUT SEED DEFINITIONS PEOPLE`.

There are few concepts, days and values, so that ties and the edges of windows are common.
`expected.csv` has the rows that Circe 1.11.3 gives on DuckDB for the files here, which are those of
`generate.py . 1 60 25`. Circe leaves some ties of one day open, and those went to the least row id.
"""

import itertools
import json
import random
import sys
from datetime import date, timedelta
from pathlib import Path

import polars as pl

OUT = Path(sys.argv[1])
SEED, DEFINITIONS, PEOPLE = map(int, sys.argv[2:5])
dice = random.Random(SEED)
pick = dice.choice

FIRST_DAY = date(2019, 10, 1)
DAYS = 200
# 2 to 4 lie under 1, but 4 is no longer valid. 7 to 9 are source concepts.
CONCEPTS = range(1, 10)
DESCENDANTS = [(1, 2), (1, 3), (1, 4), (2, 3), (5, 6)] + [(it, it) for it in range(1, 7)]
MAPS_TO = [(7, 2, None), (8, 5, None), (9, 1, "D")]
SMALL_IDS = [11, 12, 13]
TEXTS = ["better", "better now", "no better", "worse"]
OPERATORS = [4172704, 4171756, 4172703]

CARE = {"ProviderSpecialty": "ids", "VisitType": "visits"}
RECORD = {"OccurrenceStartDate": "date", "Age": "age", "Gender": "genders"}
ERA = {"EraStartDate": "date", "EraEndDate": "date", "EraLength": "days", "Gender": "genders"}
AGES = {"AgeAtStart": "age", "AgeAtEnd": "age"}
RESULT = {"ValueAsNumber": "decimal", "ValueAsConcept": "ids", "Unit": "ids"}
END = {"OccurrenceEndDate": "date"}
ATTRIBUTES = {
    "ConditionOccurrence": RECORD
    | END
    | CARE
    | {"ConditionType": "type", "ConditionStatus": "ids", "StopReason": "text"},
    "DrugExposure": RECORD
    | END
    | CARE
    | {
        "DrugType": "type",
        "Refills": "few",
        "Quantity": "decimal",
        "DaysSupply": "days",
        "RouteConcept": "ids",
        "LotNumber": "text",
        "StopReason": "text",
    },
    "ProcedureOccurrence": RECORD
    | CARE
    | {"ProcedureType": "type", "Modifier": "ids", "Quantity": "few"},
    "DeviceExposure": RECORD
    | END
    | CARE
    | {"DeviceType": "type", "UniqueDeviceId": "text", "Quantity": "few"},
    "Measurement": RECORD
    | CARE
    | RESULT
    | {
        "MeasurementType": "type",
        "Operator": "operators",
        "RangeLow": "decimal",
        "RangeHigh": "decimal",
        "RangeLowRatio": "decimal",
        "RangeHighRatio": "decimal",
    },
    "Observation": RECORD
    | CARE
    | RESULT
    | {"ObservationType": "type", "ValueAsString": "text", "Qualifier": "ids"},
    "Specimen": RECORD
    | {
        "SpecimenType": "type",
        "Quantity": "decimal",
        "Unit": "ids",
        "AnatomicSite": "ids",
        "DiseaseStatus": "ids",
        "SourceId": "text",
    },
    "VisitOccurrence": RECORD
    | END
    | {
        "VisitType": "type",
        "VisitLength": "days",
        "PlaceOfService": "ids",
        "ProviderSpecialty": "ids",
    },
    "VisitDetail": {
        "VisitDetailStartDate": "date",
        "VisitDetailEndDate": "date",
        "VisitDetailLength": "days",
        "Age": "age",
    },
    "ConditionEra": ERA | AGES | {"OccurrenceCount": "few"},
    "DrugEra": ERA | AGES | {"OccurrenceCount": "few"},
    "DoseEra": ERA | AGES | {"Unit": "ids", "DoseValue": "decimal"},
    "Death": RECORD | {"DeathType": "type"},
    "ObservationPeriod": AGES
    | {
        "PeriodStartDate": "date",
        "PeriodEndDate": "date",
        "PeriodLength": "days",
        "PeriodType": "ids",
    },
}
WITH_SOURCE = [
    "ConditionOccurrence",
    "DrugExposure",
    "ProcedureOccurrence",
    "DeviceExposure",
    "Measurement",
    "Observation",
    "VisitOccurrence",
    "VisitDetail",
    "Death",
]


def chance(probability):
    return dice.random() < probability


def some_day():
    return FIRST_DAY + timedelta(pick([5, 5, 1]) * dice.randrange(DAYS) % DAYS)


def concepts(ids):
    return [{"CONCEPT_ID": it, "CONCEPT_NAME": f"Concept {it}"} for it in ids]


def bounded(values):
    low, high = sorted(pick(values) for _ in range(2))
    return {
        "Op": pick(["lt", "lte", "eq", "!eq", "gt", "gte", "bt", "!bt"]),
        "Value": low,
        "Extent": high,
    }


def attribute(kind):
    lists = {
        "ids": SMALL_IDS,
        "type": SMALL_IDS,
        "visits": range(1, 4),
        "genders": [8507, 8532, 0],
        "operators": OPERATORS,
    }
    if kind in lists:
        return concepts(dice.sample(lists[kind], 2))
    if kind == "text":
        return {
            "Op": pick(["", "!"]) + pick(["startsWith", "contains", "endsWith"]),
            "Text": "better",
        }
    days = [str(some_day()) for _ in range(2)]
    return bounded(
        {
            "date": days,
            "age": [39, 40, 41, 42],
            "days": [0, 1, 5, 10, 30],
            "few": [0, 1, 2, 2.5],
            "decimal": [0.5, 1, 1.1, 2, 3.00004],
        }[kind]
    )


def criterion(depth):
    table = pick([*ATTRIBUTES, *WITH_SOURCE[:-1]])
    asked = {}
    if table != "ObservationPeriod" and chance(0.85):
        asked["CodesetId"] = dice.randrange(4)
    if table in WITH_SOURCE and chance(0.12):
        asked[table.removesuffix("Occurrence").removesuffix("Exposure") + "SourceConcept"] = 4
    if table != "Death" and chance(0.15):
        asked["First"] = True
    for key in dice.sample(sorted(ATTRIBUTES[table]), pick([0, 0, 1, 1, 2])):
        asked[key] = attribute(ATTRIBUTES[table][key])
        if ATTRIBUTES[table][key] == "type":
            asked[f"{key}Exclude"] = chance(0.5)
    if "ValueAsConcept" in asked and table == "Measurement":
        asked["Abnormal"] = chance(0.5)
    if table == "ObservationPeriod" and chance(0.3):
        days = sorted(str(some_day()) for _ in range(2))
        asked["UserDefinedPeriod"] = pick(
            [{"StartDate": days[0]}, dict(zip(["StartDate", "EndDate"], days))]
        )
    if table != "Specimen" and chance(0.1):
        start, end = pick([("START", "END"), ("START", "START"), ("END", "END")])
        asked["DateAdjustment"] = {
            "StartWith": f"{start}_DATE",
            "StartOffset": pick([-5, 0]),
            "EndWith": f"{end}_DATE",
            "EndOffset": pick([0, 5]),
        }
    if depth < 2 and chance(0.15):
        asked["CorrelatedCriteria"] = group(depth + 1)
    return {table: asked}


def window():
    def edge(days, side):
        return (
            {"Coeff": side} if days is None else {"Days": abs(days), "Coeff": 1 if days > 0 else -1}
        )

    edges = {
        "Start": edge(pick([None, None, -60, -30, -5, 0, 1]), -1),
        "End": edge(pick([None, None, -1, 0, 5, 30]), 1),
    }
    return edges | {key: chance(0.5) for key in ("UseIndexEnd", "UseEventEnd") if chance(0.3)}


def rule(depth):
    rows = criterion(depth)
    kind, count = pick(
        [(2, 1), (2, 1), (2, 1), (0, 0), (0, 0), (2, 2), (1, 1), (1, 2), (0, 1), (2, 0)]
    )
    occurrence = {"Type": kind, "Count": count}
    if chance(0.25) and not any("CorrelatedCriteria" in it for it in rows.values()):
        columns = ["DOMAIN_CONCEPT", "START_DATE"] + ["VISIT_ID"] * rows.keys().isdisjoint(
            ["VisitDetail", "ConditionEra"]
        )
        occurrence |= {"IsDistinct": True, "CountColumn": pick(columns)}
    ends = {"EndWindow": window()} if chance(0.25) else {}
    flags = {"RestrictVisit": chance(0.1), "IgnoreObservationPeriod": chance(0.3)}
    return {"Criteria": rows, "StartWindow": window(), "Occurrence": occurrence} | ends | flags


def demographics():
    known = RECORD | END | {"Race": "ids", "Ethnicity": "ids"}
    return {key: attribute(known[key]) for key in dice.sample(sorted(known), pick([1, 1, 2]))}


def group(depth):
    return {
        "Type": pick(["ALL", "ALL", "ANY", "ANY", "AT_LEAST", "AT_MOST"]),
        "Count": pick([0, 1, 1, 2]),
        "CriteriaList": [rule(depth) for _ in range(pick([0, 1, 1, 1, 2, 3]))],
        "DemographicCriteriaList": [demographics() for _ in range(chance(0.2))],
        "Groups": [group(depth + 1) for _ in range(depth < 2 and chance(0.15))],
    }


def concept_set(number):
    def item(concept, is_excluded):
        flags = {"includeDescendants": chance(0.7), "includeMapped": number == 4 or chance(0.2)}
        return {"concept": concepts([concept])[0], "isExcluded": is_excluded} | flags

    items = [item(it, False) for it in dice.sample([1, 2, 4, 5], 2)]
    items += [item(pick([3, 6, 7]), True) for _ in range(chance(0.3))]
    return {"id": number, "name": f"Set {number}", "expression": {"items": items}}


def definition():
    def limit():
        return {"Type": pick(["All", "All", "All", "First", "Last"])}

    offset = {"DateField": pick(["StartDate", "EndDate"]), "Offset": pick([-3, 0, 0, 1, 5, 30])}
    era = {
        "DrugCodesetId": pick([0, 4]),
        "GapDays": pick([0, 5, 30]),
        "Offset": pick([0, 0, 5]),
        "DaysSupplyOverride": pick([None, None, 10]),
    }
    first, last = sorted(str(some_day()) for _ in range(2))
    entry = [criterion(0) for _ in range(pick([1, 1, 2, 3]))]
    has_fixed_period = any("UserDefinedPeriod" in it.get("ObservationPeriod", {}) for it in entry)
    return {
        "ConceptSets": [concept_set(number) for number in range(5)],
        "PrimaryCriteria": {
            "CriteriaList": entry,
            "ObservationWindow": {"PriorDays": pick([0, 0, 5, 30]), "PostDays": pick([0, 0, 0, 5])},
            "PrimaryCriteriaLimit": {"Type": "All"}
            if has_fixed_period and len(entry) > 1
            else limit(),
        },
        "AdditionalCriteria": group(0) if chance(0.3) else None,
        "QualifiedLimit": limit(),
        "ExpressionLimit": limit(),
        "InclusionRules": [
            {"name": f"Rule {it}", "expression": group(0)} for it in range(pick([0, 1, 1, 2]))
        ],
        "EndStrategy": pick(
            [None, {"DateOffset": offset}, {"DateOffset": offset}, {"CustomEra": era}]
        ),
        "CensoringCriteria": [criterion(1) for _ in range(pick([0, 0, 0, 1, 2]))],
        "CollapseSettings": {"CollapseType": "ERA", "EraPad": pick([0, 0, 1, 5, 30])},
        "CensorWindow": pick(
            [{}] * 8 + [{"StartDate": first}, {"StartDate": first, "EndDate": last}]
        ),
    }


def maybe(values):
    return None if chance(0.15) else pick(values)


def clinical_rows(person, ids):
    """Each table's name and one of its rows."""
    visits = []

    def row(table, prefix, start, end=None, may_lack_end=False, ids_of=(), **cells):
        day = some_day()
        cells |= {
            f"{table}_id": next(ids),
            "person_id": person,
            start: day,
            f"{prefix}_concept_id": dice.randrange(8),
        }
        if end:
            cells[end] = (
                None
                if may_lack_end and chance(0.3)
                else day + timedelta(pick([0, 0, 1, 5, 10, 30]))
            )
        if not table.endswith("_era"):
            ids_of += ("type",)
        if table not in ("specimen",) and not table.endswith("_era"):
            cells |= {
                f"{prefix}_source_concept_id": maybe([0, 2, 7, 8, 9]),
                "provider_id": maybe([1, 2, 3, 4]),
            }
            cells.setdefault("visit_occurrence_id", maybe(visits or [None]))
        names = (f"{prefix}_type" if it == "type" else it for it in ids_of)
        return table, cells | {f"{name}_concept_id": maybe(SMALL_IDS) for name in names}

    def number():
        return maybe([0.0, 0.5, 1.0, 1.1, 2.0, 2.2, 3.0, 3.3])

    for _ in range(3):
        visit = row(
            "visit_occurrence",
            "visit",
            "visit_start_date",
            "visit_end_date",
            care_site_id=maybe([1, 2, 3, 4]),
        )
        visits.append(visit[1]["visit_occurrence_id"])
        yield visit
    for _ in range(dice.randrange(7)):
        few = [0, 1, 2, 3]
        yield row(
            "condition_occurrence",
            "condition",
            "condition_start_date",
            "condition_end_date",
            True,
            ("condition_status",),
            stop_reason=maybe(TEXTS),
        )
        yield row(
            "drug_exposure",
            "drug",
            "drug_exposure_start_date",
            "drug_exposure_end_date",
            True,
            ("route",),
            stop_reason=maybe(TEXTS),
            refills=maybe(few),
            lot_number=maybe(TEXTS),
            quantity=number(),
            days_supply=maybe([0, 1, 5, 30]),
        )
        yield row(
            "procedure_occurrence",
            "procedure",
            "procedure_date",
            "procedure_end_date",
            True,
            ("modifier",),
            quantity=maybe(few),
        )
        yield row(
            "device_exposure",
            "device",
            "device_exposure_start_date",
            "device_exposure_end_date",
            True,
            unique_device_id=maybe(TEXTS),
            quantity=maybe(few),
        )
        yield row(
            "measurement",
            "measurement",
            "measurement_date",
            ids_of=("value_as", "unit"),
            operator_concept_id=maybe(OPERATORS),
            value_as_number=number(),
            range_low=number(),
            range_high=number(),
        )
        yield row(
            "observation",
            "observation",
            "observation_date",
            ids_of=("value_as", "unit", "qualifier"),
            value_as_number=number(),
            value_as_string=maybe(TEXTS),
        )
        yield row(
            "specimen",
            "specimen",
            "specimen_date",
            ids_of=("unit", "anatomic_site", "disease_status"),
            quantity=number(),
            specimen_source_id=maybe(TEXTS),
        )
        yield row(
            "visit_detail", "visit_detail", "visit_detail_start_date", "visit_detail_end_date"
        )
        yield row(
            "condition_era",
            "condition",
            "condition_era_start_date",
            "condition_era_end_date",
            condition_occurrence_count=maybe(few),
        )
        yield row(
            "drug_era",
            "drug",
            "drug_era_start_date",
            "drug_era_end_date",
            drug_exposure_count=maybe(few),
            gap_days=0,
        )
        yield row(
            "dose_era",
            "drug",
            "dose_era_start_date",
            "dose_era_end_date",
            ids_of=("unit",),
            dose_value=number(),
        )


def cdm_rows():
    # Circe takes the person's id for that of a death.
    ids = iter(dice.sample(range(PEOPLE + 1, 200 * PEOPLE), 100 * PEOPLE))
    for person in range(1, PEOPLE + 1):
        classes = {
            "gender_concept_id": pick([8507, 8532, 8532, 0]),
            "race_concept_id": pick(SMALL_IDS),
            "ethnicity_concept_id": pick(SMALL_IDS),
        }
        yield (
            "person",
            {
                "person_id": person,
                "year_of_birth": pick([1978, 1979, 1980]),
                "month_of_birth": pick([1, 12]),
                "day_of_birth": 15,
            }
            | classes,
        )
        cuts = pick([[0, 199], [10, 180], [5, 90, 92, 195], [0, 60, 100, 199], [0, 99, 100, 190]])
        for start, end in zip(cuts[::2], cuts[1::2]):
            days = {
                "observation_period_start_date": FIRST_DAY + timedelta(start),
                "observation_period_end_date": FIRST_DAY + timedelta(end),
            }
            yield (
                "observation_period",
                {
                    "observation_period_id": next(ids),
                    "person_id": person,
                    "period_type_concept_id": pick(SMALL_IDS),
                }
                | days,
            )
        if chance(0.4):
            causes = {"cause_concept_id": maybe(range(7)), "cause_source_concept_id": maybe([7, 8])}
            yield (
                "death",
                {
                    "person_id": person,
                    "death_date": some_day(),
                    "death_type_concept_id": maybe(SMALL_IDS),
                }
                | causes,
            )
        yield from clinical_rows(person, ids)
    for number, concept in enumerate([*SMALL_IDS, None], 1):
        yield "provider", {"provider_id": number, "specialty_concept_id": concept}
        yield "care_site", {"care_site_id": number, "place_of_service_concept_id": concept}
    for it in [0, *CONCEPTS, *SMALL_IDS]:
        names = {
            "concept_name": f"Concept {it}",
            "vocabulary_id": "Made up",
            "concept_code": f"C{it}",
            "domain_id": "Condition",
        }
        yield "concept", {"concept_id": it, "invalid_reason": "D" if it == 4 else None} | names
    for above, below in DESCENDANTS:
        yield "concept_ancestor", {"ancestor_concept_id": above, "descendant_concept_id": below}
    for source, target, reason in MAPS_TO:
        yield (
            "concept_relationship",
            {
                "concept_id_1": source,
                "concept_id_2": target,
                "relationship_id": "Maps to",
                "invalid_reason": reason,
            },
        )


(OUT / "cdm").mkdir(parents=True, exist_ok=True)
for name, rows in itertools.groupby(sorted(cdm_rows(), key=lambda it: it[0]), lambda it: it[0]):
    table = pl.DataFrame([row for _, row in rows], infer_schema_length=None)
    table.write_parquet(OUT / "cdm" / f"{name}.parquet")
(OUT / "data.toml").write_text('layout = "omop"\nfolder = "cdm"\nmin_cell = 1\n')
lines = (json.dumps(definition(), separators=(",", ":")) + "\n" for _ in range(DEFINITIONS))
(OUT / "definitions.jsonl").write_text("".join(lines))
