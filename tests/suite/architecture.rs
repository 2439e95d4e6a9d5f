//! The code keeps to the import directions in the table of `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use crate::folder::checkout;

/// Each module with those that it may import.
fn table() -> BTreeMap<String, BTreeSet<String>> {
    let page = read_to_string(checkout().join("docs/architecture.md")).expect("it is there");
    let lines = page.lines().skip_while(|line| !line.starts_with("| Module |")).skip(2);
    let row = |line: &str| {
        let cells: Vec<&str> = line.split('|').map(str::trim).collect();
        let (module, job, imports) = (cells[1].trim_matches('`'), cells[2], cells[3]);
        let base = (!job.contains("does not import `base`")).then_some("base");
        let allowed = imports.split('`').skip(1).step_by(2).chain(base).chain([module]);
        (module.to_owned(), allowed.map(str::to_owned).collect())
    };
    lines.take_while(|line| line.starts_with('|')).map(row).collect()
}

/// Each file of the library, with the path of its module.
pub fn sources() -> Vec<(Vec<String>, PathBuf)> {
    let src = checkout().join("src");
    let files = glob::glob(&format!("{}/**/*.rs", src.display())).expect("it is a pattern");
    let with_module = |file: PathBuf| {
        let path = file.strip_prefix(&src).expect("it is in src").with_extension("");
        let parts = path.iter().map(|part| part.to_string_lossy().into_owned());
        (parts.filter(|part| part != "mod").collect::<Vec<_>>(), file)
    };
    let all = files.map(|file| with_module(file.expect("it can be listed")));
    all.filter(|(module, _)| !["lib", "main"].contains(&module[0].as_str())).collect()
}

/// Without its comments and its unit tests.
pub fn code_of(file: &Path) -> String {
    let text = read_to_string(file).expect("it is text");
    let lines = text.lines().take_while(|line| !line.starts_with("mod tests {"));
    lines
        .filter(|line| !line.trim_start().starts_with("//"))
        .flat_map(|line| [line, "\n"])
        .collect()
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

const TYPES: [&str; 4] = ["struct", "enum", "trait", "type"];

/// The items at the top of a file, each after its keyword.
fn definitions(code: &str) -> impl Iterator<Item = (&str, &str)> {
    code.lines().filter(|line| line.starts_with(char::is_alphabetic)).filter_map(|line| {
        let is_keyword =
            |word: &&str| TYPES.contains(word) || ["fn", "const", "static"].contains(word);
        let line =
            line.split_once("const fn ").map_or(line, |(before, _)| &line[before.len() + 6..]);
        let mut words = words(line).skip_while(|word| !is_keyword(word));
        Some((words.next()?, words.next()?))
    })
}

pub fn defined_names(code: &str) -> impl Iterator<Item = String> {
    definitions(code).map(|(_, name)| name.to_owned())
}

#[test]
fn no_two_types_have_one_name() {
    let mut files: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (module, file) in sources() {
        for (_, name) in definitions(&code_of(&file)).filter(|(keyword, _)| TYPES.contains(keyword))
        {
            files.entry(name.to_owned()).or_default().push(module.join("/"));
        }
    }
    files.retain(|_, files| files.len() > 1);
    assert!(files.is_empty(), "{files:?}");
}

#[test]
fn families_of_methods_do_not_import_each_other() {
    let sources = sources();
    let in_families =
        sources.iter().filter(|(module, _)| module[0] == "methods" && module.len() > 2);
    let families = BTreeSet::from_iter(in_families.map(|(module, _)| module[1].as_str()));
    for (module, file) in sources.iter().filter(|(module, _)| module[0] == "methods") {
        let Some(family) = module.get(1).filter(|family| families.contains(family.as_str())) else {
            continue;
        };
        let code = code_of(file);
        for other in families.iter().filter(|other| ![family, "shared"].contains(other)) {
            let from_above = "super::".repeat(module.len() - 1) + other;
            let is_imported = code.contains(&format!("methods::{other}"))
                || code.contains(&format!(" {from_above}"));
            assert!(!is_imported, "{} imports {other}", file.display());
        }
    }
}

#[test]
fn the_part_of_a_method_that_computes_writes_no_cell_or_word() {
    for (_, file) in sources().iter().filter(|(module, _)| module.contains(&"compute".to_owned())) {
        let code = code_of(file);
        let found =
            words(&code).find(|word| ["Draft", "Phrase", "CellId", "CountId"].contains(word));
        assert_eq!(found, None, "in {}", file.display());
    }
}

#[test]
fn no_method_reads_the_settings_of_masking() {
    for (_, file) in sources().iter().filter(|(module, _)| module[0] == "methods") {
        // A table of pooled sites states the settings of their runs.
        let code = code_of(file).replace("provenance.", "provenance_");
        for field in [".min_cell", ".round_to"] {
            assert!(!code.contains(field), "{} reads {field}", file.display());
        }
    }
}

#[test]
fn the_page_names_only_files_and_items_that_exist() {
    let page = read_to_string(checkout().join("docs/architecture.md")).expect("it is there");
    let from_cox = page.split("## One `cox` analysis").nth(1).expect("it has that section");
    let prose = from_cox.split("## Tests").next().unwrap_or_default();
    let sources = sources();
    let code = String::from_iter(sources.iter().map(|(_, file)| code_of(file)));
    let names = BTreeSet::from_iter(words(&code));
    for quoted in prose.split('`').skip(1).step_by(2).filter(|quoted| !quoted.contains(' ')) {
        let exists = if quoted.contains('/') || quoted.ends_with(".rs") {
            let path = format!("/{}", quoted.replace("FAMILY/", ""));
            let mut files = sources.iter().map(|(_, file)| file.to_string_lossy());
            checkout().join(quoted).exists()
                || files.any(|file| file.replace('\\', "/").contains(&path))
        } else {
            words(quoted).all(|word| names.contains(word))
        };
        assert!(exists, "docs/architecture.md names `{quoted}`");
    }
}

#[test]
fn the_table_has_a_row_for_each_module() {
    let modules: BTreeSet<String> =
        sources().into_iter().map(|(path, _)| path[0].clone()).collect();
    assert_eq!(table().into_keys().collect::<BTreeSet<_>>(), modules);
}

#[test]
fn modules_import_only_what_the_table_allows() {
    let table = table();
    let mut faults = Vec::new();
    for (module, file) in sources() {
        let text = read_to_string(&file).unwrap();
        for path in text.split("crate::").skip(1) {
            let first = path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
            // An exported macro lives at the root, wherever it is defined.
            let imported = if first == "phrase" { "results" } else { first };
            if !table[&module[0]].contains(imported) {
                faults.push(format!("{}: crate::{}", file.display(), path.lines().next().unwrap()));
            }
        }
        // Unit tests sit one module deeper.
        let (code, tests) = text.split_once("mod tests {").unwrap_or((&text, ""));
        let to_the_root = "super::".repeat(module.len());
        if code.contains(&to_the_root) || tests.contains(&format!("super::{to_the_root}")) {
            faults.push(format!("{}: {to_the_root} leaves the module", file.display()));
        }
    }
    assert!(faults.is_empty(), "docs/architecture.md does not allow:\n{}", faults.join("\n"));
}
