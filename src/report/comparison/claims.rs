//! The claims that fail, came, went or found something else.

use super::words::ChangeLine;
use crate::results::StoredClaim;
use crate::results::changes::ResultsComparison;

pub(super) struct ClaimLine {
    pub cells: ChangeLine,
    pub is_failing: bool,
}

fn title(claim: &StoredClaim) -> String {
    format!("{} {}", claim.address, claim.stated)
}

/// Those that fail come first.
pub(super) fn lines(comparison: &ResultsComparison) -> Vec<ClaimLine> {
    let mut lines = Vec::new();
    for claim in &comparison.new.claims {
        let earlier = comparison.earlier(claim);
        let found = comparison.found(claim);
        let is_failing = claim.is_failing();
        let verdict = match earlier.filter(|earlier| earlier.stated == claim.stated) {
            None => format!("new, and {}", claim.verdict),
            Some(earlier)
                if earlier.verdict != claim.verdict
                    && (claim.verdict != "holds" || !earlier.is_failing()) =>
            {
                format!("now {}", claim.verdict)
            }
            Some(earlier) if earlier.verdict != claim.verdict => "holds again".to_owned(),
            Some(earlier) if is_failing || earlier.found != claim.found && found == claim.found => {
                format!("still {}", claim.verdict)
            }
            Some(_) => continue,
        };
        let before = earlier.map_or("–", |earlier| &earlier.found).to_owned();
        let cells = [title(claim), before, found.to_owned(), verdict];
        lines.push(ClaimLine { cells, is_failing });
    }
    for claim in &comparison.old.claims {
        if comparison.new.claims.iter().all(|kept| title(kept) != title(claim)) {
            let cells = [title(claim), claim.found.clone(), "–".to_owned(), "gone".to_owned()];
            lines.push(ClaimLine { cells, is_failing: false });
        }
    }
    lines.sort_by_key(|line| !line.is_failing);
    lines
}
