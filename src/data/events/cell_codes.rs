//! The codes that one cell stands for, by the rules of its table.

use std::borrow::Cow;

use crate::base::code::{Code, normal_form};
use crate::data::cell::{Notation, RawCell, Read};
use crate::data::mapping::{EventsMap, Mapping, SystemOrigin};
use crate::data::terminology::Terminology;

/// `None` for a cell without a code. `system` is empty where each code tells its own.
pub(super) fn codes_in(
    cell: RawCell,
    system: &str,
    notation: &Notation,
    map: &EventsMap,
    mapping: &Mapping,
    terminology: &Terminology,
) -> Read<Option<Vec<Code>>> {
    let is_hierarchical = !system.is_empty() && mapping.is_hierarchical(system);
    let written = notation.code(cell, system, is_hierarchical)?;
    let written = written.filter(|code| !map.no_code.iter().any(|pattern| pattern.fits(code)));
    let written = written.or(map.default_code.as_deref().map(Into::into));
    let Some(written) = written else { return Ok(None) };
    let (system, is_hierarchical, code) = match &map.system {
        SystemOrigin::Named(_) => (system, is_hierarchical, &*written),
        SystemOrigin::Concepts(_) => return Ok(Some(terminology.codes_of_concept(&written))),
        SystemOrigin::Prefixes(prefixes) => {
            let fitting = prefixes.iter().filter(|(prefix, _)| {
                written.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
            });
            match fitting.max_by_key(|(prefix, _)| prefix.len()) {
                Some((prefix, system)) => {
                    (system.as_str(), mapping.is_hierarchical(system), &written[prefix.len()..])
                }
                None => return Ok(Some(Vec::new())),
            }
        }
    };
    let code = normal_form(system, &padded(code, map.pad), is_hierarchical);
    Ok(Some(vec![Code { code, system: system.to_owned() }]))
}

/// Restores the zeros in front of a code that was once stored as a number: `38.9` is `038.9`.
fn padded(code: &str, width: usize) -> Cow<'_, str> {
    let stem = code.bytes().take_while(|byte| *byte != b'.');
    match width.saturating_sub(stem.clone().count()) {
        zeros @ 1.. if stem.clone().all(|byte| byte.is_ascii_digit()) => {
            ("0".repeat(zeros) + code).into()
        }
        _ => code.into(),
    }
}
