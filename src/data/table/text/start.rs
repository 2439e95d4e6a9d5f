//! Finds the separator and the header in the first lines of a text.

use super::records::CsvDialect;
use crate::data::mapping::Source;
use crate::data::table::header;

/// The dialect that splits most lines into the same number of cells, and that number.
pub(super) fn commonest_shape(lines: &[&[u8]], dialects: [CsvDialect; 5]) -> (CsvDialect, usize) {
    let mut best = ((0, 1), dialects[0]);
    for dialect in dialects {
        let mut widths = Vec::from_iter(lines.iter().map(|line| dialect.names(line).len()));
        widths.retain(|width| *width > 1);
        widths.sort_unstable();
        let shapes = widths.chunk_by(usize::eq).map(|same| (same.len(), same[0]));
        best = shapes.max().filter(|shape| *shape > best.0).map_or(best, |shape| (shape, dialect));
    }
    (best.1, best.0.1)
}

/// The first line that holds all the required columns, or else the one that comes nearest.
pub(super) fn likeliest_header(
    lines: &[&[u8]],
    dialects: [CsvDialect; 5],
    source: &Source,
) -> (usize, CsvDialect, Vec<String>) {
    let required = header::required(source);
    if required.is_empty() {
        let (dialect, width) = commonest_shape(lines, dialects);
        // A title above the header fills half of the columns at most.
        let mut named = lines
            .iter()
            .map(|line| dialect.names(line).iter().filter(|name| !name.is_empty()).count());
        let position = named.position(|count| 2 * count > width).unwrap_or(0);
        return (position, dialect, dialect.names(lines[position]));
    }
    let mut best = (0, dialects[0], Vec::new());
    for (position, line) in
        lines.iter().enumerate().filter(|(_, line)| !line.trim_ascii().is_empty())
    {
        for dialect in dialects {
            let names = dialect.names(line);
            let is_wider = names.len() > best.2.len() && (position == best.0 || best.2.is_empty());
            if (header::count_held(&required, &names), is_wider)
                > (header::count_held(&required, &best.2), false)
            {
                best = (position, dialect, names);
            }
        }
        if header::count_held(&required, &best.2) == required.len() {
            break;
        }
    }
    best
}
