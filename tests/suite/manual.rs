//! The manual's examples work, and its pages on methods are complete.
//!
//! Each page runs from top to bottom in a folder of its own. `docs/architecture.md` says what the
//! words after a fence mean.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use rayon::prelude::*;
use studyc::plan::{OptionType, Role};

use crate::folder::{Folder, checkout};

struct Example {
    /// The page and the line.
    place: String,
    fence: String,
    text: String,
}

fn pages() -> Vec<PathBuf> {
    let pages = glob::glob(&format!("{}/docs/**/*.md", checkout().display()));
    pages.expect("it is a pattern").map(|page| page.expect("it can be listed")).collect()
}

fn examples(page: &Path) -> Vec<Example> {
    let markdown = read_to_string(page).expect("the page can be read");
    let mut events = Parser::new(&markdown).into_offset_iter();
    let mut examples = Vec::new();
    while let Some((event, range)) = events.next() {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(fence))) = event else { continue };
        let text = events.by_ref().map_while(|(event, _)| match event {
            Event::Text(text) => Some(text.into_string()),
            _ => None,
        });
        let place = format!("{}:{}", page.display(), markdown[..range.start].lines().count() + 1);
        examples.push(Example { place, fence: fence.into_string(), text: text.collect() });
    }
    examples
}

impl Example {
    fn check(&self, folder: &Folder) {
        match self.fence.split_whitespace().collect::<Vec<_>>()[..] {
            ["sh" | "text" | "r" | "python"] => {}
            ["study", "from", name] => self.check_excerpt(folder, name),
            ["csv" | "toml" | "json", name] | ["study", name, "library"] => {
                folder.write(name, &self.text)
            }
            ["console"] => self.replay(folder),
            ["study"] => self.run_fragment(folder, &self.text, 0),
            ["study", "refused"] => self.run_fragment(folder, &self.text, 1),
            ["study", "refused", "each", "line"] => {
                self.text.lines().for_each(|line| self.run_fragment(folder, line, 1));
            }
            ["study", name] => drop(self.run(folder, name, &self.text, 0)),
            ["study", name, "refused"] => drop(self.run(folder, name, &self.text, 1)),
            _ => panic!("{}: docs/architecture.md lists no fence `{}`", self.place, self.fence),
        }
    }

    /// A recipe compiles alone and is cut from an example study, so that study's figures are its own.
    fn check_excerpt(&self, folder: &Folder, name: &str) {
        let studies = checkout().join("studies").join(name);
        let whole = read_to_string(studies.join(format!("{name}.study"))).expect("it is a study");
        let joined = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
        let whole = joined(&whole);
        for line in self.text.lines().skip(1) {
            assert!(whole.contains(&joined(line)), "{}: {name} has no `{line}`", self.place);
        }
        for file in ["data.toml", "population.toml"] {
            // A layout can be checked without its files.
            let Ok(text) = read_to_string(studies.join(file)) else { continue };
            folder.write(&format!("studies/{name}/{file}"), text);
        }
        folder.write("recipe.study", &self.text);
        folder.studyc(&["check", "recipe.study", "--deny-warnings"]).exits(0);
    }

    fn run_fragment(&self, folder: &Folder, fragment: &str, status: i32) {
        // Each fragment is another study under the same name.
        _ = std::fs::remove_dir_all(folder.path("reports/example"));
        let has_header = fragment.lines().any(|line| line.starts_with("study \""));
        let header = if has_header { "" } else { "study \"Example\"\n" };
        let common =
            if folder.path("common.study").exists() { "use \"common.study\"\n" } else { "" };
        let said =
            self.run(folder, "example.study", &format!("{header}{common}{fragment}"), status);
        // That would refuse any example, whatever it was meant to show.
        assert!(!said.contains("error: unknown name"), "{}:\n{said}", self.place);
    }

    /// Gives the messages.
    fn run(&self, folder: &Folder, name: &str, study: &str, status: i32) -> String {
        folder.write(name, study);
        let ran = folder.studyc(&["run", name]);
        assert_eq!(ran.status, status, "{}:\n{study}\n{}", self.place, ran.stderr);
        ran.stderr
    }

    fn replay(&self, folder: &Folder) {
        let mut transcript = String::new();
        for line in self.text.lines().filter(|line| line.starts_with("$ ")) {
            let words = words(line);
            let words: Vec<&str> = words.iter().map(String::as_str).collect();
            assert_eq!(words[1], "studyc", "{}: other commands go in an `sh` block", self.place);
            let ran = folder.studyc(&words[2..]);
            transcript += &format!("{line}\n{}{}", ran.stderr, ran.stdout);
        }
        let is_same = transcript.trim_end() == self.text.trim_end();
        assert!(is_same, "{} should read:\n{transcript}", self.place);
    }
}

/// Splits a command at the spaces outside double quotes.
fn words(command: &str) -> Vec<String> {
    let mut is_quoted = false;
    let words = command.split(|c| {
        is_quoted ^= c == '"';
        c == ' ' && !is_quoted
    });
    words.map(|word| word.replace('"', "")).collect()
}

#[test]
fn the_readme_runs_on_the_data_of_the_first_study() {
    let folder = Folder::with(&[]);
    for name in ["data.toml", "population.toml"] {
        let path = checkout().join("studies/first_study").join(name);
        folder.write(name, read_to_string(path).unwrap());
    }
    examples(&checkout().join("README.md")).iter().for_each(|example| example.check(&folder));
    assert!(folder.path("reports/example/report.html").exists(), "the README shows no study");
}

#[test]
fn the_examples_of_each_page_work() {
    let shared = examples(&checkout().join("docs/example_data.md"));
    let counts = pages().into_par_iter().map(|page| {
        let folder = Folder::with(&[]);
        if read_to_string(&page).unwrap().contains("[made-up people](example_data.md)") {
            shared.iter().for_each(|example| example.check(&folder));
        }
        let examples = examples(&page);
        examples.iter().for_each(|example| example.check(&folder));
        examples.len()
    });
    let checked: usize = counts.sum();
    assert!(checked >= 30, "only {checked} examples were found");
}

#[test]
fn the_manual_mentions_all_that_each_signature_has() {
    let [regression, rates, controls, propensity, designs] =
        ["regression", "rates", "controls", "propensity", "self_controlled"]
            .map(|name| read_to_string(checkout().join(format!("docs/{name}.md"))).unwrap());
    let written = pages().into_iter().filter(|page| !page.ends_with("reference.md"));
    let written = Vec::from_iter(written.map(|page| read_to_string(page).unwrap()));
    let section = |title: &str| {
        let mut sections = written.iter().flat_map(|page| page.split("\n## "));
        let found = sections.find(|section| section.lines().next() == Some(title));
        found.unwrap_or_else(|| panic!("no page of docs/ has a section `## {title}`"))
    };
    let mut absent = Vec::new();
    for signature in studyc::methods::signatures() {
        let own = section(signature.name);
        // A method may say that its settings and results “are those of” another.
        let borrowed = own
            .split("those of")
            .skip(1)
            .filter_map(|rest| rest.trim_start().strip_prefix("[`")?.split('`').next());
        let text: String = [section("What all methods share"), own]
            .into_iter()
            .chain(borrowed.map(section))
            .chain(signature.setting("subgroups").map(|_| regression.as_str()))
            .chain(signature.yields.columns("diagnostics").map(|_| controls.as_str()))
            .chain(signature.setting("propensity").map(|_| propensity.as_str()))
            .chain(signature.self_controlled.into_iter().flat_map(|_| [&*designs, &*controls]))
            .chain(signature.setting("standardise").map(|_| rates.as_str()))
            .collect();
        let mut wanted = signature.yields.values.to_vec();
        for (table, columns) in signature.yields.tables {
            wanted.push(table);
            wanted.extend(*columns);
        }
        for setting in signature.settings {
            if !text.contains(&format!("`{}:", setting.name)) {
                absent.push(format!("{}: `{}:`", signature.name, setting.name));
            }
            if let Role::Option(OptionType::Choice { words, .. } | OptionType::Choices { words }) =
                setting.role
            {
                wanted.extend(words);
            }
        }
        wanted.retain(|name| !["`", "["].iter().any(|end| text.contains(&format!("`{name}{end}"))));
        absent.extend(wanted.iter().map(|name| format!("{}: `{name}`", signature.name)));
    }
    assert!(absent.is_empty(), "the manual does not mention:\n{}", absent.join("\n"));
}

#[test]
fn the_contents_list_every_page() {
    let contents = read_to_string(checkout().join("docs/SUMMARY.md")).unwrap();
    for page in pages().iter().filter(|page| !page.ends_with("SUMMARY.md")) {
        let name = page.file_name().unwrap().display();
        assert!(contents.contains(&format!("]({name})")), "docs/SUMMARY.md does not list {name}");
    }
}

#[test]
fn the_reference_is_what_the_signatures_give() {
    let page = read_to_string(checkout().join("docs/reference.md")).unwrap();
    let printed = Folder::with(&[]).studyc(&["methods"]).exits(0).stdout;
    assert!(page == printed, "regenerate it with `cargo run -- methods > docs/reference.md`");
}
