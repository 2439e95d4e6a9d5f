//! Where reports lie, and whether a path leads into one.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::base::diagnostic::Diagnostic;
use crate::base::text::composed;
use crate::report::RESULTS_FILE;

/// Where the reports' folders go, unless `--out` says otherwise.
pub const USUAL_OUT: &str = "reports";

pub fn report_folder(out: &Path, study: &Path) -> PathBuf {
    out.join(stem(study))
}

pub fn stem(study: &Path) -> &OsStr {
    let stem = study.file_stem().filter(|stem| !matches!(stem.to_str(), Some("." | "..")));
    stem.unwrap_or("study".as_ref())
}

/// The same for all names that macOS or Windows takes for one.
pub fn caseless(name: &OsStr) -> String {
    composed(name.to_string_lossy()).to_lowercase()
}

/// A `results.json` alone may be a copy that is kept for `diff`. A damaged one still counts.
pub(super) fn holds_report(folder: &Path) -> bool {
    ["report.html", "report.md", "tables"].iter().any(|name| folder.join(name).exists())
        && fs::read(folder.join(RESULTS_FILE))
            .is_ok_and(|bytes| memchr::memmem::find(&bytes, b"\"data_digest\"").is_some())
}

/// Refuses a path that is a report's folder or lies in one.
pub fn keep_out_of_reports(path: &Path, option: &str) -> Result<(), Diagnostic> {
    match enclosing(path).into_iter().find(|folder| holds_report(folder)) {
        Some(report) => Err(inside_report(path, &report, option)),
        None => Ok(()),
    }
}

/// Also refuses all of the usual folder for reports, which gets committed whole.
pub fn keep_export_out_of_reports(path: &Path) -> Result<(), Diagnostic> {
    let usual = resolved(Path::new(USUAL_OUT));
    let usual_name = caseless(usual.as_os_str());
    let is_inside = enclosing(path).iter().any(|folder| caseless(folder.as_os_str()) == usual_name);
    let refusal = match is_inside {
        true => Err(inside_report(path, &usual, "--to")),
        false => keep_out_of_reports(path, "--to"),
    };
    refusal.map_err(|error| error.note("an export holds people’s records, and nothing is masked"))
}

fn inside_report(path: &Path, report: &Path, option: &str) -> Diagnostic {
    Diagnostic::error(format!("`{}` leads into a report’s folder", path.display()))
        .note(format!("all that is in `{}` gets published", shown(report)))
        .help(format!("give `{option}` a path outside that folder"))
}

/// The path and the folders around it, both where it ends up and as it is written: a report's
/// `tables` may be a link to some other place.
fn enclosing(path: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::from_iter(resolved(path).ancestors().map(Path::to_owned));
    for written in path.ancestors() {
        folders.push(resolved(written));
        if written.ends_with("..") {
            break;
        }
    }
    folders
}

/// The absolute path, without links or `..`, though its end may not exist yet.
pub fn resolved(path: &Path) -> PathBuf {
    let mut resolved = Path::new(".").canonicalize().unwrap_or_default();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(part),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    resolved
}

/// The way from one resolved path to another.
pub fn relative(target: &Path, base: &Path) -> PathBuf {
    let shared = target.iter().zip(base).take_while(|(one, other)| one == other).count();
    let up = base.iter().skip(shared).map(|_| OsStr::new(".."));
    up.chain(target.iter().skip(shared)).collect()
}

/// A resolved path as seen from the working directory.
pub(super) fn shown(path: &Path) -> String {
    let way = relative(path, &resolved(Path::new("")));
    if way.as_os_str().is_empty() { ".".to_owned() } else { way.display().to_string() }
}

/// All but folders, the shallowest first. It follows no link to a folder.
pub(super) fn files_under(
    root: &Path,
    is_entered: fn(&Path) -> bool,
) -> impl Iterator<Item = PathBuf> + use<> {
    let mut waiting = VecDeque::from([root.to_owned()]);
    let by_folder = std::iter::from_fn(move || {
        let mut entries =
            Vec::from_iter(fs::read_dir(waiting.pop_front()?).into_iter().flatten().flatten());
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        let (folders, files): (Vec<_>, Vec<_>) = entries
            .into_iter()
            .partition(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        waiting.extend(folders.iter().map(fs::DirEntry::path).filter(|path| is_entered(path)));
        Some(files.into_iter().map(|entry| entry.path()))
    });
    by_folder.flatten()
}
