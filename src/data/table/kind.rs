//! The formats of files: what a name says, and what the first bytes show when that is wrong.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FileType {
    Text,
    Parquet,
    Sas,
    Transport,
    Stata,
    Excel,
    OldExcel,
    Gzip,
    Zstd,
    Zip,
    Unread,
}

use FileType::*;

const ENDINGS: [(FileType, &[&str]); 11] = [
    (Text, &["csv", "tsv", "txt", "tab", "psv", "dat"]),
    (Parquet, &["parquet", "pq"]),
    (Sas, &["sas7bdat"]),
    (Transport, &["xpt"]),
    (Stata, &["dta"]),
    (Excel, &["xlsx", "xlsm"]),
    (OldExcel, &["xls"]),
    (Gzip, &["gz"]),
    (Zstd, &["zst", "zstd"]),
    (Zip, &["zip"]),
    (Unread, &["ods", "xlsb", "sav", "rds", "rdata", "bz2", "xz", "7z", "tar", "tgz"]),
];

/// What Spark, pandas and others put in the name of a Parquet file that is compressed inside.
const CODECS: &str =
    "snappy gz gzip zst zstd lz4 lz4raw lz4_raw lz4hadoop lzo br brotli uncompressed";

/// An Excel file is a zip archive, so it has no entry of its own.
const SIGNATURES: [(FileType, &[u8]); 8] = [
    (Parquet, b"PAR1"),
    (Sas, b"\0\0\0\0\0\0\0\0\0\0\0\0\xC2\xEA\x81\x60"),
    (Transport, b"HEADER RECORD*******LIB"),
    (Stata, b"<stata_dta>"),
    (OldExcel, b"\xD0\xCF\x11\xE0"),
    (Gzip, b"\x1F\x8B"),
    (Zstd, b"\x28\xB5\x2F\xFD"),
    (Zip, b"PK\x03\x04"),
];

impl FileType {
    /// By the last ending alone.
    pub fn of_ending(name: &str) -> Option<FileType> {
        let ending = name.rsplit_once('.')?.1.to_lowercase();
        ENDINGS.iter().find(|(_, endings)| endings.contains(&&*ending)).map(|(kind, _)| *kind)
    }

    /// The compression, if any, and the format under it.
    pub fn of_name(name: &str) -> (Option<FileType>, Option<FileType>) {
        match (FileType::of_ending(name), name.rsplit_once('.')) {
            (wrapper @ Some(Gzip | Zstd), Some((inner, _))) => {
                (wrapper, FileType::of_ending(inner).or(Some(Text)))
            }
            (None, _) if FileType::of_ending(without_codec(name)) == Some(Parquet) => {
                (None, Some(Parquet))
            }
            (kind, _) => (None, kind),
        }
    }

    /// Only for messages: no file is read as anything but what its name says.
    pub fn of_content(start: &[u8]) -> Option<FileType> {
        let signed = SIGNATURES.iter().find(|(_, signature)| start.starts_with(signature));
        let is_text = !start.iter().any(|byte| *byte < b'\t');
        signed.map(|(kind, _)| *kind).or(is_text.then_some(Text))
    }

    pub fn title(self) -> &'static str {
        match self {
            Text => "text",
            Parquet => "Parquet",
            Sas => "a SAS data set",
            Transport => "a SAS transport file",
            Stata => "a Stata data set",
            Excel => "an Excel workbook",
            OldExcel => "an Excel 97 workbook, or one with a password",
            Gzip => "compressed with gzip",
            Zstd => "compressed with zstd",
            Zip => "a zip archive or an Excel workbook",
            Unread => "of another format",
        }
    }

    pub fn ending(self) -> &'static str {
        ENDINGS.iter().find(|(kind, _)| *kind == self).map_or("", |(_, endings)| endings[0])
    }
}

fn without_codec(name: &str) -> &str {
    let Some((rest, ending)) = name.rsplit_once('.') else { return name };
    if CODECS.split(' ').any(|codec| codec.eq_ignore_ascii_case(ending)) { rest } else { name }
}

/// The name without the endings of its format, if those are ones that studyc reads.
pub fn data_stem(name: &str) -> Option<&str> {
    let (wrapper, kind) = FileType::of_name(name);
    kind.filter(|kind| *kind != Unread)?;
    if kind == Some(Parquet) {
        return Some(without_codec(without_codec(name).rsplit_once('.')?.0));
    }
    let mut stem = name.rsplit_once('.')?.0;
    if (wrapper.is_some() || kind == Some(Zip)) && FileType::of_ending(stem).is_some() {
        stem = stem.rsplit_once('.')?.0;
    }
    Some(stem)
}
