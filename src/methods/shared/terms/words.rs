//! A term in a Methods section.

use crate::base::decimal::show;
use crate::base::text::join;
use crate::plan::{FrameRequest, ModelTerm, TermFactor};

pub fn term_words(term: &ModelTerm, request: &FrameRequest) -> String {
    let factors = join(term.factors.iter().map(|factor| factor_words(factor, request)), "and");
    if term.is_product() { format!("the product of {factors}") } else { factors }
}

fn factor_words(factor: &TermFactor, request: &FrameRequest) -> String {
    let label = &request.columns[factor.column].naming.label;
    let Some(knots) = &factor.knots else { return format!("“{label}”") };
    let places = match knots.is_empty() {
        true => "its 5th, 35th, 65th and 95th percentiles".to_owned(),
        false => join(knots.iter().map(|knot| show(*knot)), "and"),
    };
    format!("a restricted cubic spline of “{label}” (with knots at {places})")
}
