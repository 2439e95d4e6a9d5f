//! The settings and the tables that regressions share.

pub(super) use crate::methods::shared::controls::{
    NEGATIVE_CONTROLS, VARIED_CALIBRATED, VARIED_CALIBRATED_TABLE,
};
use crate::plan::{Analysis, OptionType, Role, Setting, Signature, VariableRole, Varied};

pub(super) const EXPOSURE: Setting =
    Setting::variable("exposure", VariableRole::Exposure, "the variables of interest");
pub(super) const ADJUST: Setting =
    Setting::variable("adjust", VariableRole::Covariate, "the variables to adjust for");
pub(super) const SUBGROUPS: Setting = Setting::variable(
    "subgroups",
    VariableRole::Grouping,
    "the variables in each of whose groups the exposure’s effect is given",
);
pub(super) const AT: Setting = Setting {
    name: "at",
    role: Role::Points,
    meaning: "the values at which a spline’s curve is read",
};
pub(super) const MARGINAL: Setting = Setting::choice(
    "marginal",
    &["false", "true"],
    "whether to standardise the outcome, with everyone exposed and then no one",
);
pub(super) const IMPUTE: Setting = Setting {
    name: "impute",
    role: Role::Option(OptionType::Whole { default: 0 }),
    meaning: "how many times missing values are imputed",
};
pub(super) const IMPUTE_WITH: Setting = Setting::variable(
    "impute_with",
    VariableRole::Described,
    "further variables from which to impute",
);
pub(super) const SHOW: Setting =
    Setting::choice("show", &["all", "exposure"], "whose rows the report prints");
pub(super) const SCREEN: Setting = Setting {
    name: "screen_p",
    role: Role::Option(OptionType::Share { default: None }),
    meaning: "the crude p-value that a variable must be under to enter the adjusted model",
};

pub(super) const VARIED_MARGINAL: (&str, Varied) =
    ("vary_marginal", Varied { table: "marginal", estimate: Some(("Absolute difference", false)) });

pub(super) const REGRESSION: Signature = Signature {
    at_least_one: &[&["outcome"], &["exposure", "adjust"]],
    at_most_one: &[
        &["screen_p", "subgroups"],
        &["screen_p", "marginal"],
        &["screen_p", "impute"],
        &["negative_controls", "screen_p"],
        &["negative_controls", "impute"],
    ],
    takes_weights: true,
    takes_terms: true,
    optional_tables: &[
        ("subgroups", "subgroups"),
        ("interaction", "subgroups"),
        ("marginal", "marginal"),
        ("vary_marginal", "marginal"),
        ("controls", "negative_controls"),
        ("vary_calibrated", "negative_controls"),
    ],
    varied_differences: &[VARIED_MARGINAL, VARIED_CALIBRATED],
    ..Signature::DEFAULT
};

pub(super) const MARGINAL_TABLE: (&str, &[&str]) = (
    "marginal",
    &[
        "unexposed",
        "exposed",
        "difference",
        "difference_se",
        "difference_lower",
        "difference_upper",
        "ratio",
        "ratio_lower",
        "ratio_upper",
        "nnt",
        "nnt_lower",
        "nnt_upper",
        "reason",
    ],
);

pub(super) const VARIED_MARGINAL_TABLE: (&str, &[&str]) =
    ("vary_marginal", &["difference", "difference_lower", "difference_upper"]);

/// The tables of a regression, from the columns of its counts, those of the reference level, the
/// column of any ratio, the columns of `vary`, and its further tables. A ratio can be calibrated.
macro_rules! regression_tables {
    (
        counts: $counts:tt,
        reference: $reference:tt,
        ratio: [$ratio:literal],
        vary: $vary:expr,
        more: [$($more:expr),*] $(,)?
    ) => {
        regression_tables! {
            counts: $counts,
            reference: $reference,
            ratio: [$ratio],
            calibrated: ["calibrated_ratio", "calibrated_lower", "calibrated_upper", "calibrated_p"],
            vary: $vary,
            more: [
                $($more,)*
                ("controls", &["n", "events", "reference_n", "reference_events", "coefficient", "se", $ratio, "lower", "upper", "p", "log10_p", "reason"]),
                VARIED_CALIBRATED_TABLE
            ],
        }
    };
    (
        counts: [$($count:literal),*],
        reference: [$($reference:literal),*],
        ratio: [$($ratio:literal)?],
        calibrated: [$($calibrated:literal),*],
        vary: $vary:expr,
        more: [$($more:expr),*] $(,)?
    ) => {
        &[
            ("crude", &[$($count,)* "coefficient", "se", $($ratio,)? "lower", "upper", "p", "log10_p", "method", "reason", "fmi"]),
            ("adjusted", &[$($count,)* "coefficient", "se", $($ratio,)? "lower", "upper", "p", "log10_p", "method", "reason", "fmi", "e_value", "e_value_limit", $($calibrated,)*]),
            ("tests", &["p", "log10_p", "nonlinear_p", "reason"]),
            ("curve", &["coefficient", "se", $($ratio,)? "lower", "upper", "p", "log10_p", "method", "reason", "fmi"]),
            ("subgroups", &[$($count,)* $($reference,)* "coefficient", "se", $($ratio,)? "lower", "upper", "p", "log10_p", "method", "reason", "fmi", "e_value", "e_value_limit"]),
            ("interaction", &["p", "log10_p", "reri", "reri_lower", "reri_upper", "reason"]),
            crate::methods::shared::estimates::PROFILE_TABLE,
            $crate::methods::shared::diagnostics::DIAGNOSTICS_TABLE,
            $($more,)*
            ("vary", $vary),
        ]
    };
}
pub(super) use regression_tables;

pub(super) fn is_marginal(analysis: &Analysis) -> bool {
    analysis.choice(MARGINAL.name) == Some("true")
}

pub(super) fn imputations(analysis: &Analysis) -> usize {
    analysis.count(IMPUTE.name) as usize
}
