//! Study files and code-list files on disk.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use encoding_rs_io::DecodeReaderBytesBuilder;
use sha2::{Digest, Sha256};

use crate::base::diagnostic::Diagnostic;
use crate::base::source::{SourceId, Sources};
use crate::base::text::hexadecimal;
use crate::compile::Workspace;
use crate::data::{Location, read_cells, read_code_list};
use crate::plan::FileColumns;
use crate::report::RESULTS_FILE;
use crate::results::Stored;
use crate::syntax::tree::Word;

const LARGEST_TEXT: u64 = 4 << 20;
/// For a list of phrases, or the results that hold a model.
const LARGEST_INPUT: u64 = 256 << 20;

/// Reads a study or a TOML file. Line ends become `\n`, so that a checkout on Windows has the
/// same hashes.
pub fn read_source(path: &Path, sources: &mut Sources) -> Result<SourceId, Diagnostic> {
    let text = read_text(path, LARGEST_TEXT)?;
    Ok(sources.add(path.display().to_string(), text.replace("\r\n", "\n").replace('\r', "\n")))
}

/// Takes a `results.json`, or the folder of one.
pub fn open_results(path: &Path) -> Result<Stored, Diagnostic> {
    let path = if path.is_dir() { &path.join(RESULTS_FILE) } else { path };
    Stored::parse(&read_json(path)?).map_err(|reason| {
        Diagnostic::error(format!("cannot open `{}`: {reason}", path.display()))
            .help("name a results.json as `studyc run` wrote it")
    })
}

pub fn read_json(path: &Path) -> Result<String, Diagnostic> {
    read_text(path, LARGEST_INPUT)
}

fn read_text(path: &Path, largest: u64) -> Result<String, Diagnostic> {
    let name = path.display().to_string();
    let mut text = String::new();
    let read = std::fs::File::open(path).and_then(|file| {
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        decoded.take(largest + 1).read_to_string(&mut text)
    });
    match read {
        Ok(length) if length as u64 <= largest => Ok(text),
        Ok(_) => Err(Diagnostic::error(format!(
            "`{name}` is larger than the limit of {} MiB",
            largest >> 20
        ))
        .help("keep long code lists in files of their own: `icd10[file \"list.csv\"]`")),
        Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
            Err(Diagnostic::error(format!("`{name}` is not UTF-8 text"))
                .help("save it again with the encoding UTF-8"))
        }
        Err(error) => Err(Diagnostic::error(format!("cannot read `{name}`: {error}"))),
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

/// The study files that have been opened.
pub struct StudyFiles {
    opened: Vec<OpenedFile>,
    unsaved: BTreeMap<PathBuf, String>,
    named: Mutex<NamedFiles>,
}

/// The paths and globs that a study has read from, each with the folder that it is relative to.
#[derive(Default, Clone)]
pub struct NamedFiles(Vec<(PathBuf, Word)>);

impl NamedFiles {
    pub fn holds(&self, path: &Path) -> bool {
        self.0.iter().any(|(folder, written)| {
            Location::Folder(folder.clone()).holds(&written.text, written.span, path)
        })
    }
}

struct OpenedFile {
    id: SourceId,
    path: PathBuf,
    /// The same for every path to the file.
    identity: PathBuf,
}

impl StudyFiles {
    pub fn with(unsaved: BTreeMap<PathBuf, String>) -> StudyFiles {
        StudyFiles { opened: Vec::new(), unsaved, named: Mutex::default() }
    }

    pub fn open(&mut self, path: &Path, sources: &mut Sources) -> Result<SourceId, Diagnostic> {
        let identity = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let is_it = |opened: &&OpenedFile| opened.identity.as_os_str() == identity.as_os_str();
        if let Some(opened) = self.opened.iter().find(is_it) {
            return Ok(opened.id);
        }
        let unsaved = self.unsaved.iter().find(|(edited, _)| {
            *edited == path || edited.canonicalize().is_ok_and(|edited| edited == identity)
        });
        let id = match unsaved {
            Some((edited, text)) => sources.add(edited.display().to_string(), text.as_str()),
            None => read_source(path, sources)?,
        };
        self.opened.push(OpenedFile { id, path: path.to_owned(), identity });
        Ok(id)
    }

    fn folder(&self, written: &Word) -> &Path {
        let holder = self.opened.iter().find(|opened| opened.id == written.span.source);
        holder.map_or(Path::new(""), |opened| folder_of(&opened.path))
    }

    pub fn resolve(&self, written: &Word) -> PathBuf {
        self.folder(written).join(&written.text)
    }

    fn remember(&self, written: &Word) {
        let mut named = self.named.lock().unwrap_or_else(PoisonError::into_inner);
        named.0.push((self.folder(written).to_owned(), written.clone()));
    }

    pub fn named(&self) -> NamedFiles {
        self.named.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The main file's comes first.
    pub fn identities(&self) -> impl Iterator<Item = &Path> {
        self.opened.iter().map(|opened| opened.identity.as_path())
    }

    /// Names without folders, which differ between machines. A repeated name gets a number.
    pub fn names(&self) -> impl Iterator<Item = (String, SourceId)> {
        let mut counts: BTreeMap<_, usize> = BTreeMap::new();
        self.opened.iter().map(move |opened| {
            let name = opened.path.file_name().unwrap_or_default();
            let count = counts.entry(name).or_default();
            *count += 1;
            match *count {
                1 => (name.to_string_lossy().into_owned(), opened.id),
                count => (format!("{} ({count})", name.display()), opened.id),
            }
        })
    }
}

impl Workspace for StudyFiles {
    fn open_study(&mut self, path: &Word, sources: &mut Sources) -> Result<SourceId, Diagnostic> {
        self.remember(path);
        let resolved = self.resolve(path);
        self.open(&resolved, sources).map_err(|error| match resolved.exists() {
            true => error.at(path.span),
            false => error.at(path.span).note("a path is relative to the file that it stands in"),
        })
    }

    fn read_text(&self, path: &Word) -> Result<String, Diagnostic> {
        self.remember(path);
        read_text(&self.resolve(path), LARGEST_INPUT)
    }

    fn read_columns(&self, path: &Word, columns: &[String]) -> Result<FileColumns, Diagnostic> {
        self.remember(path);
        let rows = read_cells(self.folder(path), &path.text, columns, path.span)?;
        let mut bytes = std::fs::read(self.resolve(path)).map_err(|error| {
            Diagnostic::error(format!("cannot read `{}` as one file: {error}", path.text))
                .at(path.span)
        })?;
        // As a study's, so that a checkout on Windows has the same hash.
        if let Ok(text) = str::from_utf8(&bytes) {
            bytes = text.replace("\r\n", "\n").into_bytes();
        }
        Ok(FileColumns { rows, sha256: hexadecimal(&Sha256::digest(bytes)) })
    }

    fn read_codes(&self, path: &Word, column: &str) -> Result<Vec<String>, Diagnostic> {
        self.remember(path);
        read_code_list(self.folder(path), &path.text, column, path.span)
    }
}
