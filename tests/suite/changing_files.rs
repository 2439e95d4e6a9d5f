//! Data files that change while a run reads them.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use studyc::base::diagnostic::Diagnostic;
use studyc::base::progress::Progress;
use studyc::run::{Messages, Options, Study};

use crate::file_formats::{TYPED, fixture, site, zipped};
use crate::folder::Folder;

const STUDY: &str = "study \"S\" { data: \"data.toml\" }\ncohort c { index: first(dx) }";
const MAPPING: &str = "min_cell = 1
[people]\nfile = 'people.csv'\nid = 'id'
[[events]]\nfile = 'dx_*.csv'\njoin = { file = 'stays.csv', on = 'stay' }
person = 'id'\ndate = 'date'\nsystem = 'dx'\ncode = 'code'
[[events]]\nfile = 'unused.csv'\non_demand = true\nperson = 'id'\nsystem = 'other'\ncode = 'code'
[systems.dx]\nlabels = { file = 'labels.csv', code = 'code', label = 'label' }";

type Change = fn(&Path);

const CHANGES: [(Change, &str); 5] = [
    (cut, "became shorter"),
    (append, "became longer"),
    (rewrite, "was changed or replaced"),
    (replace, "was changed or replaced"),
    (|path| fs::remove_file(path).expect("it is removed"), "was removed"),
];

fn opened(path: &Path) -> File {
    File::options().write(true).open(path).expect("it opens")
}

/// After a whole line, if there is one, so that nothing in the text shows it.
fn cut(path: &Path) {
    let bytes = fs::read(path).expect("it is read");
    let half = &bytes[..bytes.len() / 2];
    let length = half.iter().rposition(|byte| *byte == b'\n').map_or(half.len(), |end| end + 1);
    opened(path).set_len(length as u64).expect("it is cut");
}

fn append(path: &Path) {
    File::options()
        .append(true)
        .open(path)
        .and_then(|mut file| file.write_all(b"\n"))
        .expect("it grows");
}

fn rewrite(path: &Path) {
    opened(path).write_all(&fs::read(path).expect("it is read")).expect("it is written");
}

/// With a file of the same length and age.
fn replace(path: &Path) {
    let copy = path.with_file_name(".copy");
    fs::copy(path, &copy).expect("it is copied");
    backdate(&copy);
    fs::rename(copy, path).expect("it is moved");
}

/// The clock of a file system is coarse, so a file made just now could be rewritten in the same tick.
fn backdate(path: &Path) {
    opened(path).set_modified(SystemTime::UNIX_EPOCH).expect("its time is set");
}

/// Changes a file from within the loader, once that has read more than so many bytes.
struct Interruption<'a> {
    path: &'a Path,
    after_bytes: u64,
    read: AtomicU64,
    change: Mutex<Option<Change>>,
}

impl Progress for Interruption<'_> {
    fn advance(&self, bytes: u64) {
        if self.read.fetch_add(bytes, Ordering::Relaxed) + bytes > self.after_bytes
            && let Some(change) = self.change.lock().expect("no thread has failed").take()
        {
            change(self.path);
        }
    }
}

/// The error, if loading fails.
fn load_while(folder: &Folder, name: &str, change: Change, after_bytes: u64) -> Option<Diagnostic> {
    let path = &folder.path(name);
    if path.exists() {
        backdate(path);
    }
    folder.write("s.study", STUDY);
    let study = Study::open(&folder.path("s.study"), &Options::default(), &mut Messages::default());
    let hook = Interruption { path, after_bytes, read: 0.into(), change: Some(change).into() };
    let error = study.expect("it compiles").load(&hook).err();
    assert!(hook.change.lock().is_ok_and(|change| change.is_none()), "{name} was never changed");
    error
}

#[track_caller]
fn assert_names(error: Option<Diagnostic>, name: &str, what: &str) {
    let error = error.unwrap_or_else(|| panic!("{name} {what}, and was loaded"));
    assert_eq!(error.message, format!("this file {what} while the data was being read"));
    assert!(format!("{error:?}").contains(name), "{error:?}");
}

/// Its dates make the loader read the diagnoses again, to tell day from month.
fn register(rows: usize) -> Folder {
    Folder::with(&[
        ("data.toml", MAPPING),
        ("people.csv", "id\n1\n2\n"),
        ("dx_1.csv", &format!("stay,code\n{}", "7,a\n8,a\n".repeat(rows / 2))),
        ("stays.csv", "stay,id,date\n7,1,01/02/2010\n8,2,25/02/2010\n"),
        ("labels.csv", "code,label\na,Asthma\n"),
        ("unused.csv", "id,code\n1,a\n"),
    ])
}

#[test]
fn any_change_to_any_file_of_the_data_is_an_error_that_names_it() {
    for (change, what) in CHANGES {
        for name in ["people.csv", "dx_1.csv", "stays.csv", "labels.csv"] {
            assert_names(load_while(&register(4), name, change, 0), name, what);
        }
    }
    let add: Change = |path| fs::write(path, "stay,code\n").expect("it is written");
    assert_names(load_while(&register(4), "dx_2.csv", add, 0), "dx_2.csv", "appeared");
    assert!(load_while(&register(4), "unused.csv", cut, 0).is_none());
}

#[test]
fn a_file_that_changes_half_way_through_is_an_error() {
    for (change, what) in CHANGES {
        let folder = register(0);
        folder.write(
            "dx_1.csv",
            format!("stay,code,note\n{}", format!("8,b,{:100}\n", "").repeat(40_000)),
        );
        assert_names(load_while(&folder, "dx_1.csv", change, 500_000), "dx_1.csv", what);
    }
}

#[test]
fn it_is_so_for_every_format_and_in_place_of_the_damage_that_it_does() {
    let text = fixture("visits.csv");
    let packed = [
        ("visits.zip", zipped(&[("visits.csv", &text)])),
        ("visits.csv.zst", zstd::encode_all(&*text, 1).unwrap()),
    ];
    for (name, bytes) in TYPED.map(|name| (name, fixture(name))).into_iter().chain(packed) {
        for (change, what) in CHANGES {
            assert_names(load_while(&site(name, &bytes, name, ""), name, change, 0), name, what);
        }
    }
}

#[cfg(target_os = "linux")]
mod commands {
    use std::process::{Command, Output, Stdio};

    use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

    use super::*;
    use crate::folder::program;

    /// Whether the process has read a part of the file, and so is past its first look at it.
    fn is_reading(process: u32, path: &Path) -> bool {
        let descriptors =
            fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
        descriptors.filter(|entry| entry.path().read_link().is_ok_and(|target| target == path)).any(
            |entry| {
                let state = Path::new(&format!("/proc/{process}/fdinfo")).join(entry.file_name());
                fs::read_to_string(state).is_ok_and(|state| !state.starts_with("pos:\t0\n"))
            },
        )
    }

    /// Cuts the file while the command stands still with it open. `None` if it was not caught so.
    fn run_and_cut(folder: &Folder, arguments: &[&str], path: &Path) -> Option<Output> {
        let mut command = Command::new(program());
        command
            .args(arguments)
            .current_dir(folder.path(""))
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let mut child = command.spawn().expect("studyc starts");
        while !is_reading(child.id(), path) {
            if child.try_wait().expect("it is a child").is_some() {
                return None;
            }
        }
        let process = Pid::from_child(&child);
        kill_process(process, Signal::STOP).expect("it stops");
        let halted = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        waitid(WaitId::Pid(process), halted).expect("it is a child");
        let is_caught = is_reading(child.id(), path);
        if is_caught {
            cut(path);
        }
        kill_process(process, Signal::CONT).expect("it goes on");
        let output = child.wait_with_output().expect("it ends");
        is_caught.then_some(output)
    }

    #[test]
    fn each_command_ends_with_status_1_and_leaves_the_earlier_report() {
        let folder = register(4);
        folder.write("s.study", STUDY);
        let path = &folder.path("dx_1.csv").canonicalize().unwrap();
        let whole = format!("stay,code,note\n{}", format!("8,b,{:100}\n", "").repeat(100_000));
        folder.write("dx_1.csv", &whole);
        folder.studyc(&["run", "s.study"]).exits(0);
        let report = || {
            ["results.json", "report.html"].map(|name| folder.read(&format!("reports/s/{name}")))
        };
        let earlier = report();
        let commands: [&[&str]; 5] = [
            &["run", "s.study"],
            &["verify", "s.study"],
            &["explain", "s.study", "--person", "1"],
            &["export", "s.study", "--cohort", "c", "--to", "rows.csv"],
            &["init", ".", "--out", "draft"],
        ];
        for arguments in commands {
            let attempt = |_| {
                folder.write("dx_1.csv", &whole);
                _ = fs::remove_file(folder.path("rows.csv"));
                _ = fs::remove_dir_all(folder.path("draft"));
                run_and_cut(&folder, arguments, path)
            };
            let output = (0..200).find_map(attempt).expect("the command reads the file");
            let said = String::from_utf8_lossy(&output.stderr);
            assert_eq!(output.status.code(), Some(1), "{arguments:?}: {said}");
            assert!(
                said.contains("this file became shorter") && said.contains("dx_1.csv"),
                "{said}"
            );
            assert_eq!(report(), earlier);
            assert!(!folder.path("rows.csv").exists() && !folder.path("draft/data.toml").exists());
        }
    }
}
