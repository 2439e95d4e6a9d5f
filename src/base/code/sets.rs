//! Code lists, and the sets that `or` and `except` make of them.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Bound;

use super::order::Order;
use super::read;
use crate::base::text::in_quotes;

/// One entry of a code list, in normal form.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CodePattern {
    /// A code, with all below it in a hierarchical system.
    Code(String),
    /// Both ends, all between them, and all below those.
    Range(String, String),
}

/// A code as a study must write it in a list, in quotes unless it can stand without.
pub fn as_written(code: &str) -> String {
    let has_end = code.contains(|c: char| c.is_whitespace() || ",[](){}\"#“”„‘’".contains(c));
    match code.is_empty() || has_end || code.contains("..") {
        true => in_quotes(code),
        false => code.to_owned(),
    }
}

impl fmt::Display for CodePattern {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            CodePattern::Code(code) => out.write_str(&as_written(code)),
            CodePattern::Range(first, last) => write!(out, "{first}..{last}"),
        }
    }
}

/// The patterns of one system, as in `icd10[I50, I20..I25]`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct SystemPatterns {
    pub system: String,
    pub hierarchical: bool,
    /// Whether its codes leave out the descendants that a vocabulary gives them.
    pub is_exact: bool,
    /// Whether it also has the concepts that map to its members, as ATLAS's "Mapped" asks.
    pub has_mapped: bool,
    // Apart from the ranges, so that a list of thousands is searched and not scanned.
    codes: BTreeSet<String>,
    ranges: BTreeSet<CodePattern>,
    /// It has every code in which one of these occurs.
    pub searched: BTreeSet<String>,
    order: Order,
    /// In a Read system, the codes of which the list names a term.
    codes_of_terms: Option<BTreeSet<String>>,
}

impl SystemPatterns {
    pub fn new(system: String, hierarchical: bool, patterns: Vec<CodePattern>) -> Self {
        let mut codes = BTreeSet::new();
        let mut ranges = BTreeSet::new();
        for pattern in patterns {
            match pattern {
                CodePattern::Code(code) => codes.insert(code),
                range @ CodePattern::Range(..) => ranges.insert(range),
            };
        }
        let terms = codes.iter().filter(|code| read::has_term(code));
        let bare = terms.map(|term| read::without_term(term, hierarchical).to_owned());
        let codes_of_terms = read::is_system(&system).then(|| bare.collect());
        let order = Order::of(&system);
        Self { system, hierarchical, codes, ranges, order, codes_of_terms, ..Self::default() }
    }

    pub fn patterns(&self) -> impl Iterator<Item = CodePattern> {
        self.codes.iter().cloned().map(CodePattern::Code).chain(self.ranges.iter().cloned())
    }

    /// Its codes, the starts of its ranges and the texts that it searches for, all of which it covers.
    pub fn written_codes(&self) -> impl Iterator<Item = String> {
        let starts =
            self.patterns().map(|(CodePattern::Code(code) | CodePattern::Range(code, _))| code);
        starts.chain(self.searched.iter().cloned())
    }

    pub fn exact(self) -> Self {
        Self { is_exact: true, ..self }
    }

    pub fn with_mapped(self) -> Self {
        Self { has_mapped: true, ..self }
    }

    /// The ancestor that one of its codes gives to mapped concepts, if it has those.
    pub fn mapped_ancestor(&self, code: &str) -> Option<String> {
        self.has_mapped.then(|| format!("{}{code}", self.mapped_prefix()))
    }

    /// What stands before one of its codes, to make an ancestor for the concepts that map to that
    /// code or to its descendants. No code in normal form starts so.
    fn mapped_prefix(&self) -> &'static str {
        if self.is_exact { "maps to " } else { "maps under " }
    }

    pub fn mapped_ancestors(&self) -> impl Iterator<Item = (&str, String)> {
        self.codes.iter().map_while(|code| Some((code.as_str(), self.mapped_ancestor(code)?)))
    }

    fn covers_ancestor(&self, ancestor: &str) -> bool {
        let target = ancestor.strip_prefix(self.mapped_prefix()).filter(|_| self.has_mapped);
        let code = target.or((!self.is_exact).then_some(ancestor));
        code.is_some_and(|code| self.codes.contains(code))
    }

    /// A list of the same system with one pattern.
    pub fn with_only(&self, pattern: CodePattern) -> SystemPatterns {
        SystemPatterns::new(self.system.clone(), self.hierarchical, vec![pattern])
    }

    /// Its codes if they are Read codes, and otherwise none.
    pub(super) fn read_codes(&self) -> impl Iterator<Item = &String> {
        self.codes.iter().filter(|_| self.codes_of_terms.is_some())
    }

    /// What every code that one of its patterns covers starts with.
    pub fn common_start<'a>(&self, pattern: &'a CodePattern) -> &'a str {
        match pattern {
            CodePattern::Code(code) if self.codes_of_terms.is_some() => {
                read::without_term(code, true)
            }
            CodePattern::Code(code) => code,
            CodePattern::Range(first, last) => {
                let shared =
                    first.chars().zip(last.chars()).take_while(|(one, other)| one == other);
                &first[..shared.map(|(letter, _)| letter.len_utf8()).sum()]
            }
        }
    }

    /// Leaves out the descendants that a vocabulary gives.
    pub fn covers(&self, code: &str) -> bool {
        self.has_code_or_ancestor(code)
            || self.has_in_range(code)
            || self.covers_across_terms(code)
            || self.searched.iter().any(|text| code.contains(text))
    }

    fn has_in_range(&self, code: &str) -> bool {
        self.ranges.iter().any(|range| {
            matches!(range, CodePattern::Range(first, last)
                if self.order.compare(code, first).is_ge() && self.order.is_up_to(code, last))
        })
    }

    /// A Read code covers its terms. A term covers its code, and in a hierarchical system the codes
    /// below that, but no other term of its code.
    fn covers_across_terms(&self, code: &str) -> bool {
        let Some(codes_of_terms) = &self.codes_of_terms else { return false };
        let bare = read::without_term(code, self.hierarchical);
        let mut ancestors = bare.char_indices().take(read::LENGTH).map(|(end, _)| &bare[..end]);
        self.codes.contains(bare)
            || codes_of_terms.contains(code)
            || self.hierarchical && ancestors.any(|above| codes_of_terms.contains(above))
    }

    fn has_code_or_ancestor(&self, code: &str) -> bool {
        let mut up_to = self.codes.range::<str, _>((Bound::Unbounded, Bound::Included(code)));
        let Some(near) = up_to.next_back() else { return false };
        // Whatever sorts between a code and its ancestor starts as both do.
        let starts_alike = near.is_empty() || near.bytes().next() == code.bytes().next();
        near == code
            || self.hierarchical
                && starts_alike
                && code.char_indices().any(|(end, _)| self.codes.contains(&code[..end]))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CodeSet {
    /// Every code of a system.
    System(String),
    Listed(SystemPatterns),
    Union(Vec<CodeSet>),
    Except(Box<CodeSet>, Box<CodeSet>),
}

impl CodeSet {
    /// Flattens and sorts, so that equal unions compare equal.
    pub fn union(sets: impl IntoIterator<Item = CodeSet>) -> CodeSet {
        let mut members = BTreeSet::new();
        for set in sets {
            match set {
                CodeSet::Union(inner) => members.extend(inner),
                other => members.extend([other]),
            }
        }
        match <[CodeSet; 1]>::try_from(Vec::from_iter(members)) {
            Ok([only]) => only,
            Err(members) => CodeSet::Union(members),
        }
    }

    /// All are in normal form. `ancestors` are those that a vocabulary gives the code.
    pub fn contains(&self, system: &str, code: &str, ancestors: &[&str]) -> bool {
        match self {
            CodeSet::System(name) => name == system,
            CodeSet::Listed(listed) => {
                listed.system == system
                    && (listed.covers(code)
                        || ancestors.iter().any(|above| listed.covers_ancestor(above)))
            }
            CodeSet::Union(sets) => sets.iter().any(|set| set.contains(system, code, ancestors)),
            CodeSet::Except(kept, dropped) => {
                kept.contains(system, code, ancestors) && !dropped.contains(system, code, ancestors)
            }
        }
    }

    /// Whether it has a code once it is [pooled](Self::pooled), by its lists alone.
    pub fn pooled_contains(&self, system: &str, code: &str) -> bool {
        let system = super::pooled_system(system);
        match self {
            CodeSet::System(name) => name == system,
            CodeSet::Listed(listed) => {
                super::pooled_system(&listed.system) == system && listed.covers(code)
            }
            CodeSet::Union(sets) => sets.iter().any(|set| set.pooled_contains(system, code)),
            CodeSet::Except(kept, dropped) => {
                kept.pooled_contains(system, code) && !dropped.pooled_contains(system, code)
            }
        }
    }

    /// The systems that members may belong to.
    pub fn systems(&self) -> BTreeSet<&str> {
        match self {
            CodeSet::System(system) | CodeSet::Listed(SystemPatterns { system, .. }) => {
                [system.as_str()].into()
            }
            CodeSet::Union(sets) => sets.iter().flat_map(CodeSet::systems).collect(),
            CodeSet::Except(kept, _) => kept.systems(),
        }
    }

    /// The same set, made of other lists.
    pub fn with_each_list(&self, other: &impl Fn(&SystemPatterns) -> SystemPatterns) -> CodeSet {
        self.with_each_part(&|part| match part {
            CodeSet::Listed(listed) => CodeSet::Listed(other(listed)),
            whole => whole.clone(),
        })
    }

    /// With each list in its [`pooled_system`](super::pooled_system).
    pub fn pooled(&self) -> CodeSet {
        self.with_each_list(&|list| SystemPatterns {
            system: super::pooled_system(&list.system).to_owned(),
            ..list.clone()
        })
    }

    /// The same codes in another system, whose codes have the same form.
    pub fn in_system(&self, system: &str) -> CodeSet {
        self.with_each_part(&|part| match part {
            CodeSet::Listed(listed) => CodeSet::Listed(SystemPatterns {
                system: system.to_owned(),
                order: Order::of(system),
                ..listed.clone()
            }),
            _ => CodeSet::System(system.to_owned()),
        })
    }

    fn with_each_part(&self, other: &impl Fn(&CodeSet) -> CodeSet) -> CodeSet {
        match self {
            CodeSet::Union(sets) => {
                CodeSet::union(sets.iter().map(|set| set.with_each_part(other)))
            }
            CodeSet::Except(kept, dropped) => CodeSet::Except(
                kept.with_each_part(other).into(),
                dropped.with_each_part(other).into(),
            ),
            part => other(part),
        }
    }

    /// Whether a part of it is every code of the system.
    pub fn has_whole(&self, system: &str) -> bool {
        match self {
            CodeSet::System(name) => name == system,
            CodeSet::Listed(_) => false,
            CodeSet::Union(sets) => sets.iter().any(|set| set.has_whole(system)),
            CodeSet::Except(kept, dropped) => kept.has_whole(system) || dropped.has_whole(system),
        }
    }

    /// The written lists that add members, leaving out those after `except`.
    pub fn lists(&self) -> Vec<&SystemPatterns> {
        match self {
            CodeSet::System(_) => Vec::new(),
            CodeSet::Listed(listed) => vec![listed],
            CodeSet::Union(sets) => sets.iter().flat_map(CodeSet::lists).collect(),
            CodeSet::Except(kept, _) => kept.lists(),
        }
    }

    /// The written lists, with those after `except`.
    pub fn all_lists(&self) -> Vec<&SystemPatterns> {
        match self {
            CodeSet::Union(sets) => sets.iter().flat_map(CodeSet::all_lists).collect(),
            CodeSet::Except(kept, dropped) => [kept.all_lists(), dropped.all_lists()].concat(),
            _ => self.lists(),
        }
    }

    /// Whether any of those has the code.
    pub fn writes(&self, system: &str, code: &str) -> bool {
        self.all_lists().iter().any(|list| list.system == system && list.covers(code))
    }

    /// The number of lists and systems that the set is made of.
    pub fn size(&self) -> usize {
        match self {
            CodeSet::System(_) | CodeSet::Listed(_) => 1,
            CodeSet::Union(sets) => sets.iter().map(CodeSet::size).sum(),
            CodeSet::Except(kept, dropped) => kept.size() + dropped.size(),
        }
    }
}

fn operand(set: &CodeSet) -> String {
    match set {
        CodeSet::Union(_) | CodeSet::Except(..) => format!("({set})"),
        _ => set.to_string(),
    }
}

impl fmt::Display for CodeSet {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            CodeSet::System(system) => out.write_str(system),
            CodeSet::Listed(listed) if !listed.searched.is_empty() => {
                let texts = Vec::from_iter(listed.searched.iter().map(|text| in_quotes(text)));
                write!(out, "{}[containing {}]", listed.system, texts.join(", "))
            }
            CodeSet::Listed(listed) => {
                let mut patterns: Vec<String> = listed.patterns().map(|p| p.to_string()).collect();
                patterns.sort();
                let reach = if listed.is_exact { " without descendants" } else { "" };
                let mapped = if listed.has_mapped { " with mapped concepts" } else { "" };
                write!(out, "{}[{}]{reach}{mapped}", listed.system, patterns.join(", "))
            }
            CodeSet::Union(sets) => {
                out.write_str(&sets.iter().map(operand).collect::<Vec<_>>().join(" or "))
            }
            CodeSet::Except(kept, dropped) => {
                write!(out, "{} except {}", operand(kept), operand(dropped))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_covers_both_ends_with_all_below_them() {
        let range = SystemPatterns::new(
            "s".into(),
            true,
            vec![CodePattern::Range("I20".into(), "I25".into())],
        );
        let covered =
            ["I2", "I199", "I20", "I214", "I25", "I259", "I26"].map(|code| range.covers(code));
        assert_eq!(covered, [false, false, true, true, true, true, false]);
    }

    #[test]
    fn a_flat_code_matches_only_itself() {
        let list = |hierarchical| {
            SystemPatterns::new("s".into(), hierarchical, vec![CodePattern::Code("42".into())])
        };
        assert!(list(true).covers("421") && !list(false).covers("421"));
        assert!(list(false).covers("42") && !list(true).covers("042"));
    }
}
