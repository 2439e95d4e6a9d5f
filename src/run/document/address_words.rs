//! Says in English which result an address names.

use crate::base::text::words_of;
use crate::plan::{Address, Analysis, ColumnRequest, Plan};
use crate::results::{Published, Shown};

/// The fields whose names are not their words.
const FIELDS: &[(&str, &str)] = &[
    ("n", "number"),
    ("people", "number of people"),
    ("events", "number of events"),
    ("cases", "number of cases"),
    ("controls", "number of controls"),
    ("sets", "number of sets"),
    ("kept", "number kept"),
    ("remaining", "number remaining"),
    ("removed", "number removed"),
    ("unknown", "number unknown"),
    ("missing", "number missing"),
    ("at_risk", "number at risk"),
    ("observed", "number observed"),
    ("expected", "number expected"),
    ("found", "number found"),
    ("nodes", "number of nodes"),
    ("edges", "number of edges"),
    ("pairs", "number of pairs"),
    ("terms", "number of terms"),
    ("competing", "number of competing events"),
    ("n_incomplete", "number with a missing value"),
    ("n_imputed", "number with an imputed value"),
    ("n_censored", "number whose follow-up was cut short"),
    ("n_not_at_risk", "number with no time at risk"),
    ("effective_n", "effective sample size"),
    ("person_years", "person-years"),
    ("percent", "percentage"),
    ("p", "p-value"),
    ("log10_p", "logarithm of the p-value"),
    ("se", "standard error"),
    ("sd", "standard deviation"),
    ("q1", "lower quartile"),
    ("q3", "upper quartile"),
    ("smd", "standardised mean difference"),
    ("smd_before", "standardised mean difference (before)"),
    ("smd_after", "standardised mean difference (after)"),
    ("max_smd_after", "greatest standardised mean difference"),
    ("max_weight", "greatest weight"),
    ("auc", "area under the ROC curve"),
    ("ppv", "positive predictive value"),
    ("npv", "negative predictive value"),
    ("mcc", "Matthews correlation"),
    ("nnt", "number needed to treat"),
    ("smr", "ratio of observed to expected"),
    ("reri", "relative excess risk due to interaction"),
    ("e_value", "E-value"),
    ("e_value_limit", "E-value of the nearer limit"),
    ("ease", "expected absolute systematic error"),
    ("mdrr", "least detectable ratio"),
    ("ror", "reporting odds ratio"),
    ("prr", "proportional reporting ratio"),
    ("ic", "information component"),
    ("ebgm", "empirical Bayes geometric mean"),
    ("a", "number with both"),
    ("logrank_p", "p-value of the log-rank test"),
    ("logrank_statistic", "log-rank statistic"),
    ("gray_p", "p-value of Gray’s test"),
    ("proportional_p", "p-value of the test of proportional hazards"),
    ("nonlinear_p", "p-value of the test of linearity"),
    ("b", "number in cell b"),
    ("c", "number in cell c"),
    ("d", "number in cell d"),
    ("bic", "Bayesian information criterion"),
    ("prediction_lower", "lower limit of the prediction interval"),
    ("prediction_upper", "upper limit of the prediction interval"),
    ("informative", "number of informative cases"),
    ("gray_statistic", "Gray’s statistic"),
    ("drug_first", "number with the drug first"),
    ("marker_first", "number with the marker first"),
    ("null_ratio", "null-effect ratio"),
    ("in_degree", "in-degree"),
    ("out_degree", "out-degree"),
    ("pagerank", "PageRank"),
    ("harmonic", "harmonic centrality"),
    ("eigenvector", "eigenvector centrality"),
    ("hub", "hub score"),
    ("authority", "authority score"),
    ("tau2", "τ²"),
    ("i2", "I²"),
];
/// The tables that their fields and rows do not tell apart, each with words that do.
const TABLES: &[(&str, &str)] = &[
    ("restricted_mean", "restricted mean time"),
    ("marginal", "standardised"),
    ("standardised", "standardised"),
    ("standardised_trend", "standardised"),
    ("subgroups", "subgroup"),
    ("interaction", "interaction"),
    ("proportional", "proportional hazards"),
    ("controls", "negative control"),
    ("unweighted", "unweighted"),
    ("uncorrected", "uncorrected"),
    ("trend", "trend"),
    ("flux", "order in time"),
    ("profile", "profile likelihood"),
];

/// `Matched pairs: lower limit of the hazard ratio for “Drug: Celecoxib vs Diclofenac”`.
pub(super) fn address_words(address: &Address, plan: &Plan, published: &Published) -> String {
    let analysis = plan.analyses.iter().find(|analysis| analysis.naming.name == address.owner);
    let table = address.row.as_ref().map(|(table, _)| table.as_str());
    let fields = analysis.map_or(&[][..], |analysis| {
        let of_table = analysis.tables().into_iter().find(|(name, _)| Some(*name) == table);
        of_table.map_or(analysis.values(), |(_, columns)| columns)
    });
    let limit = analysis.and_then(|analysis| limit_of(analysis, fields, &address.field));
    let (side, field) = limit.unwrap_or(("", &address.field));
    let is_estimate =
        analysis.is_some_and(|analysis| analysis.main_estimate(fields) == Some(field));
    let has_covariates = analysis.is_some_and(|analysis| analysis.terms.len() > 1);
    let model = match table {
        Some(model @ ("crude" | "adjusted")) if has_covariates && is_estimate => {
            format!("{model} ")
        }
        Some("contrast") if ["difference", "ratio"].contains(&field) => "risk ".to_owned(),
        _ => String::new(),
    };
    let mut words = format!("{}: {side}{model}{}", published.layout().title, field_words(field));
    if let Some((table, key)) = &address.row {
        let variables = analysis.map_or(&[][..], |it| &plan.extraction.frames[it.frame].columns);
        let link = if table == "attrition" { "at the step" } else { "for" };
        words += &format!(" {link} “{}”", row_label(published, table, key, variables));
        let is_crude = table == "crude" && has_covariates && !is_estimate;
        let kind = TABLES.iter().find(|(name, _)| name == table).map(|(_, words)| *words);
        let kind = kind.or(table.starts_with("vary").then_some("sensitivity analysis"));
        words.extend(kind.or(is_crude.then_some("crude")).map(|kind| format!(" ({kind})")));
    }
    words
}

/// If the field is a limit: the words for that, and its estimate.
fn limit_of<'f>(
    analysis: &Analysis,
    fields: &[&'static str],
    field: &str,
) -> Option<(&'static str, &'f str)> {
    fields.iter().find_map(|estimate| {
        let side =
            analysis.limits_of(fields, estimate)?.iter().position(|limit| *limit == field)?;
        Some((["lower limit of the ", "upper limit of the "][side], *estimate))
    })
}

fn field_words(field: &str) -> String {
    let known = FIELDS.iter().find(|(name, _)| *name == field);
    match (known, field.strip_suffix("_se")) {
        (Some((_, words)), _) => (*words).to_owned(),
        (None, Some(estimate)) => format!("standard error of the {}", field_words(estimate)),
        (None, None) => words_of(field),
    }
}

fn row_label(published: &Published, table: &str, key: &str, variables: &[ColumnRequest]) -> String {
    let layout = published.layout();
    if let Shown::Text(label) = published.cell(layout.cell(table, key, "label")) {
        // A row of a subgroup or of a period has the label of its pair, and more in its key.
        let further = key.split(" / ").skip(label.split(" / ").count());
        return Vec::from_iter([label.as_str()].into_iter().chain(further)).join(", ");
    }
    let own_label =
        |key: &str| layout.labels.iter().find(|it| it.key == key).map(|it| it.label.clone());
    let parts =
        key.split(" / ").map(|part| own_label(part).unwrap_or_else(|| key_words(part, variables)));
    own_label(key).unwrap_or_else(|| Vec::from_iter(parts).join(", "))
}

/// A variable's name gives way to its label, and a group `yes` or `no` gets that of its condition.
fn key_words(key: &str, variables: &[ColumnRequest]) -> String {
    let of_variable = variables.iter().find_map(|ColumnRequest { naming, .. }| {
        match key.strip_prefix(&naming.name)? {
            "" => Some(naming.label.clone()),
            rest => Some(format!("{}: {}", naming.label, rest.strip_prefix('=')?)),
        }
    });
    let groupings = Vec::from_iter(variables.iter().filter(|variable| variable.group == "by"));
    of_variable.unwrap_or_else(|| match (key, &groupings[..]) {
        ("yes" | "no", [only]) => format!("{}: {key}", only.naming.label),
        _ => key.to_owned(),
    })
}
