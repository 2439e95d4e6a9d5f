//! The codes, labels and row ledger of the data in a warehouse.

use std::collections::{BTreeMap, BTreeSet};

use super::runner::{StepRunner, code_of, counts, natural, owned};
use crate::base::code::normal_form;
use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::composed;
use crate::data::{
    self, Account, Ancestors, Code, Headcount, Inventory, Mapping, Request, SeenCode, Terminology,
    Vocabulary,
};
use crate::sql::load::{Hierarchies, Loaded};
use crate::sql::sessions::Datum;
use crate::sql::tallies::tallies;
use crate::sql::tree::*;

pub fn read(
    runner: &mut StepRunner,
    loaded: &Loaded,
    mapping: &Mapping,
    request: Request,
) -> Result<Inventory, Diagnostic> {
    let mut found = BTreeMap::new();
    let query = tallies(&loaded.events, "person", &["code_system", "code"], true);
    runner.fetch(query, |row| _ = found.insert(code_of(row), counts(&row[2..])[0]))?;
    let (codes, code_counts): (Vec<_>, _) = found.into_iter().unzip();
    let vocabulary = vocabulary(runner, loaded, mapping, request)?;
    let mut ancestors = Ancestors::without_files(mapping, &codes, request);
    for table in &loaded.ancestors {
        let query = select(("code_system", "code", "ancestor")).from(table);
        runner.fetch(query, |row| ancestors.add(&code_of(row), owned(row[2])))?;
    }
    let labels = labels(runner, loaded, &ancestors.with(&codes), mapping, request)?;
    let mut terminology = Terminology::without_files(mapping, request.codes);
    let Hierarchies { listed, mapped, sources, .. } = &loaded.hierarchies;
    let listed =
        listed.iter().flat_map(|(system, tables)| tables.iter().map(move |table| (system, table)));
    for (system, table) in listed.chain(mapped) {
        runner.fetch(select(("descendant", "ancestor")).from(table), |row| {
            let descendant = Code { system: system.clone(), code: owned(row[0]) };
            terminology.add_ancestor(descendant, owned(row[1]))
        })?;
    }
    for (system, pairs) in sources {
        terminology.without_ancestors.extend((!runner.has_rows(pairs)?).then(|| system.clone()));
    }
    let ledger = ledger(runner, loaded, request)?;
    let unrecorded = Vec::new();
    Ok(Inventory {
        codes,
        code_counts,
        labels,
        terminology,
        ancestors,
        vocabulary,
        ledger,
        unrecorded,
    })
}

fn ledger(
    runner: &mut StepRunner,
    loaded: &Loaded,
    request: Request,
) -> Result<Vec<Account>, Diagnostic> {
    let mut accounts = Vec::new();
    for table in &loaded.ledger {
        let mut account = table.account.clone();
        let outcomes = table.outcomes();
        let numbers = runner
            .one(table.count_rows(true), |row| Vec::from_iter(row.iter().copied().map(natural)))?;
        let (rows, bits) = numbers.split_at(outcomes.len());
        // People matter only up to `min_cell`, and are counted only where the bits fall short of that.
        let mut doubtful = Vec::new();
        for (outcome, (&rows, bits)) in outcomes.into_iter().zip(rows.iter().zip(bits)) {
            let people = bits.count_ones().into();
            account.enter(outcome, Count { rows, people }, request.min_cell);
            doubtful.extend((people < rows.min(request.min_cell)).then_some(outcome));
        }
        if !doubtful.is_empty() {
            let counted = runner.one(table.count_people(&doubtful), counts)?;
            for (outcome, count) in doubtful.into_iter().zip(counted) {
                account.enter(outcome, count, request.min_cell);
            }
        }
        if let Some(passing) = &table.passing {
            account.is_filtered_out = !runner.has_rows(passing)?;
        }
        accounts.push(account);
    }
    Ok(accounts)
}

/// A code's people only decide whether a warning may name it. So their bits will do.
pub fn vocabulary(
    runner: &mut StepRunner,
    loaded: &Loaded,
    mapping: &Mapping,
    request: Request,
) -> Result<Vocabulary, Diagnostic> {
    let key = ["code_system", "code"];
    let query = select((key, bit_or("bits").named("bits"), bool_or("needed").named("needed")));
    let mut systems: BTreeMap<String, u64> = BTreeMap::new();
    let mut codes: BTreeMap<Code, (u64, bool)> = BTreeMap::new();
    for (table, unnamed) in &loaded.coded {
        runner.fetch(query.clone().from(table).filter("passes").group_by(key), |row| {
            let bits = natural(row[2]);
            let named = BTreeSet::from_iter(row[0].text().map(str::to_owned));
            for name in unnamed.clone().unwrap_or(named) {
                *systems.entry(name).or_default() |= bits;
            }
            if row[1].text().is_some() {
                let seen = codes.entry(code_of(row)).or_default();
                *seen = (seen.0 | bits, matches!(row[3], Datum::Truth(true)));
            }
        })?;
    }
    codes.keys().try_for_each(|code| check_normal_form(code, mapping))?;
    let people = |bits: u64| Headcount::of(bits.count_ones().into(), request.min_cell);
    let systems = systems.into_iter().map(|(name, bits)| (name, people(bits))).collect();
    let codes = codes.into_iter().map(|(code, (bits, is_needed))| SeenCode {
        code,
        is_needed,
        tally: people(bits),
        rows: 0,
    });
    Ok(Vocabulary { systems, codes: codes.collect() })
}

fn check_normal_form(Code { system, code }: &Code, mapping: &Mapping) -> Result<(), Diagnostic> {
    // Only letters beyond ASCII and unusual spaces can come out otherwise than in the loader.
    if code.chars().all(|c| c.is_ascii() && !c.is_control())
        || normal_form(system, &composed(code.into()), mapping.is_hierarchical(system)) == *code
    {
        return Ok(());
    }
    let problem = format!("the engine cannot bring some codes of `{system}` to their normal form");
    let reason = "they have unusual spaces, separate accents, or letters that its locale does not capitalise";
    Err(Diagnostic::error(problem).note(reason).help("map a view in which they are mended"))
}

/// Of two labels for a code, the first in the alphabet stands.
fn labels(
    runner: &mut StepRunner,
    loaded: &Loaded,
    codes: &[Code],
    mapping: &Mapping,
    request: Request,
) -> Result<BTreeMap<Code, String>, Diagnostic> {
    let mut labels = data::read_labels(mapping, codes, request)?;
    let wanted = BTreeSet::from_iter(codes.iter().flat_map(|code| mapping.stems(code)));
    let longest = codes.iter().map(|code| code.code.len() as i32).max().unwrap_or(1);
    let above =
        loaded.ancestors.iter().map(|table| select(col("ancestor").named("code")).from(table));
    let used = union([select_distinct("code").from(&loaded.events)].into_iter().chain(above));
    let stems = select_distinct(substr("code", 1, col("n").cast(SqlType::Int)).named("code"))
        .from(used.alias("used"))
        .cross_join(series(1, longest));
    for table in &loaded.labels {
        let query = select(("code_system", "labels.code", "label"))
            .from(table.alias("labels"))
            .join(stems.alias("stems"), col("stems.code").equals("labels.code"));
        runner.fetch(query.filter(col("label").not_null()), |row| {
            let code = code_of(row);
            let label = owned(row[2]);
            if wanted.contains(&code) && labels.get(&code).is_none_or(|other| label < *other) {
                labels.insert(code, label);
            }
        })?;
    }
    Ok(labels)
}
