//! The tables that a criterion can read, and the attributes that it can ask of each.

use RowEdge::{End, Start};
use RowMeasure::*;

pub(super) struct CdmTable {
    /// Circe's name for it.
    pub key: &'static str,
    pub name: &'static str,
    /// What the names of its rules start with.
    pub noun: &'static str,
    /// The key of a set of source concepts, if it has those.
    pub source_key: Option<&'static str>,
    pub ending: RowEnding,
    pub attributes: &'static [&'static [(&'static str, AttributeKind)]],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RowEdge {
    Start,
    End,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RowMeasure {
    Whole(&'static str),
    Decimal(&'static str),
    Age(RowEdge),
    Date(RowEdge),
    Length,
}

/// The day on which Circe ends a row.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RowEnding {
    AsRecorded,
    OrNextDay,
    OrAfterSupply,
    NextDay,
}

#[derive(Clone, Copy)]
pub(super) enum AttributeKind {
    Range(RowMeasure),
    Concepts(&'static str),
    /// Its key with `Exclude` after it turns it round.
    TypeOfRecord,
    Person(&'static str),
    Visit(&'static str),
    Text(&'static str),
    Abnormal,
}

use AttributeKind::*;

type Attributes = &'static [(&'static str, AttributeKind)];

const GENDER: Attributes = &[("Gender", Person("omop_gender"))];
const OF_RECORD: Attributes =
    &[("OccurrenceStartDate", Range(Date(Start))), ("Age", Range(Age(Start))), GENDER[0]];
const END_DATE: Attributes = &[("OccurrenceEndDate", Range(Date(End)))];
const SPECIALTY: Attributes = &[("ProviderSpecialty", Concepts("specialty_concept_id"))];
const OF_CARE: Attributes = &[SPECIALTY[0], ("VisitType", Visit("omop_visit_occurrence"))];
const AGES: Attributes = &[("AgeAtStart", Range(Age(Start))), ("AgeAtEnd", Range(Age(End)))];
const OF_ERA: Attributes = &[
    ("EraStartDate", Range(Date(Start))),
    ("EraEndDate", Range(Date(End))),
    ("EraLength", Range(Length)),
    GENDER[0],
];
const UNIT: Attributes = &[("Unit", Concepts("unit_concept_id"))];
const OF_RESULT: Attributes = &[
    ("ValueAsNumber", Range(Decimal("value_as_number"))),
    ("ValueAsConcept", Concepts("value_as_concept_id")),
    UNIT[0],
];

pub(super) const DEMOGRAPHICS: &[Attributes] = &[
    OF_RECORD,
    END_DATE,
    &[("Race", Person("omop_race")), ("Ethnicity", Person("omop_ethnicity"))],
];

pub(super) static DRUGS: &CdmTable = &TABLES[1];
pub(super) static PERIODS: &CdmTable = &TABLES[13];

pub(super) static TABLES: [CdmTable; 14] = [
    CdmTable {
        key: "ConditionOccurrence",
        name: "condition_occurrence",
        noun: "condition",
        source_key: Some("ConditionSourceConcept"),
        ending: RowEnding::OrNextDay,
        attributes: &[
            OF_RECORD,
            END_DATE,
            OF_CARE,
            &[
                ("ConditionType", TypeOfRecord),
                ("ConditionStatus", Concepts("condition_status_concept_id")),
                ("StopReason", Text("stop_reason")),
            ],
        ],
    },
    CdmTable {
        key: "DrugExposure",
        name: "drug_exposure",
        noun: "drug",
        source_key: Some("DrugSourceConcept"),
        ending: RowEnding::OrAfterSupply,
        attributes: &[
            OF_RECORD,
            OF_CARE,
            &[
                // Circe tests the start under this key.
                ("OccurrenceEndDate", Range(Date(Start))),
                ("DrugType", TypeOfRecord),
                ("StopReason", Text("stop_reason")),
                ("Refills", Range(Whole("refills"))),
                ("Quantity", Range(Decimal("quantity"))),
                ("DaysSupply", Range(Whole("days_supply"))),
                ("RouteConcept", Concepts("route_concept_id")),
                ("LotNumber", Text("lot_number")),
            ],
        ],
    },
    CdmTable {
        key: "ProcedureOccurrence",
        name: "procedure_occurrence",
        noun: "procedure",
        source_key: Some("ProcedureSourceConcept"),
        ending: RowEnding::NextDay,
        attributes: &[
            OF_RECORD,
            OF_CARE,
            &[
                ("ProcedureType", TypeOfRecord),
                ("Modifier", Concepts("modifier_concept_id")),
                ("Quantity", Range(Whole("quantity"))),
            ],
        ],
    },
    CdmTable {
        key: "DeviceExposure",
        name: "device_exposure",
        noun: "device",
        source_key: Some("DeviceSourceConcept"),
        ending: RowEnding::OrNextDay,
        attributes: &[
            OF_RECORD,
            END_DATE,
            OF_CARE,
            &[
                ("DeviceType", TypeOfRecord),
                ("Quantity", Range(Whole("quantity"))),
                ("UniqueDeviceId", Text("unique_device_id")),
            ],
        ],
    },
    CdmTable {
        key: "Measurement",
        name: "measurement",
        noun: "measurement",
        source_key: Some("MeasurementSourceConcept"),
        ending: RowEnding::NextDay,
        attributes: &[
            OF_RECORD,
            OF_CARE,
            OF_RESULT,
            &[
                ("MeasurementType", TypeOfRecord),
                ("Operator", Concepts("operator_concept_id")),
                ("RangeLow", Range(Decimal("range_low"))),
                ("RangeHigh", Range(Decimal("range_high"))),
                ("RangeLowRatio", Range(Decimal("value_as_number / range_low"))),
                ("RangeHighRatio", Range(Decimal("value_as_number / range_high"))),
                ("Abnormal", Abnormal),
            ],
        ],
    },
    CdmTable {
        key: "Observation",
        name: "observation",
        noun: "observation",
        source_key: Some("ObservationSourceConcept"),
        ending: RowEnding::NextDay,
        attributes: &[
            OF_RECORD,
            OF_CARE,
            OF_RESULT,
            &[
                ("ObservationType", TypeOfRecord),
                ("ValueAsString", Text("value_as_string")),
                ("Qualifier", Concepts("qualifier_concept_id")),
            ],
        ],
    },
    CdmTable {
        key: "Specimen",
        name: "specimen",
        noun: "specimen",
        source_key: None,
        ending: RowEnding::NextDay,
        attributes: &[
            OF_RECORD,
            UNIT,
            &[
                ("SpecimenType", TypeOfRecord),
                ("Quantity", Range(Decimal("quantity"))),
                ("AnatomicSite", Concepts("anatomic_site_concept_id")),
                ("DiseaseStatus", Concepts("disease_status_concept_id")),
                ("SourceId", Text("specimen_source_id")),
            ],
        ],
    },
    CdmTable {
        key: "VisitOccurrence",
        name: "visit_occurrence",
        noun: "visit",
        source_key: Some("VisitSourceConcept"),
        ending: RowEnding::AsRecorded,
        attributes: &[
            OF_RECORD,
            END_DATE,
            SPECIALTY,
            &[
                ("VisitType", TypeOfRecord),
                ("VisitLength", Range(Length)),
                ("PlaceOfService", Visit("omop_place_of_service")),
            ],
        ],
    },
    CdmTable {
        key: "VisitDetail",
        name: "visit_detail",
        noun: "visit_detail",
        source_key: Some("VisitDetailSourceConcept"),
        ending: RowEnding::AsRecorded,
        attributes: &[&[
            ("VisitDetailStartDate", Range(Date(Start))),
            ("VisitDetailEndDate", Range(Date(End))),
            ("VisitDetailLength", Range(Length)),
            ("Age", Range(Age(End))),
        ]],
    },
    CdmTable {
        key: "ConditionEra",
        name: "condition_era",
        noun: "condition_era",
        source_key: None,
        ending: RowEnding::AsRecorded,
        attributes: &[
            OF_ERA,
            AGES,
            &[("OccurrenceCount", Range(Whole("condition_occurrence_count")))],
        ],
    },
    CdmTable {
        key: "DrugEra",
        name: "drug_era",
        noun: "drug_era",
        source_key: None,
        ending: RowEnding::AsRecorded,
        attributes: &[OF_ERA, AGES, &[("OccurrenceCount", Range(Whole("drug_exposure_count")))]],
    },
    CdmTable {
        key: "DoseEra",
        name: "dose_era",
        noun: "dose_era",
        source_key: None,
        ending: RowEnding::AsRecorded,
        attributes: &[OF_ERA, AGES, UNIT, &[("DoseValue", Range(Decimal("dose_value")))]],
    },
    CdmTable {
        key: "Death",
        name: "death",
        noun: "death",
        source_key: Some("DeathSourceConcept"),
        ending: RowEnding::NextDay,
        attributes: &[OF_RECORD, &[("DeathType", TypeOfRecord)]],
    },
    CdmTable {
        key: "ObservationPeriod",
        name: "observation_period",
        noun: "period",
        source_key: None,
        ending: RowEnding::AsRecorded,
        attributes: &[
            AGES,
            &[
                ("PeriodStartDate", Range(Date(Start))),
                ("PeriodEndDate", Range(Date(End))),
                ("PeriodLength", Range(Length)),
                ("PeriodType", Concepts("type_concept_id")),
            ],
        ],
    },
];

/// Circe's other attributes. ATLAS writes them, empty, where they ask for nothing.
pub(super) const NOT_IMPLEMENTED: &str = "DoseUnit EffectiveDrugDose \
    SpecimenSourceConcept PlaceOfServiceLocation GapDays First \
    AnatomicSiteCS ConditionStatusCS ConditionTypeCS DeathTypeCS DeviceTypeCS DiseaseStatusCS \
    DoseUnitCS DrugTypeCS EthnicityCS GenderCS MeasurementTypeCS ModifierCS ObservationTypeCS \
    OperatorCS PeriodTypeCS PlaceOfServiceCS ProcedureTypeCS ProviderSpecialtyCS QualifierCS RaceCS \
    RouteConceptCS SpecimenTypeCS UnitCS ValueAsConceptCS VisitDetailTypeCS VisitTypeCS";
