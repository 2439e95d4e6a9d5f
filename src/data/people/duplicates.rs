//! Finds the cases that repeat another: equal in some of their columns, and in all their codes.
//!
//! The codes are read apart from those that a study needs, so that every study finds the same duplicates.

use rayon::prelude::*;

use super::roster::Roster;
use crate::base::code::normal_form;
use crate::base::diagnostic::Checked;
use crate::base::random::{mix, stable_hash};
use crate::data::cell::{Notation, RawCell, Read};
use crate::data::columns::Column;
use crate::data::fields::FilterReader;
use crate::data::mapping::{CategoryMap, EventsMap, Mapping, SystemOrigin};
use crate::data::request::Request;
use crate::data::table::{self, Batch, Memo, Stop, Worker, except, positions, rows_where};

/// One thread's reading of the codes of the candidates.
struct CandidateCodes<'a> {
    map: &'a EventsMap,
    mapping: &'a Mapping,
    candidates: &'a Roster,
    filter: FilterReader<'a>,
    /// For each column, the hash of each cell.
    hashes: Vec<Memo<Option<u32>>>,
    /// A candidate's position in the upper half, and the hash of a code in the lower.
    found: Vec<u64>,
}

fn hash_of_code(
    map: &EventsMap,
    mapping: &Mapping,
    notation: &Notation,
    cell: RawCell,
) -> Read<Option<u32>> {
    let system = match &map.system {
        SystemOrigin::Named(CategoryMap::Fixed(name)) => name.as_str(),
        _ => "",
    };
    let is_hierarchical = mapping.is_hierarchical(system);
    let written = notation.code(cell, system, is_hierarchical)?;
    let written = written.filter(|code| !map.no_code.iter().any(|pattern| pattern.fits(code)));
    let hash = |code: &str| stable_hash(normal_form(system, code, is_hierarchical).as_bytes());
    Ok(written.map(|code| mix(hash(&code) ^ mix(stable_hash(system.as_bytes()))) as u32))
}

impl Worker for CandidateCodes<'_> {
    fn take(&mut self, batch: &Batch) -> Result<(), Stop> {
        let map = self.map;
        let passing = &*self.filter.passing(batch, batch.all_rows());
        let owners = self.candidates.owners(batch, map.person, passing);
        let rows = &rows_where(passing, &owners, Option::is_some);
        let slots = Vec::from_iter(
            map.codes.iter().copied().chain(map.source.columns.len()..batch.slots()),
        );
        self.hashes.resize_with(self.hashes.len().max(batch.slots()), Memo::default);
        let columns = Vec::from_iter(slots.into_iter().map(|slot| {
            self.hashes[slot].read(batch, slot, rows, |notation, cell| {
                hash_of_code(map, self.mapping, notation, cell)
            })
        }));
        let used = &*except(rows, &batch.bad_rows()?);
        for hashes in columns {
            let places = positions(passing, used).zip(positions(rows, used));
            self.found.extend(places.filter_map(|(among_passing, at)| {
                Some(u64::from(owners[among_passing]?) << 32 | u64::from(hashes[at]?))
            }));
        }
        Ok(())
    }
}

/// `None` if one of the values is missing.
#[inline]
fn hash_of_values(columns: &[&Column], person: u32) -> Option<u64> {
    columns.iter().try_fold(0, |hash, column| Some(mix(hash ^ mix(column.bits(person as usize)?))))
}

/// Of so many people, those who share all these values with another, in order.
pub(super) fn candidates(columns: &[&Column], people: usize) -> Vec<u32> {
    let hashed = (0..people as u32)
        .into_par_iter()
        .filter_map(|person| Some(hash_of_values(columns, person)? << 32 | u64::from(person)));
    let mut hashed: Vec<u64> = hashed.collect();
    hashed.par_sort_unstable();
    let mut is_candidate = vec![false; people];
    for alike in
        hashed.chunk_by(|one, other| one >> 32 == other >> 32).filter(|alike| alike.len() > 1)
    {
        alike.iter().for_each(|packed| is_candidate[*packed as u32 as usize] = true);
    }
    (0..people as u32).filter(|person| is_candidate[*person as usize]).collect()
}

/// For each of the candidates, a hash of the set of their codes, which is 0 for one who has none.
pub(super) fn hashes_of_codes(
    mapping: &Mapping,
    candidates: &Roster,
    request: Request,
) -> Checked<Vec<u64>> {
    let mut found = Vec::new();
    for map in mapping.tables_of_duplicates() {
        let readers = table::open(&map.source, request.location)?.scan(request.progress, || {
            CandidateCodes {
                map,
                mapping,
                candidates,
                filter: FilterReader::new(&map.filter),
                hashes: Vec::new(),
                found: Vec::new(),
            }
        })?;
        readers.into_iter().for_each(|reader| found.extend(reader.found));
    }
    found.par_sort_unstable();
    found.dedup();
    let mut hashes = vec![0_u64; candidates.people.count()];
    for packed in found {
        let hash = &mut hashes[(packed >> 32) as usize];
        *hash = hash.wrapping_add(mix(u64::from(packed as u32)));
    }
    Ok(hashes)
}

/// The candidates who repeat another, in order. Of a set that agree, the one with the greatest `rank` stands.
pub(super) fn repeating<Rank: Ord>(
    columns: &[&Column],
    candidates: &[u32],
    of_codes: &[u64],
    rank: impl Fn(u32) -> Rank,
) -> Vec<u32> {
    let coded = candidates.par_iter().zip(of_codes).filter(|(_, codes)| **codes != 0);
    let mut hashed: Vec<_> =
        coded.map(|(person, codes)| (*codes, hash_of_values(columns, *person), *person)).collect();
    hashed.par_sort_unstable();
    let mut repeating = Vec::new();
    for same in hashed
        .chunk_by(|one, other| (one.0, one.1) == (other.0, other.1))
        .filter(|same| same.len() > 1)
    {
        let people = same.iter().map(|(.., person)| *person);
        let standing = people.clone().max_by_key(|person| rank(*person));
        repeating.extend(people.filter(|person| Some(*person) != standing));
    }
    repeating.sort_unstable();
    repeating
}
