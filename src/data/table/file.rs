//! One file of a table, which may be compressed or lie in a zip archive.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use flate2::read::MultiGzDecoder;

use super::kind::FileType;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::progress::{Progress, Unwatched};

pub(super) type Bytes<'a> = Box<dyn Read + Send + 'a>;

/// Makes the text of a file each time it is opened.
pub type Generator = Arc<dyn Fn() -> Box<dyn Read + Send> + Send + Sync>;

/// An archive.
pub(super) trait Unpack: Send + Sync {
    /// Writes the member at this position.
    fn unpack(&self, position: usize, into: &mut PipeWriter) -> io::Result<u64>;

    /// Its bytes without a thread between, if it is packed in the usual way.
    fn inflating(&self, position: usize) -> io::Result<Option<Bytes<'static>>>;
}

pub(super) struct InputFile {
    /// The path that messages show. It goes on into an archive.
    pub name: String,
    pub path: PathBuf,
    pub origin: FileOrigin,
}

pub(super) enum FileOrigin {
    Disk,
    Member { archive: Arc<dyn Unpack>, position: usize, size: u64 },
    Generated(Option<Generator>),
}

/// The year and quarter in the last part of a path, as `18Q1`.
pub(in crate::data) fn quarter_in(path: &str) -> Option<String> {
    let name = path.rsplit(['/', '\\']).next()?.to_ascii_uppercase();
    let mut parts = name.as_bytes().windows(4);
    let quarter =
        parts.find(|part| matches!(part, [b'0'..=b'9', b'0'..=b'9', b'Q', b'1'..=b'4']))?;
    Some(String::from_utf8_lossy(quarter).into_owned())
}

struct ProgressReader<'a>(Bytes<'a>, &'a dyn Progress);

impl Read for ProgressReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|count| self.1.advance(*count as u64))
    }
}

/// A member borrows its archive, so one thread holds both and sends the bytes on.
struct Unpacking(PipeReader, Option<JoinHandle<io::Result<u64>>>);

impl Unpacking {
    fn start(archive: Arc<dyn Unpack>, position: usize) -> io::Result<Self> {
        let (reader, mut writer) = io::pipe()?;
        let thread =
            std::thread::Builder::new().spawn(move || archive.unpack(position, &mut writer))?;
        Ok(Unpacking(reader, Some(thread)))
    }
}

impl Read for Unpacking {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        if let Some(thread) = self.1.take_if(|_| count == 0 && !buffer.is_empty()) {
            thread.join().map_err(|_| io::Error::other("the archive is damaged"))??;
        }
        Ok(count)
    }
}

fn first_bytes(bytes: Bytes) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    bytes.take(64).read_to_end(&mut start).ok().map(|_| start)
}

impl InputFile {
    pub fn on_disk(path: PathBuf) -> Self {
        InputFile { name: path.display().to_string(), path, origin: FileOrigin::Disk }
    }

    pub fn kind(&self) -> FileType {
        FileType::of_name(&self.name).1.unwrap_or(FileType::Text)
    }

    /// Whether the bytes at `path` are the data itself.
    pub fn is_bare(&self) -> bool {
        matches!(self.origin, FileOrigin::Disk) && FileType::of_name(&self.name).0.is_none()
    }

    pub fn size(&self) -> Option<u64> {
        match self.origin {
            FileOrigin::Disk => Some(self.path.metadata().ok()?.len()),
            FileOrigin::Member { size, .. } => Some(size),
            FileOrigin::Generated(_) => None,
        }
    }

    fn stored(&self) -> io::Result<Bytes<'static>> {
        Ok(match &self.origin {
            FileOrigin::Generated(Some(generate)) => generate(),
            FileOrigin::Member { archive, position, .. } => match archive.inflating(*position)? {
                Some(bytes) => bytes,
                None => Box::new(Unpacking::start(archive.clone(), *position)?),
            },
            _ => Box::new(File::open(&self.path)?),
        })
    }

    /// The bytes under any compression.
    pub fn open<'a>(&self, progress: &'a dyn Progress) -> Checked<Bytes<'a>> {
        let stored =
            ProgressReader(self.stored().map_err(|error| self.unreadable(error))?, progress);
        Ok(match FileType::of_name(&self.name).0 {
            Some(FileType::Gzip) => Box::new(MultiGzDecoder::new(stored)),
            Some(_) => {
                Box::new(zstd::Decoder::new(stored).map_err(|error| self.unreadable(error))?)
            }
            None => Box::new(stored),
        })
    }

    /// Readers of binary formats panic on some damaged files, which for us are bad input.
    pub fn guarded<T, E: From<Diagnostic>>(
        &self,
        read: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(self.damaged().into()))
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).in_file(&self.name, None)
    }

    /// For a reader whose own message could quote the data.
    pub fn damaged(&self) -> Diagnostic {
        self.unreadable(format!("it is cut short, damaged, or not {}", self.kind().title()))
    }

    pub fn unreadable(&self, reason: impl std::fmt::Display) -> Diagnostic {
        self.misnamed().unwrap_or_else(|| {
            self.error(format!("cannot read this file: {reason}"))
                .help("check that it is whole, readable, and of the kind that its name says")
        })
    }

    /// The error for a file that is empty, or plainly not what its name says.
    pub fn misnamed(&self) -> Option<Diagnostic> {
        let outer = first_bytes(self.stored().ok()?)?;
        let (named, start) = match FileType::of_name(&self.name).0 {
            Some(wrapper) if FileType::of_content(&outer) != Some(wrapper) => (wrapper, outer),
            Some(_) => (self.kind(), first_bytes(self.open(&Unwatched).ok()?)?),
            None => (self.kind(), outer),
        };
        if start.is_empty() {
            return Some(self.error("this file is empty").help("check that the export finished"));
        }
        let found = FileType::of_content(&start).filter(|found| *found != named)?;
        let endings = match found {
            FileType::Zip if named == FileType::Excel => return None,
            FileType::Zip => "`.zip` or `.xlsx`".to_owned(),
            _ => format!("`.{}`", found.ending()),
        };
        let message = format!("this file is {}, though its name says otherwise", found.title());
        Some(self.error(message).help(format!("make its name end in {endings}")))
    }
}
