//! The files in a zip archive.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, PipeWriter, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use zip::result::ZipResult;
use zip::{CompressionMethod, ZipArchive};

use crate::base::diagnostic::Checked;
use crate::data::table::file::{Bytes, FileOrigin, InputFile, Unpack};
use crate::data::table::version::Version;

const PACKED_AT_ONCE: usize = 64 << 10;

/// A mapping may name thousands of an archive's files in a row, and its list is read once for all.
static LAST_OPENED: Mutex<Option<Arc<Archive>>> = Mutex::new(None);

pub(super) struct Archive {
    path: PathBuf,
    version: Version,
    zip: ZipArchive<Reopened>,
    /// Without the hidden ones that archivers add.
    members: Vec<ZipMember>,
    /// Positions in `members`, by the name in lower case.
    by_name: BTreeMap<String, Vec<usize>>,
}

struct ZipMember {
    name: String,
    position: usize,
    size: u64,
}

/// A file that is opened when it is first used, so that each clone has its own position.
struct Reopened {
    path: PathBuf,
    file: Option<BufReader<File>>,
}

impl Reopened {
    fn file(&mut self) -> io::Result<&mut BufReader<File>> {
        let file = match self.file.take() {
            Some(file) => file,
            None => BufReader::new(File::open(&self.path)?),
        };
        Ok(self.file.insert(file))
    }
}

impl Clone for Reopened {
    fn clone(&self) -> Self {
        Reopened { path: self.path.clone(), file: None }
    }
}

impl Read for Reopened {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file()?.read(buffer)
    }
}

impl Seek for Reopened {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file()?.seek(to)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.file()?.stream_position()
    }
}

impl Archive {
    pub fn open(path: &Path) -> Checked<Arc<Archive>> {
        let file = InputFile::on_disk(path.to_owned());
        let version = Version::of_file(path).map_err(|error| file.unreadable(error))?;
        let mut last = LAST_OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        let archive = match last.take().filter(|last| last.path == path && last.version == version)
        {
            Some(archive) => archive,
            None => Arc::new(file.guarded(|| {
                Archive::list(path, version).map_err(|error| file.unreadable(error))
            })?),
        };
        Ok(last.insert(archive).clone())
    }

    fn list(path: &Path, version: Version) -> ZipResult<Archive> {
        let mut zip = ZipArchive::new(Reopened { path: path.to_owned(), file: None })?;
        let mut members = Vec::new();
        let mut by_name = BTreeMap::<String, Vec<usize>>::new();
        for position in 0..zip.len() {
            let member = zip.by_index_raw(position)?;
            let name = String::from_utf8_lossy(member.name_raw()).replace('\\', "/");
            let is_hidden = name
                .split('/')
                .any(|part| part.starts_with('.') && part != "." || part == "__MACOSX");
            if member.is_file() && !is_hidden {
                by_name.entry(name.to_lowercase()).or_default().push(members.len());
                members.push(ZipMember { name, position, size: member.size() });
            }
        }
        // The clone holds no file open.
        Ok(Archive { path: path.to_owned(), version, zip: zip.clone(), members, by_name })
    }

    pub fn names(&self) -> Vec<String> {
        self.members.iter().map(|member| member.name.clone()).collect()
    }

    /// The files with this name in any case, or else those that fit it as a glob.
    pub fn matching(self: &Arc<Self>, pattern: &str) -> Vec<InputFile> {
        let pattern = pattern.to_lowercase();
        if let Some(named) = self.by_name.get(&pattern) {
            return named.iter().map(|at| self.file(&self.members[*at])).collect();
        }
        let Ok(pattern) = glob::Pattern::new(&pattern) else { return Vec::new() };
        let found =
            self.members.iter().filter(|member| pattern.matches(&member.name.to_lowercase()));
        found.map(|member| self.file(member)).collect()
    }

    fn file(self: &Arc<Self>, member: &ZipMember) -> InputFile {
        let ZipMember { name, position, size } = member;
        InputFile {
            name: format!("{}/{name}", self.path.display()),
            origin: FileOrigin::Member { archive: self.clone(), position: *position, size: *size },
            ..InputFile::on_disk(self.path.clone())
        }
    }
}

impl Unpack for Archive {
    fn unpack(&self, position: usize, into: &mut PipeWriter) -> io::Result<u64> {
        io::copy(&mut self.zip.clone().by_index(position)?, into)
    }

    fn inflating(&self, position: usize) -> io::Result<Option<Bytes<'static>>> {
        let mut zip = self.zip.clone();
        let member = zip.by_index_raw(position)?;
        let is_usual = member.compression() == CompressionMethod::Deflated && !member.encrypted();
        let Some(start) = member.data_start().filter(|_| is_usual) else { return Ok(None) };
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(start))?;
        let packed = BufReader::with_capacity(PACKED_AT_ONCE, file.take(member.compressed_size()));
        let bytes = CrcReader::new(DeflateDecoder::new(packed));
        Ok(Some(Box::new(CheckedMember { bytes, checksum: member.crc32() })))
    }
}

/// It fails at its end unless its bytes have the archive's checksum.
struct CheckedMember<R> {
    bytes: CrcReader<R>,
    checksum: u32,
}

impl<R: Read> Read for CheckedMember<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.bytes.read(buffer)? {
            0 if !buffer.is_empty() && self.bytes.crc().sum() != self.checksum => {
                Err(io::Error::other("the archive is damaged"))
            }
            count => Ok(count),
        }
    }
}
