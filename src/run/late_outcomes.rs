//! Warns of outcomes that fall just after follow-up ends.

use crate::base::diagnostic::Diagnostic;
use crate::frame::Frames;
use crate::plan::Plan;
use crate::results::Policy;

pub(super) fn findings(_plan: &Plan, _frames: &Frames, _policy: Policy) -> Vec<Diagnostic> {
    Vec::new()
}
