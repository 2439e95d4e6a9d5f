//! The points of an ROC curve, which are running totals of non-cases and of cases.

use crate::results::{Policy, RunningTotal, Uncertainty};

/// Sensitivity, specificity and PPV.
pub type RocPoint = [(f64, Uncertainty); 3];

/// Gives only points that are so far apart that no small count lies between two.
pub struct RocTotals {
    /// The non-cases and the cases, each by place.
    sides: [RunningTotal; 2],
    /// What each side adds up to, with any weights.
    totals: [f64; 2],
}

impl RocTotals {
    /// Each side has a place and a person for every entry. Places rise as scores fall.
    pub fn new(sides: [Vec<(i32, u32)>; 2], totals: [f64; 2], policy: Policy) -> Self {
        let mut roc = Self { sides: sides.map(|side| RunningTotal::new(side, policy)), totals };
        roc.mark_published(i32::MAX);
        roc
    }

    /// For a place whose counts a table gives, so that other points keep their distance.
    pub fn mark_published(&mut self, place: i32) {
        self.sides.iter_mut().for_each(|side| _ = side.admit(place));
    }

    /// The point through a place, unless that is too near an earlier one.
    pub fn point(&mut self, place: i32) -> Option<RocPoint> {
        if self.sides.iter().any(|side| side.exposed_by(place).is_some()) {
            return None;
        }
        self.mark_published(place);
        let [others, cases] = self.sides.each_ref().map(|side| side.total_through(place) as f64);
        let [all_others, all_cases] = self.totals;
        let shares = [
            (cases / all_cases, all_cases),
            (1.0 - others / all_others, all_others),
            (cases / (cases + others), cases + others),
        ];
        Some(shares.map(|(share, whole)| {
            // The rarer side sets the precision, so that a step is worth several people.
            let people = (whole * share.min(1.0 - share)).round().max(1.0) as u64;
            (share, Uncertainty { people, ..Uncertainty::of_share(share, whole as u64) })
        }))
    }
}
