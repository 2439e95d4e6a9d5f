//! The protocol's addresses, and its positions, which count UTF-16 units.

use std::ops::Range;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b':');

/// Takes each form that RFC 8089 gives: `file:///path`, `file:/path` and `file://host/path`.
pub(super) fn path_of(uri: &str) -> PathBuf {
    let path = uri.strip_prefix("file:").unwrap_or(uri);
    let local = ["//localhost", "//"]
        .iter()
        .find_map(|start| path.strip_prefix(start).filter(|rest| rest.starts_with('/')));
    let path = percent_decode_str(local.unwrap_or(path)).decode_utf8_lossy();
    // On Windows a drive's letter comes first, while `//host/share` is a path as it stands.
    path.strip_prefix('/')
        .filter(|rest| cfg!(windows) && !rest.starts_with('/'))
        .unwrap_or(&path)
        .into()
}

pub(super) fn uri_of(path: &Path) -> String {
    let path = if path.iter().any(|part| part == "..") {
        &path.canonicalize().unwrap_or(path.to_owned())
    } else {
        path
    };
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED))
}

pub(super) fn offset_of(text: &str, position: &Value) -> usize {
    let [line, units] =
        ["line", "character"].map(|name| position[name].as_u64().unwrap_or(0) as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let mut counted = 0;
    let before = text[start..].chars().take_while(|c| {
        counted += c.len_utf16();
        counted <= units && *c != '\n'
    });
    start + before.map(char::len_utf8).sum::<usize>()
}

pub(super) fn range_of(text: &str, range: Range<usize>) -> Value {
    let [start, end] = [range.start, range.end].map(|at| { let line = text[..at].rsplit('\n').next().unwrap_or_default();
        json!({ "line": text[..at].matches('\n').count(), "character": line.encode_utf16().count() }) });
    json!({ "start": start, "end": end })
}
