//! The files of `studyc simulate`.

use std::path::Path;
use std::{fs, io};

use super::places::{keep_out_of_reports, resolved};
use crate::base::diagnostic::Diagnostic;
use crate::base::scratch::{Scratch, uninterrupted};
use crate::simulate::{MARK, Population};

const MAPPING: &str = "data.toml";

/// Streams a population's files to disk. It overwrites only what an earlier simulation wrote.
pub fn write_simulated(folder: &Path, population: Population) -> Result<(), Diagnostic> {
    keep_out_of_reports(folder, "--out")?;
    let mapping = population.mapping();
    let files = population.files();
    let is_ours =
        fs::read_to_string(folder.join(MAPPING)).is_ok_and(|earlier| earlier.starts_with(MARK));
    let mut paths = files.keys().map(String::as_str).chain([MAPPING]).map(|name| folder.join(name));
    if let Some(path) = paths.find(|path| !is_ours && path.exists()) {
        let error = Diagnostic::error(format!(
            "`{}` exists, and the simulator did not write it",
            path.display()
        ));
        return Err(error.help("choose another folder with `--out`"));
    }
    let write = || {
        // The folder is made last, so that an interrupted simulation leaves none.
        let target = resolved(folder);
        let nearest = target.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&target);
        let staging = Scratch::new(nearest, ".studyc-")?;
        fs::write(staging.path().join(MAPPING), mapping)?;
        for (name, generate) in &files {
            io::copy(&mut generate(), &mut fs::File::create(staging.path().join(name))?)?;
        }
        let mut names = [MAPPING].into_iter().chain(files.keys().map(String::as_str));
        uninterrupted(|| {
            fs::create_dir_all(folder)?;
            names.try_for_each(|name| fs::rename(staging.path().join(name), folder.join(name)))
        })
    };
    write().map_err(|error| {
        Diagnostic::error(format!("cannot write to `{}`: {error}", folder.display()))
    })
}
