//! No files import each other in a circle. A name that is re-exported counts as its defining file's.

use std::collections::{BTreeMap, BTreeSet};

use crate::architecture::{code_of, defined_names, sources, words};

type Module = Vec<String>;

#[derive(Default)]
struct File {
    words: BTreeSet<String>,
    defined: BTreeSet<String>,
    /// Paths from the crate's root.
    imported: Vec<Vec<String>>,
    exported: Vec<Vec<String>>,
}

/// `a::{b, c::{d, e}}` gives `a::b`, `a::c::d` and `a::c::e`.
fn expand(tree: &str) -> Vec<Vec<String>> {
    let mut paths = Vec::new();
    let mut path = Vec::new();
    let mut starts = vec![0];
    for token in format!("{tree},").split_inclusive([':', '{', '}', ',']) {
        let (word, mark) = token.split_at(token.len() - 1);
        let word = word.split_whitespace().next();
        path.extend(word.filter(|word| *word != "self").map(str::to_owned));
        match mark {
            "{" => starts.push(path.len()),
            "," | "}" => {
                paths.extend(word.map(|_| path.clone()));
                path.truncate(starts[starts.len() - 1]);
                starts.truncate(starts.len() - usize::from(mark == "}"));
            }
            _ => {}
        }
    }
    paths
}

fn from_root(module: &[String], path: Vec<String>) -> Vec<String> {
    let supers = path.iter().take_while(|part| *part == "super").count();
    match path[0].as_str() {
        "crate" => path[1..].to_vec(),
        _ => [&module[..module.len() - supers], &path[supers..]].concat(),
    }
}

fn read(module: &[String], code: &str) -> File {
    let mut file = File { defined: defined_names(code).collect(), ..File::default() };
    let mut rest = String::new();
    for statement in code.split(';') {
        match use_tree(statement.trim_start()) {
            Some((is_public, tree)) => {
                let paths = if is_public { &mut file.exported } else { &mut file.imported };
                paths.extend(expand(tree).into_iter().map(|path| from_root(module, path)));
            }
            None => rest += &format!("{statement};"),
        }
    }
    let rest = rest.replace("pub(in crate::", "");
    let written_out = rest.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
    for path in written_out.filter(|text| text.trim_matches(':').contains("::")) {
        file.imported.push(from_root(module, expand(path.trim_matches(':')).remove(0)));
    }
    file.words = words(&rest).map(str::to_owned).collect();
    file
}

fn use_tree(statement: &str) -> Option<(bool, &str)> {
    let (visibility, tree) = statement.split_once("use ")?;
    let is_public = visibility.starts_with("pub") && !visibility.contains('\n');
    (is_public || visibility.is_empty()).then_some((is_public, tree))
}

/// A child can also name what its parent only imports.
fn defining_file(
    files: &BTreeMap<Module, File>,
    path: &[String],
    is_first: bool,
) -> Option<Module> {
    let length =
        (1..=path.len()).take_while(|length| files.contains_key(&path[..*length])).last()?;
    let (module, file) = files.get_key_value(&path[..length])?;
    let Some(name) = path.get(length).filter(|name| !file.defined.contains(*name)) else {
        return Some(module.clone());
    };
    file.exported.iter().chain(file.imported.iter().filter(|_| is_first)).find_map(|other| {
        let (last, parent) =
            other.split_last().filter(|(_, parent)| files.contains_key(*parent))?;
        let is_inside = parent.len() > module.len() && parent.starts_with(module);
        let may_have_it = last == name && parent != module || last == "*" && is_inside;
        may_have_it.then(|| defining_file(files, &[parent, &path[length..]].concat(), false))?
    })
}

fn imports(files: &BTreeMap<Module, File>, module: &Module) -> BTreeSet<Module> {
    let file = &files[module];
    let used = file.exported.iter().filter(|path| file.words.contains(&path[path.len() - 1]));
    let mut found = BTreeSet::new();
    for path in file.imported.iter().chain(used) {
        let (last, parent) = path.split_last().expect("a path has a name");
        let names = file.words.iter().filter(|word| word.starts_with(char::is_uppercase));
        let names = names.filter(|name| !file.defined.contains(*name));
        for name in if last == "*" { names.collect() } else { vec![last] } {
            found.extend(defining_file(
                files,
                &[parent, std::slice::from_ref(name)].concat(),
                true,
            ));
        }
    }
    found.remove(module);
    found
}

/// The imports that lie on a circle.
fn circles(sources: impl Iterator<Item = (Module, String)>) -> Vec<String> {
    let files =
        BTreeMap::from_iter(sources.map(|(module, code)| (module.clone(), read(&module, &code))));
    let graph = BTreeMap::from_iter(files.keys().map(|module| (module, imports(&files, module))));
    let mut circles = Vec::new();
    for (from, imported) in &graph {
        for to in imported {
            let mut reached = BTreeSet::new();
            let mut open = vec![to];
            while let Some(module) = open.pop() {
                open.extend(graph[module].iter().filter(|next| reached.insert(*next)));
            }
            if reached.contains(from) {
                circles.push(format!("{} imports {}", from.join("/"), to.join("/")));
            }
        }
    }
    circles
}

#[test]
fn a_circle_through_a_re_export_is_found() {
    let files = [
        ("a", "\nmod b;\nmod c;\npub use b::B;\npub use c::*;\n"),
        ("a/b", "\nuse super::{C, c::D};\npub struct B(C);\n"),
        ("a/c", "\npub struct C(Box<crate::a::B>);\npub struct D;\n"),
    ];
    let sources =
        files.map(|(path, code)| (path.split('/').map(str::to_owned).collect(), code.to_owned()));
    assert_eq!(circles(sources.into_iter()), ["a/b imports a/c", "a/c imports a/b"]);
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let circles = circles(sources().into_iter().map(|(module, file)| (module, code_of(&file))));
    assert!(circles.is_empty(), "{}", circles.join("\n"));
}
