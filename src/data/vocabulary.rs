//! The systems and codes that the files hold, whether or not the study needs them.

use std::collections::BTreeMap;

use super::ledger::Headcount;
use crate::base::code::Code;

#[derive(Debug, Default)]
pub struct Vocabulary {
    pub systems: BTreeMap<String, Headcount>,
    /// Every code of the systems that the study uses, sorted.
    pub codes: Vec<SeenCode>,
}

#[derive(Debug)]
pub struct SeenCode {
    pub code: Code,
    pub is_needed: bool,
    pub tally: Headcount,
    /// All that the files have. They are counted only for names of drugs, and by the built-in engine.
    pub rows: u64,
}
