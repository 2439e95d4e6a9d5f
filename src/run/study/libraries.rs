//! Tells libraries from studies, among files that a pattern such as `studies/*/*.study` named.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::files::StudyFiles;
use crate::base::source::Sources;
use crate::compile::Program;

use crate::syntax::tree::{Body, Declaration, DeclarationKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// Also any file that is at fault, so that its errors are shown.
    Study,
    /// It has no header, and one of the studies uses it.
    UsedLibrary,
    UnusedLibrary,
}

/// Only beside a study is a file without a header taken for a library.
pub fn classify(paths: &[PathBuf]) -> Vec<(&Path, FileKind)> {
    let mut kinds = Vec::from_iter(paths.iter().map(|path| (path.as_path(), FileKind::Study)));
    if paths.len() == 1 {
        return kinds;
    }
    // A pipe can be read only once.
    let programs = Vec::from_iter(paths.iter().map(|path| path.is_file().then(|| read(path))?));
    let studies = programs.iter().flatten().filter(|(program, _)| !program.header.is_absent);
    let used = BTreeSet::from_iter(studies.flat_map(|(_, files)| files.identities()));
    for ((_, kind), found) in kinds.iter_mut().zip(&programs) {
        let Some((program, files)) = found else { continue };
        if used.is_empty() || !program.header.is_absent {
            continue;
        }
        if files.identities().next().is_some_and(|identity| used.contains(identity)) {
            *kind = FileKind::UsedLibrary;
        } else if program.is_whole() && !program.declarations().iter().any(asks_for_results) {
            *kind = FileKind::UnusedLibrary;
        }
    }
    kinds
}

fn read(path: &Path) -> Option<(Program, StudyFiles)> {
    let mut sources = Sources::default();
    let mut files = StudyFiles::with(BTreeMap::new());
    let main = files.open(path, &mut sources).ok()?;
    let (program, _) = Program::gather(main, true, &mut sources, &mut files);
    Some((program, files))
}

/// A file that does, and that no study uses, is a study that lacks its header.
fn asks_for_results(declaration: &Declaration) -> bool {
    matches!(
        declaration.kind,
        DeclarationKind::Expect { .. }
            | DeclarationKind::Text { .. }
            | DeclarationKind::Named { body: Body::Analysis { .. } | Body::Table(_), .. }
    )
}
