//! The code keeps to the import directions in the table of `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;
use std::path::PathBuf;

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
fn sources() -> Vec<(Vec<String>, PathBuf)> {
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
