//! Comorbidity scores: their conditions, with the codes of Quan et al. (Med Care 2005;43:1130–9).

use std::collections::BTreeSet;

use super::NodeId;

#[derive(Debug, PartialEq)]
pub struct ComorbidityScore {
    /// Of its function, and the start of the names of its code lists.
    pub name: &'static str,
    pub title: &'static str,
    /// The first are the default.
    pub weights: &'static [ScoreWeights],
    /// A heading, and a line of comma-separated fields for each [`ScoreCondition`].
    table: &'static str,
}

#[derive(Debug, PartialEq)]
pub struct ScoreWeights {
    pub year: u32,
    pub authors: &'static str,
}

pub static CHARLSON: ComorbidityScore = ComorbidityScore {
    name: "charlson",
    title: "Charlson",
    weights: &[
        ScoreWeights { year: 1987, authors: "Charlson et al." },
        ScoreWeights { year: 2011, authors: "Quan et al." },
    ],
    table: include_str!("charlson.csv"),
};

pub static ELIXHAUSER: ComorbidityScore = ComorbidityScore {
    name: "elixhauser",
    title: "Elixhauser",
    weights: &[ScoreWeights { year: 2009, authors: "van Walraven et al." }],
    table: include_str!("elixhauser.csv"),
};

#[derive(Debug, Clone)]
pub struct ScoreCondition {
    pub key: &'static str,
    pub label: &'static str,
    /// One for each of the score's weights.
    pub points: Vec<i32>,
    /// The key of a graver condition, beside which this one does not count.
    pub superseded_by: Option<&'static str>,
    /// Codes and ranges such as `I42.5-I42.9`, with spaces between them.
    icd10: &'static str,
    icd9: &'static str,
}

/// What a code list is to a score.
#[derive(Debug, Clone)]
pub struct ScoredList {
    pub score: &'static ComorbidityScore,
    pub condition: ScoreCondition,
    /// The positions of the score's weights under which the study counts it.
    pub weights: BTreeSet<usize>,
}

/// What the report says of a score's node, in place of its long sum.
#[derive(Debug, Clone)]
pub struct ScoreWords {
    /// `Charlson score`.
    pub noun: String,
    pub events: NodeId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum IcdRevision {
    Tenth,
    Ninth,
}

impl ComorbidityScore {
    pub fn conditions(&self) -> Vec<ScoreCondition> {
        Vec::from_iter(self.table.lines().skip(1).map(|line| {
            let [key, label, points, graver, icd10, icd9] = Vec::from_iter(line.split(','))[..]
            else {
                unreachable!("each line of a score's table has six fields")
            };
            let points = points.split(' ').filter_map(|points| points.parse().ok()).collect();
            let superseded_by = Some(graver).filter(|key| !key.is_empty());
            ScoreCondition { key, label, points, superseded_by, icd10, icd9 }
        }))
    }
}

impl std::fmt::Display for ScoreWeights {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} ({})", self.authors, self.year)
    }
}

impl ScoreCondition {
    pub fn written(&self, revision: IcdRevision) -> &'static str {
        match revision {
            IcdRevision::Tenth => self.icd10,
            IcdRevision::Ninth => self.icd9,
        }
    }

    /// In normal form. Ranges are written out, so that they take in no code of a national
    /// variant, as `C60..C76` would `C7A`.
    pub fn codes(&self, revision: IcdRevision) -> Vec<String> {
        let entries = self.written(revision).replace('.', "");
        entries.split(' ').flat_map(codes_in_range).collect()
    }
}

fn codes_in_range(entry: &str) -> Vec<String> {
    let (first, last) = entry.split_once('-').unwrap_or((entry, entry));
    let letter = first.trim_end_matches(|c: char| c.is_ascii_digit());
    let width = first.len() - letter.len();
    let [first, last] = [first, last].map(|end| end[letter.len()..].parse().unwrap_or(0_u32));
    (first..=last).map(|number| format!("{letter}{number:0width$}")).collect()
}

impl IcdRevision {
    /// `None` unless the name is that of a system of diagnoses, such as `icd10cm` or `icd_10_se`.
    pub fn of(system: &str) -> Option<IcdRevision> {
        let name = system.replace('_', "");
        let revisions = [("icd10", IcdRevision::Tenth), ("icd9", IcdRevision::Ninth)];
        revisions.into_iter().find_map(|(family, revision)| {
            let variant = name.split_once(family)?.1.trim_start_matches("cm");
            let is_of_procedures = ["proc", "pcs", "surg"].iter().any(|word| name.contains(word))
                || ["p", "pr", "px", "op", "sg", "3", "v3", "vol3"].contains(&variant);
            (!is_of_procedures).then_some(revision)
        })
    }

    pub fn title(self) -> &'static str {
        match self {
            IcdRevision::Tenth => "ICD-10",
            IcdRevision::Ninth => "ICD-9",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_condition_has_its_points_and_codes() {
        for (score, count) in [(&CHARLSON, 17), (&ELIXHAUSER, 31)] {
            let conditions = score.conditions();
            assert_eq!(conditions.len(), count);
            for condition in &conditions {
                assert_eq!(condition.points.len(), score.weights.len());
                let graver = condition.superseded_by;
                assert!(graver.is_none_or(|key| conditions.iter().any(|other| other.key == key)));
                for (revision, system) in
                    [(IcdRevision::Tenth, "icd10"), (IcdRevision::Ninth, "icd9")]
                {
                    for code in condition.codes(revision) {
                        assert_eq!(crate::base::code::malformation(system, &code, true), None);
                    }
                }
            }
        }
        assert_eq!(codes_in_range("042-044"), ["042", "043", "044"]);
    }

    #[test]
    fn systems_of_procedures_are_no_revision() {
        let tenth = ["icd10", "icd10cm", "icd_10_se", "icd10pl", "dx_icd10"].map(IcdRevision::of);
        assert_eq!(tenth, [Some(IcdRevision::Tenth); 5]);
        assert_eq!(IcdRevision::of("icd9cm"), Some(IcdRevision::Ninth));
        let others = ["icd10pcs", "icd9proc", "icd9cm_pr", "proc_icd9", "icd", "icd11", "icdo3"];
        assert_eq!(others.map(IcdRevision::of), [None; 7]);
    }
}
