//! A study file as the report shows it, and links into it.

use serde::Serialize;

use crate::results::{Listing, Origin};

#[derive(Serialize)]
pub(super) struct ListingView {
    pub name: String,
    lines: Vec<ListingLine>,
    /// For Markdown.
    fenced: String,
}

#[derive(Serialize)]
struct ListingLine {
    id: String,
    /// Each with its style, which may be empty.
    pieces: Vec<(&'static str, String)>,
}

#[derive(Serialize)]
pub(super) struct SourceLink {
    id: String,
    file: String,
    lines: String,
}

/// The anchors of sections have no capitals, so none is the same.
fn line_id(listing: usize, line: usize) -> String {
    if listing == 0 { format!("L{line}") } else { format!("F{}-L{line}", listing + 1) }
}

/// An absolute path would tell of the author's machine, so only its file's name stays.
fn shown(style: &str, text: &str) -> String {
    match (text.as_bytes(), text.rsplit_once(['/', '\\'])) {
        ([b'"', b'/' | b'\\', ..] | [b'"', _, b':', b'/' | b'\\', ..], Some((_, name)))
            if style == "text" =>
        {
            format!("\"…/{name}")
        }
        _ => text.to_owned(),
    }
}

impl ListingView {
    /// With their numbers.
    pub fn plain_lines(&self) -> impl Iterator<Item = &str> {
        let lines = self.fenced.lines();
        lines.clone().take(lines.count() - 1).skip(1)
    }

    pub fn new(Listing { name, text, styles }: &Listing, position: usize) -> ListingView {
        let mut lines = vec![Vec::new()];
        let mut at = 0;
        let end = text.trim_end().len();
        for (range, style) in styles.iter().cloned().chain([(end..end, "")]) {
            for (style, text) in
                [("", &text[at.min(range.start)..range.start]), (style, &text[range.clone()])]
            {
                for (count, part) in text.split('\n').enumerate() {
                    lines.extend((count > 0).then(Vec::new));
                    lines
                        .last_mut()
                        .into_iter()
                        .filter(|_| !part.is_empty())
                        .for_each(|line| line.push((style, shown(style, part))));
                }
            }
            at = range.end;
        }
        let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(3.max(longest_run + 1));
        let numbered = String::from_iter(lines.iter().zip(1..).map(|(pieces, number)| {
            let text = String::from_iter(pieces.iter().map(|(_, text)| text.as_str()));
            format!("{number:>3}  {text}").trim_end().to_owned() + "\n"
        }));
        let lines = lines
            .into_iter()
            .zip(1..)
            .map(|(pieces, number)| ListingLine { id: line_id(position, number), pieces });
        ListingView {
            name: name.clone(),
            lines: lines.collect(),
            fenced: format!("{fence}text\n{numbered}{fence}"),
        }
    }
}

impl SourceLink {
    pub fn new(
        Origin { listing, lines: [first, last] }: Origin,
        listings: &[Listing],
    ) -> SourceLink {
        let lines =
            if first == last { format!("line {first}") } else { format!("lines {first}–{last}") };
        SourceLink { id: line_id(listing, first), file: listings[listing].name.clone(), lines }
    }
}
