//! Finds the sets that contain a code without asking each of them.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::sets::CodeSet;

pub struct SetIndex<'a> {
    sets: Vec<&'a CodeSet>,
    /// For each system, the sets that may contain a code with this start, or under this ancestor.
    by_start: HashMap<&'a str, HashMap<String, Vec<usize>>>,
    /// The lengths of those starts.
    lengths: BTreeSet<usize>,
}

impl<'a> SetIndex<'a> {
    pub fn new(sets: impl IntoIterator<Item = &'a CodeSet>) -> Self {
        let mut index = SetIndex {
            sets: Vec::from_iter(sets),
            by_start: HashMap::default(),
            lengths: BTreeSet::new(),
        };
        for position in 0..index.sets.len() {
            index.add(index.sets[position], position);
        }
        index
    }

    fn add(&mut self, set: &'a CodeSet, position: usize) {
        match set {
            CodeSet::System(system) => self.add_start(system, "", position),
            CodeSet::Listed(listed) => {
                if !listed.searched.is_empty() {
                    self.add_start(&listed.system, "", position);
                }
                for pattern in listed.patterns() {
                    self.add_start(&listed.system, listed.common_start(&pattern), position);
                }
                for (_, ancestor) in listed.mapped_ancestors() {
                    self.add_start(&listed.system, &ancestor, position);
                }
                // An ancestor is named whole, which the start of a Read code need not be.
                for code in listed.read_codes() {
                    self.add_start(&listed.system, code, position);
                }
            }
            CodeSet::Union(members) => members.iter().for_each(|member| self.add(member, position)),
            CodeSet::Except(kept, _) => self.add(kept, position),
        }
    }

    fn add_start(&mut self, system: &'a str, start: &str, position: usize) {
        self.lengths.insert(start.len());
        let starts = self.by_start.entry(system).or_default();
        starts.entry(start.to_owned()).or_default().push(position);
    }

    /// The positions of the sets for which [`CodeSet::contains`] holds. Some may come twice.
    pub fn containing<'s>(
        &'s self,
        system: &'s str,
        code: &'s str,
        ancestors: &'s [&'s str],
    ) -> impl Iterator<Item = usize> + 's {
        let known = self.by_start.get(system);
        let starts = self.lengths.range(..=code.len()).filter_map(|end| code.get(..*end));
        let candidates =
            starts.chain(ancestors.iter().copied()).filter_map(move |key| known?.get(key));
        let candidates = candidates.flatten().copied();
        candidates.filter(move |position| self.sets[*position].contains(system, code, ancestors))
    }
}

#[cfg(test)]
mod tests {
    use super::super::{CodePattern, SystemPatterns, normal_form};
    use super::*;
    use crate::base::random::mix;

    fn random_code(system: &str, hierarchical: bool, seed: u64) -> String {
        let draws = (0..1 + mix(seed) % 7).map(|at| mix(9 * seed + at) as usize);
        let letters = draws.map(|draw| ['C', '4', '7', 'A', '.'][draw % 5]);
        normal_form(system, &String::from_iter(letters), hierarchical)
    }

    fn random_list(system: &str, hierarchical: bool, seed: u64) -> CodeSet {
        let [code, first, last] = [0, 1, 2].map(|at| random_code(system, hierarchical, seed + at));
        let patterns = [CodePattern::Code(code), CodePattern::Range(first, last)];
        let patterns = patterns[..1 + seed as usize % 2].to_vec();
        CodeSet::Listed(SystemPatterns::new(system.into(), hierarchical, patterns))
    }

    #[test]
    fn it_finds_just_the_sets_that_contain_a_code() {
        for (system, hierarchical) in
            [("icd10", true), ("lab", false), ("read", false), ("read", true)]
        {
            let list = |seed: u64| random_list(system, hierarchical, seed);
            let mut sets = Vec::from_iter((0..150).map(list));
            sets.push(CodeSet::Except(CodeSet::System(system.into()).into(), list(0).into()));
            sets.push(CodeSet::union([list(2), list(4)]));
            let index = SetIndex::new(&sets);
            for seed in 0..400 {
                let [code, above] =
                    [seed, seed / 2].map(|seed| random_code(system, hierarchical, seed));
                let expected =
                    (0..sets.len()).filter(|at| sets[*at].contains(system, &code, &[&above]));
                let found = BTreeSet::from_iter(index.containing(system, &code, &[&above]));
                assert!(found.into_iter().eq(expected), "{system} {code}");
            }
        }
    }
}
