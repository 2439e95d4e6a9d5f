//! Where each site's results lie, and what the site is called.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::Diagnostic;
use crate::methods::SiteResults;
use crate::report::RESULTS_FILE;
use crate::run::output::resolved;
use crate::run::study::open_results;

pub struct SitePath {
    pub name: String,
    /// Its `results.json`.
    pub file: PathBuf,
}

/// Takes each as `PATH` or `NAME=PATH`.
pub fn site_paths(arguments: &[PathBuf]) -> Result<Vec<SitePath>, Diagnostic> {
    let (given, paths): (Vec<_>, Vec<_>) = arguments.iter().map(|path| name_and_path(path)).unzip();
    let files: Vec<_> = paths.into_iter().map(results_file).collect::<Result<_, _>>()?;
    let places = Vec::from_iter(files.iter().map(|file| resolved(file)));
    if let Some(at) = (0..places.len()).find(|at| places[..*at].contains(&places[*at])) {
        let message =
            format!("`{}` is given twice, so the same site would count twice", files[at].display());
        return Err(Diagnostic::error(message).help("name each site once"));
    }
    let names = given.into_iter().zip(distinct_names(&places));
    let names = Vec::from_iter(names.map(|(given, found)| given.map_or(found, str::to_owned)));
    if let Some(at) = (0..names.len()).find(|at| names[..*at].contains(&names[*at])) {
        return Err(Diagnostic::error(format!("two sites have the name `{}`", names[at]))
            .help("give each a name of its own, as in `north=DIR`"));
    }
    Ok(names.into_iter().zip(files).map(|(name, file)| SitePath { name, file }).collect())
}

fn name_and_path(argument: &Path) -> (Option<&str>, &Path) {
    match argument.to_str().and_then(|text| text.split_once('=')) {
        Some((name, path)) if !name.is_empty() && !argument.exists() => {
            (Some(name), Path::new(path))
        }
        _ => (None, argument),
    }
}

/// Takes the file, a report's folder, or the `--out` of a run of one study.
fn results_file(path: &Path) -> Result<PathBuf, Diagnostic> {
    if !path.is_dir() {
        return Ok(path.to_owned());
    } else if path.join(RESULTS_FILE).exists() {
        return Ok(path.join(RESULTS_FILE));
    }
    let entries = std::fs::read_dir(path).into_iter().flatten().flatten();
    let files = entries.map(|entry| entry.path().join(RESULTS_FILE)).filter(|file| file.exists());
    let fault = match Vec::from_iter(files).as_slice() {
        [only] => return Ok(only.clone()),
        [] => format!("has no {RESULTS_FILE}"),
        _ => "holds several reports".to_owned(),
    };
    Err(Diagnostic::error(format!("`{}` {fault}", path.display()))
        .help("name the folder of one study’s report at one site"))
}

/// The fewest parts that tell the paths apart, before the ending that all share. So
/// `north/reports/gout/results.json` is `north`.
fn distinct_names(files: &[PathBuf]) -> Vec<String> {
    let mut parts = Vec::from_iter(files.iter().map(|file| {
        let is_usual = file.ends_with(RESULTS_FILE);
        let place = if is_usual {
            file.parent().unwrap_or(file).to_owned()
        } else {
            file.with_extension("")
        };
        Vec::from_iter(place.iter().map(|part| part.to_string_lossy().into_owned()))
    }));
    while parts.iter().all(|path| path.len() > 1 && path.last() == parts[0].last()) {
        parts.iter_mut().for_each(|path| drop(path.pop()));
    }
    let endings = |length: usize| {
        Vec::from_iter(parts.iter().map(|path| path[path.len().saturating_sub(length)..].join("/")))
    };
    let mut candidates = (1..=3).map(endings);
    candidates.find(|names| BTreeSet::from_iter(names).len() == names.len()).unwrap_or(endings(1))
}

impl SitePath {
    pub(super) fn read(&self) -> Result<SiteResults, Diagnostic> {
        let stored = open_results(&self.file)?;
        if !stored.sites.is_empty() {
            let message = format!("`{}` is itself pooled", self.file.display());
            return Err(Diagnostic::error(message).help("name the sites that it was pooled from"));
        }
        Ok(SiteResults { name: self.name.clone(), stored })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_is_named_by_what_tells_its_path_from_the_others() {
        let names = |paths: [&str; 2]| distinct_names(&paths.map(PathBuf::from));
        let nested = ["/a/north/reports/s/results.json", "/b/south/reports/s/results.json"];
        assert_eq!(names(nested), ["north", "south"]);
        assert_eq!(names(["/in/north.json", "/in/south/results.json"]), ["north", "south"]);
    }
}
