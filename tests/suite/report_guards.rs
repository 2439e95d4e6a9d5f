//! Nothing replaces or pollutes a real report, and no failure passes for success.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::folder::{Folder, Ran};
use crate::made_up_site::site;
use crate::report_files::report_files;

const QUESTION: &str = "cohort c { require \"In arm a\": arm = \"a\" }";
const POPULATION: &str = "people = 50\nstart = 2010-01-01\nend = 2015-12-31\n";

fn unpublished() -> Folder {
    site("", &[(20, "a,x,1", "P1"), (30, "b,y,2", "Q2")])
}

/// With the report of `s.study` in `reports/s`.
fn published() -> Folder {
    let folder = unpublished();
    folder.run(QUESTION).exits(0);
    folder
}

/// A study for a folder beside the data.
fn study(title: &str, declarations: &str) -> String {
    format!("study \"{title}\" {{ data: \"../data.toml\" }}\n{declarations}\n")
}

fn studyc(folder: &Folder, line: &str) -> Ran {
    folder.studyc(&Vec::from_iter(line.split(' ')))
}

/// All files and folders, hidden ones too.
fn tree(root: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = glob::glob(&format!("{}/**/*", root.display())).expect("it is a pattern").flatten();
    let inside = |path: &Path| path.strip_prefix(root).expect("it is inside").to_owned();
    paths.map(|path| (inside(&path), std::fs::read(&path).ok())).collect()
}

/// The command must change no file, and say how to go on.
#[track_caller]
fn refused(folder: &Folder, line: &str) -> Ran {
    let before = tree(&folder.path(""));
    let ran = studyc(folder, line).exits(1).says("help: ");
    assert!(tree(&folder.path("")) == before, "`{line}` changed a file");
    ran
}

/// Only the bytes, as git gives them, and as a release that noted no owner left them.
fn clone_of(folder: &Folder) -> Folder {
    let clone = Folder::with(&[]);
    for (path, bytes) in tree(&folder.path("")) {
        bytes.into_iter().for_each(|bytes| clone.write(&path.to_string_lossy(), bytes));
    }
    clone
}

#[test]
fn made_up_people_never_replace_a_real_report() {
    let folder = published();
    folder.write("simulated.toml", format!("simulated = true\n{}", folder.read("data.toml")));
    for line in ["run s.study --dummy", "run s.study --dummy --out ./reports"] {
        refused(&folder, line).says("from real data").says("--out dummy_reports");
    }
    refused(&folder, "run s.study --data simulated.toml").says("--out simulated_reports");

    studyc(&folder, "run s.study --out other --dummy").exits(0);
    studyc(&folder, "run s.study --out other --dummy").exits(0);
    studyc(&folder, "run s.study --out other --data simulated.toml").exits(0);
    refused(&folder, "run s.study --out other --dummy").says("from simulated data");
    studyc(&folder, "run s.study --out other").exits(0);
    assert!(tree(&folder.path("other")) == tree(&folder.path("reports")));
}

#[test]
fn another_study_of_the_same_name_is_refused() {
    let folder = unpublished();
    folder.write("a/s.study", study("A", QUESTION));
    studyc(&folder, "run a/s.study").exits(0);
    let others = [
        study("B", "cohort d { require \"B\": arm = \"b\" }"),
        study("B", QUESTION),
        study("A", &QUESTION.replace("\"a\"", "\"b\"")),
    ];
    for other in others {
        folder.write("b/s.study", other);
        for place in [&folder, &clone_of(&folder)] {
            refused(place, "run b/s.study").says("another study, `a/s.study`");
        }
    }

    // The owner is still known by its title after an edit, and a stranger by having nothing in common.
    let clone = clone_of(&folder);
    clone.write("a/s.study", study("A", "cohort e { require \"E\": dose > 1 }"));
    clone.write("b/s.study", study("B", QUESTION));
    refused(&clone, "run b/s.study").says("another study, `a/s.study`");
    std::fs::remove_dir_all(clone.path("a")).unwrap();
    clone.write("b/s.study", study("B", "cohort d { require \"B\": arm = \"b\" }"));
    refused(&clone, "run b/s.study").says("another study, “A”").says("move `reports/s` away");
    std::fs::remove_dir_all(clone.path("reports/s")).unwrap();
    studyc(&clone, "run b/s.study").exits(0);
}

#[test]
fn a_cohort_of_the_same_name_does_not_make_the_same_study() {
    let folder = unpublished();
    let with_analysis = |title: &str, name: &str| {
        study(
            title,
            &format!(
                "cohort adults {{}} analysis {name} = describe {{ cohort: adults  variables: arm }}"
            ),
        )
    };
    folder.write("a/s.study", with_analysis("Stroke", "strokes"));
    studyc(&folder, "run a/s.study").exits(0);
    let clone = clone_of(&folder);
    clone.write("a/s.study", with_analysis("Diabetes", "glucose"));
    refused(&clone, "run a/s.study").says("another study, “Stroke”");
}

#[test]
fn a_study_replaces_its_own_report_after_an_edit_a_move_or_a_clone() {
    let folder = unpublished();
    folder.write("a/s.study", study("A", QUESTION));
    folder.write("b/s.study", study("B", QUESTION));
    studyc(&folder, "run a/s.study").exits(0);
    for edited in [study("Retitled", QUESTION), study("Retitled", "cohort renamed {}")] {
        folder.write("a/s.study", edited);
        let clone = clone_of(&folder);
        studyc(&clone, "run a/s.study").exits(0);
        studyc(&folder, "run b/../a/s.study --out a/../reports").exits(0);
        assert_eq!(report_files(&clone), report_files(&folder));
    }
    std::fs::rename(folder.path("a"), folder.path("moved")).unwrap();
    folder.write("moved/s.study", study("Moved", "cohort renamed {}"));
    studyc(&folder, "run moved/s.study").exits(0);
    assert!(report_files(&folder)["report.md"].starts_with("# Moved"));
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
#[test]
fn a_copy_of_a_study_does_not_take_over_its_report() {
    let folder = unpublished();
    folder.write("a/s.study", study("A", QUESTION));
    folder.write("b/s.study", study("A", QUESTION));
    studyc(&folder, "run a/s.study").exits(0);
    studyc(&folder, "run b/s.study").exits(0);
    folder.write("people.csv", folder.read("people.csv") + "99,a,x,1\n");
    refused(&folder, "run b/s.study").says("another study, `a/s.study`");
    folder.write("a/s.study", study("Rewritten", "cohort all_new {}"));
    studyc(&folder, "run a/s.study").exits(0);
}

#[test]
fn names_that_differ_only_in_case_are_refused() {
    let folder = published();
    folder.write("b/S.study", study("B", QUESTION));
    refused(&folder, "run b/S.study").says("on macOS and Windows");
    studyc(&folder, "run s.study b/S.study --out new").exits(2).says("same folder");
    studyc(&folder, "run s.study ./s.study").exits(0);
}

#[cfg(unix)]
#[test]
fn no_command_writes_into_a_report() {
    use std::os::unix::fs::symlink;
    let folder = unpublished();
    folder.write("s.study", format!("study \"S\"\n{QUESTION}"));
    folder.write("population.toml", POPULATION);
    folder.write("reports/s/notes.md", "");
    let export = |to: &str| format!("export s.study --cohort c --to {to}");
    for place in ["reports/s/rows.csv", "reports/rows.csv", "reports/exports/rows.csv"] {
        refused(&folder, &export(place)).says("a report’s folder");
    }

    studyc(&folder, "run s.study --out out").exits(0);
    std::fs::rename(folder.path("out/s/figures"), folder.path("figures")).unwrap();
    symlink("../../figures", folder.path("out/s/figures")).unwrap();
    symlink("out/s/tables", folder.path("link")).unwrap();
    symlink("out/s/tables/c-attrition.csv", folder.path("link.csv")).unwrap();
    for inside in ["out/s", "out/s/tables", "out/s/figures", "link", "link/..", "new/../out/s/new"]
    {
        for line in [
            export(&format!("{inside}/rows.parquet")),
            format!("simulate population.toml --out {inside}"),
            format!("init . --out {inside}"),
            format!("run s.study --dummy --out {inside}"),
        ] {
            refused(&folder, &line).says("all that is in `out/s` gets published");
        }
    }
    for table in ["out/s/tables/c-attrition.csv", "link.csv"] {
        refused(&folder, &export(table)).says("a report’s folder");
    }
    folder.write("results.json", folder.read("out/s/results.json"));
    studyc(&folder, &export("out/s/../../rows.csv")).exits(0);
    studyc(&folder, "simulate population.toml --out made/up").exits(0);
}

#[test]
fn run_and_verify_notice_peoples_rows_in_the_folder() {
    let folder = published();
    for ending in ["csv", "parquet"] {
        studyc(&folder, &format!("export s.study --cohort c --to rows.{ending}")).exits(0);
        let rows = std::fs::read(folder.path(&format!("rows.{ending}"))).unwrap();
        folder.write("later/s/rows", &rows);
        refused(&folder, "run s.study --out later").says("an export of people’s records: `rows`");
        for name in [".hidden", "tables/rows.csv", "deep/er/rows.md"] {
            let path = format!("reports/s/{name}");
            folder.write(&path, &rows);
            let words = format!("an export of people’s records: `{name}`");
            studyc(&folder, "verify s.study").exits(3).says(&words);
            studyc(&folder, "verify s.study --data data.toml").exits(3).says(&words);
            refused(&folder, "run s.study").says(&words);
            std::fs::remove_file(folder.path(&path)).unwrap();
        }
    }

    // An edited comment excuses other bytes, but not these.
    folder.write("reports/s/tables/c-attrition.csv", folder.read("rows.csv"));
    folder.write("s.study", folder.read("s.study") + "# A comment\n");
    studyc(&folder, "verify s.study").exits(3).says("an export");
    studyc(&folder, "run s.study").exits(0);

    folder.write("reports/s/notes.md", "# Notes\n\nFirst, read it.\nThen, sign it.\n");
    studyc(&folder, "verify s.study").exits(0).says("not checked: `notes.md`");
    folder.write("reports/s/people.txt", folder.read("people.csv"));
    folder.write("reports/s/cohort.dta", "<stata_dta>");
    let words = "may be people’s records: `cohort.dta` and `people.txt`";
    studyc(&folder, "verify s.study").exits(3).says(words);
    studyc(&folder, "run s.study").exits(0).says(words);
    refused(&folder, "run s.study --deny-warnings").says(words);
}

#[test]
fn every_dummy_file_is_stamped_and_no_real_one() {
    let folder = unpublished();
    let network = "analysis y = bayes_net { cohort: everyone  variables: arm, grade  outcome: dx[P]  bootstrap: 2 }";
    folder.write("s.study", format!("study \"S\"\n{QUESTION}\n{network}"));
    studyc(&folder, "run s.study --dummy").exits(0);
    let files = report_files(&folder);
    for kind in ["calculators/", "figures/", "tables/"] {
        assert!(files.keys().any(|name| name.starts_with(kind)), "{kind}");
    }
    for (name, text) in &files {
        if name.ends_with(".csv") {
            let mut reader = csv::Reader::from_reader(text.as_bytes());
            assert_eq!(reader.headers().unwrap().iter().next_back(), Some("dummy_data"));
            assert!(reader.records().all(|row| row.unwrap().as_slice().contains("Dummy data")));
        } else {
            assert!(text.contains("Dummy data"), "{name}");
        }
    }
    studyc(&folder, "run s.study").exits(0);
    for (name, text) in report_files(&folder) {
        assert!(!text.contains("Dummy") && !text.contains("dummy_data"), "{name}");
    }
}

#[test]
fn verify_and_diff_say_when_a_report_is_from_made_up_people() {
    let folder = published();
    folder.write("simulated.toml", format!("simulated = true\n{}", folder.read("data.toml")));
    studyc(&folder, "run s.study --dummy --out dummy").exits(0);
    studyc(&folder, "run s.study --data simulated.toml --out simulated").exits(0);
    for line in ["verify s.study --out dummy", "verify s.study --out dummy --data data.toml"] {
        refused(&folder, line).says("from dummy data");
    }
    studyc(&folder, "verify s.study --out simulated").exits(3).says("from simulated data");
    for (pair, words) in [
        ("dummy/s reports/s", "The earlier report is from dummy data"),
        ("reports/s dummy/s", "The later report is from dummy data"),
        ("dummy/s dummy/s", "Both reports are from dummy data"),
        ("reports/s simulated/s", "The later report is from simulated data"),
    ] {
        let comment = studyc(&folder, &format!("diff {pair}")).exits(0).stdout;
        assert!(comment.starts_with(&format!("## S\n\n> **Warning.** {words}")), "{comment}");
    }
    assert_eq!(studyc(&folder, "diff reports/s reports/s").exits(0).stderr, "");
}

#[test]
fn deny_warnings_fails_on_a_warning_of_the_compiler_or_the_data() {
    let folder = published();
    let commands = ["run", "verify", "check", "check --format json", "test", "plan"];
    let sound = folder.read("s.study");
    for command in commands {
        studyc(&folder, &format!("{command} s.study --deny-warnings")).exits(0);
    }
    folder.write("s.study", format!("{sound}codes unused = dx[P]"));
    for command in commands {
        refused(&folder, &format!("{command} s.study --deny-warnings")).says("is never used");
    }
    folder.write("s.study", format!("{sound}cohort d {{ exclude \"Coded\": dx[Z] }}"));
    studyc(&folder, "check s.study --deny-warnings").exits(0);
    for command in ["run", "verify"] {
        refused(&folder, &format!("{command} s.study --deny-warnings")).says("warning: ");
    }
    studyc(&folder, "run s.study").exits(0).says("warning: ");
}

#[test]
fn libraries_may_stand_among_the_studies() {
    let folder = unpublished();
    folder.write("a/s.study", study("A", &format!("use \"../shared/s.study\"\n{QUESTION}")));
    folder.write("shared/s.study", "analysis t = describe { cohort: c  variables: grade }\n");
    folder.write("shared/spare.study", "codes spare = icd10[I50]\n");
    let all = "a/s.study shared/s.study shared/spare.study";
    for command in ["check --format github", "test", "plan", "run", "verify"] {
        studyc(&folder, &format!("{command} --deny-warnings {all}")).exits(0).says("library");
    }
    assert_eq!(std::fs::read_dir(folder.path("reports")).unwrap().count(), 1);

    for alone in ["shared/spare.study", "shared/spare.study shared/s.study"] {
        refused(&folder, &format!("run {alone}")).says("no `study` header");
    }
    folder
        .write("shared/spare.study", "analysis u = describe { cohort: everyone  variables: arm }");
    studyc(&folder, &format!("run {all}")).exits(1).says("no `study` header");
    folder.write("shared/spare.study", "codes spare = icd10[I50\n");
    studyc(&folder, &format!("check {all}")).exits(1).says("spare.study:1");
}

#[cfg(target_os = "linux")]
mod processes {
    use std::fs::File;
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Child, Command, Stdio};

    use rustix::process::{Pid, Signal, kill_process};

    use super::*;
    use crate::folder::program;

    fn command(folder: &Folder, line: &str) -> Command {
        let mut command = Command::new(program());
        command.args(line.split(' ')).current_dir(folder.path("")).stderr(Stdio::piped());
        command
    }

    #[test]
    fn a_full_disk_under_standard_output_fails_and_a_closed_pipe_does_not() {
        let folder = published();
        for line in [
            "sql s.study --dialect duckdb",
            "run s.study",
            "check s.study --format json",
            "plan s.study",
            "verify s.study",
            "diff reports/s reports/s",
            "explain s.study --person 1",
            "methods",
            "completions bash",
            "--help",
            "--version",
        ] {
            let full = File::create("/dev/full").unwrap();
            let ran = command(&folder, line).stdout(full).output().unwrap();
            let said = String::from_utf8_lossy(&ran.stderr);
            assert_eq!(ran.status.code(), Some(1), "{line}");
            assert_eq!(
                said.matches("cannot write to standard output").count(),
                1,
                "{line}: {said}"
            );

            let (_, closed) = std::io::pipe().unwrap();
            let ran = command(&folder, line).stdout(closed).output().unwrap();
            assert_eq!((ran.status.code(), ran.stderr), (Some(0), Vec::new()), "{line}");
        }
    }

    /// Returns once the process has opened a file whose path holds `words`.
    fn wait_for_open_file(child: &mut Child, words: &str) {
        let descriptors = format!("/proc/{}/fd", child.id());
        let is_it = |entry: std::fs::DirEntry| {
            entry.path().read_link().is_ok_and(|path| path.to_string_lossy().contains(words))
        };
        while !std::fs::read_dir(&descriptors).into_iter().flatten().flatten().any(is_it) {
            assert!(child.try_wait().expect("it can be waited for").is_none(), "it ended early");
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
    }

    /// Too many people to finish with.
    fn endless() -> Folder {
        Folder::with(&[
            ("population.toml", &POPULATION.replace("50", "20000000")),
            ("data.toml", "layout = 'simulated'\npopulation = 'population.toml'"),
            ("s.study", "study \"S\""),
        ])
    }

    #[test]
    fn a_signal_leaves_no_file_or_folder() {
        let folder = endless();
        let before = tree(&folder.path(""));
        let export = ("export s.study --cohort everyone --to rows.csv", "(deleted)");
        let simulate = ("simulate population.toml --out made/up", ".studyc-");
        for ((line, opened), signal) in [
            (export, Signal::KILL),
            (export, Signal::INT),
            (simulate, Signal::INT),
            (simulate, Signal::TERM),
        ] {
            // A test runner in the background would hand down that it ignores Ctrl-C.
            let mut child = Command::new("env")
                .arg("--default-signal")
                .arg(program())
                .args(line.split(' '))
                .current_dir(folder.path(""))
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .stdin(Stdio::null())
                .spawn()
                .unwrap();
            wait_for_open_file(&mut child, opened);
            kill_process(Pid::from_child(&child), signal).unwrap();
            assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()), "{line}");
            assert!(tree(&folder.path("")) == before, "{line} left something");
        }
    }

    #[test]
    fn a_stopped_run_leaves_no_scratch_folder_for_spark() {
        let folder = published();
        let events =
            "[[events]]\ntable = 'e'\nperson = 'id'\nsystem = 'dx'\ncode = 'code'\ndate = 'day'";
        folder.write("data.toml", format!("{events}\n[engine]\nkind = 'spark'"));
        folder.write("s.study", "study \"S\"\ncohort c { index: first(dx[P]) }");
        // It stands for a Spark that is still starting, and so would not clean up itself.
        folder.write("spark/bin/script", "#!/bin/sh\nwhile kill -0 $PPID; do sleep 0.1; done\n");
        let installed = Command::new("install")
            .args(["script", "spark-submit"])
            .current_dir(folder.path("spark/bin"))
            .status();
        assert!(installed.unwrap().success());
        let before = tree(&folder.path(""));
        let mut child = command(&folder, "run s.study")
            .envs([("SPARK_HOME", folder.path("spark")), ("TMPDIR", folder.path(""))])
            .spawn()
            .unwrap();
        wait_for_open_file(&mut child, "alive");
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
        assert!(tree(&folder.path("")) == before);
    }

    #[test]
    fn a_hang_up_is_still_ignored_under_nohup() {
        let folder = endless();
        let mut child = Command::new("nohup")
            .arg(program())
            .args(["simulate", "population.toml"])
            .current_dir(folder.path(""))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_for_open_file(&mut child, ".studyc-");
        for signal in [Signal::HUP, Signal::TERM] {
            kill_process(Pid::from_child(&child), signal).unwrap();
        }
        assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    }
}
