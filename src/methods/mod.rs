//! The methods. A new one is a module with a [`Method`], and a line in [`METHODS`].

mod bayes_net;
pub mod cohort;
mod comorbidity;
mod descriptive;
mod design;
mod graphs;
mod over_time;
mod paragraphs;
mod patterns;
mod phenotype;
mod prediction;
mod reference;
mod regression;
mod sampling;
mod shared;
mod signals;
mod trees;
mod vary;

pub use paragraphs::paragraphs;
pub use phenotype::classifier;
pub use reference::reference;
pub use shared::input::Input;

use shared::input::{Method, caution};

use crate::base::diagnostic::Diagnostic;
use crate::base::text::join;
use crate::frame::Sample;
use crate::phrase;
use crate::plan::{Analysis, Signature};
use crate::results::Draft;

pub static METHODS: [&Method; 16] = [
    &descriptive::DESCRIBE,
    &regression::LOGISTIC,
    &signals::DISPROPORTIONALITY,
    &graphs::NETWORK,
    &over_time::INCIDENCE,
    &over_time::SURVIVAL,
    &regression::COX,
    &descriptive::PROPORTION,
    &patterns::ITEMSETS,
    &patterns::SEQUENCES,
    &trees::TREE,
    &trees::FOREST,
    &prediction::NEXT_EVENT,
    &comorbidity::COMORBIDITY,
    &bayes_net::BAYES_NET,
    &phenotype::PHENOTYPE,
];
static SAMPLERS: [&Method<Sample>; 3] = [&sampling::MATCH, &sampling::WEIGHT, &sampling::RISK_SETS];

pub fn signatures() -> Vec<&'static Signature> {
    let samplers = SAMPLERS.iter().map(|method| &method.signature);
    METHODS.iter().map(|method| &method.signature).chain(samplers).collect()
}

/// A few short sets among many may be pooled without their weights.
const NEGLIGIBLE_SHARE: f64 = 0.01;

pub fn run(input: &Input) -> Result<(Draft, Option<Sample>), Diagnostic> {
    let Analysis { naming, method: signature, look_ahead, unchecked, stale, .. } = input.analysis;
    let is_varied = !input.variants.is_empty();
    // These tables come only with a setting.
    let optional = [
        ("vary", "vary"),
        ("bands", "bands"),
        ("trajectory", "focus"),
        ("power", "pair"),
        ("comparison", "compare"),
    ];
    let is_asked = |name: &str| {
        optional.iter().all(|(table, setting)| {
            *table != name || input.analysis.setting_spans.contains_key(setting)
        })
    };
    let tables = signature.yields.tables.iter().copied().filter(|(name, _)| is_asked(name));
    let draft = Draft::new(signature.yields.values, &Vec::from_iter(tables));
    let mut draft = draft.named(&naming.name, &naming.label, naming.description.as_deref());
    let is_unweighted =
        input.sample.is_some_and(|sample| sample.has_weights) && !signature.takes_weights;
    let matters = |sample: &Sample| sample.most_moved_share() > NEGLIGIBLE_SHARE;
    if is_unweighted && !input.only_counts() && input.sample.is_some_and(matters) {
        return Err(input.unequal_sets());
    }
    let sample = match METHODS.iter().find(|method| method.signature.name == signature.name) {
        Some(method) => (method.run)(input, &mut draft).map(|()| None)?,
        None => {
            let method = SAMPLERS.iter().find(|method| method.signature.name == signature.name);
            Some((method.expect("plans hold signatures of these methods").run)(input, &mut draft)?)
        }
    };
    if is_unweighted {
        draft.show(caution(
            "The sample’s sets differ in size. Each entry counts once here, without its weight.",
        ));
    }
    if !stale.is_empty() {
        let names = join(stale.iter().map(|label| format!("“{label}”")), "and");
        draft.show(caution(format!(
            "Updated only where follow-up is cut, and so out of date on some days: {names}."
        )));
    }
    if is_varied {
        vary::compare(input, &mut draft);
    }
    if let Some(reason) = look_ahead {
        let text = format!(
            "This analysis is allowed to look ahead in time, which can bias it. The reason given: “{reason}”"
        );
        draft.qualify("allow_look_ahead", reason, text);
    } else if !unchecked.is_empty() {
        draft.show(phrase![format!(
            "The compiler cannot check that undated values were known at index: {}.",
            join(unchecked, "and")
        )]);
    }
    Ok((draft, sample))
}
