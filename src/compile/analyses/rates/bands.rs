//! Bands of age or of years, as files spell them.

use std::collections::BTreeSet;

use crate::plan::{age_band_name, comparable_level};

/// From a whole number to below another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Band {
    pub from: i32,
    pub below: Option<i32>,
}

impl Band {
    pub fn name(self) -> String {
        age_band_name(self.from, self.below)
    }
}

/// What one cell says, which the other cells of its column may have to settle.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WrittenBand {
    /// `40` is one year, or the start of a band.
    Number(i32),
    /// `40-44` holds its end, and `40-45` does not.
    Range(i32, i32),
    Settled(Band),
}

const UNITS: [&str; 7] = ["years", "year", "yrs", "yr", "aged", "ages", "age"];
const OPEN_ENDS: [&str; 9] =
    ["+", "-", "plus", "andover", "orover", "andabove", "ormore", "andolder", "orolder"];

impl WrittenBand {
    pub fn parse(cell: &str) -> Option<WrittenBand> {
        let text = comparable_level(cell).replace(char::is_whitespace, "");
        let text = UNITS.iter().fold(text, |text, unit| text.replace(unit, ""));
        let text = text.replace("to", "-").replace('≥', ">=").replace("under", "<");
        if let Some(from) = OPEN_ENDS.iter().find_map(|end| text.strip_suffix(end)) {
            return settled(whole(from)?, None);
        }
        if let Some(from) = text.strip_prefix(">=") {
            return settled(whole(from)?, None);
        }
        if let Some(last) = text.strip_prefix('>') {
            return settled(whole(last)? + 1, None);
        }
        if let Some(below) = text.strip_prefix('<') {
            return settled(0, Some(whole(below)?));
        }
        let Some((from, to)) = text.split_once('-') else {
            return Some(WrittenBand::Number(whole(&text)?));
        };
        match to.strip_prefix('<') {
            Some(below) => settled(whole(from)?, Some(whole(below)?)),
            None => Some(WrittenBand::Range(whole(from)?, whole(to)?)),
        }
    }

    fn start(self) -> i32 {
        match self {
            WrittenBand::Number(from)
            | WrittenBand::Range(from, _)
            | WrittenBand::Settled(Band { from, .. }) => from,
        }
    }
}

fn settled(from: i32, below: Option<i32>) -> Option<WrittenBand> {
    Some(WrittenBand::Settled(Band { from, below }))
}

/// A spreadsheet may give 40 as `40.0`.
pub fn whole(text: &str) -> Option<i32> {
    let number: u16 = text.trim().trim_end_matches(".0").parse().ok()?;
    Some(number.into())
}

/// Ranges leave out their ends if most of those are the starts of others.
pub fn settle(written: &[WrittenBand], numbers_are_starts: bool) -> Vec<Band> {
    let starts = distinct_starts(written);
    let ends = written.iter().filter_map(|band| match band {
        WrittenBand::Range(from, to) if from < to => Some(*to),
        _ => None,
    });
    let touching = ends.clone().filter(|end| starts.contains(end)).count();
    let excludes_ends = 2 * touching >= ends.count();
    Vec::from_iter(written.iter().map(|band| match *band {
        WrittenBand::Number(from) if numbers_are_starts => {
            Band { from, below: starts.iter().copied().find(|start| *start > from) }
        }
        WrittenBand::Number(from) => Band { from, below: Some(from + 1) },
        WrittenBand::Range(from, to) if excludes_ends && from < to => {
            Band { from, below: Some(to) }
        }
        WrittenBand::Range(from, to) => Band { from, below: Some(to + 1) },
        WrittenBand::Settled(band) => band,
    }))
}

/// Whether bare numbers are the starts of bands, as in 0, 5, 10, and not single years.
pub fn are_starts(written: &[WrittenBand]) -> bool {
    let starts = distinct_starts(written);
    let wide = starts.windows(2).filter(|pair| pair[1] - pair[0] > 1).count();
    let has_range = written.iter().any(|band| matches!(band, WrittenBand::Range(..)));
    !has_range && 2 * wide >= starts.len()
}

fn distinct_starts(written: &[WrittenBand]) -> Vec<i32> {
    Vec::from_iter(BTreeSet::from_iter(written.iter().map(|band| band.start())))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cells: &str) -> String {
        let written =
            Vec::from_iter(cells.split(',').map(|cell| WrittenBand::parse(cell).unwrap()));
        let bands = settle(&written, are_starts(&written));
        Vec::from_iter(bands.iter().map(|band| band.name())).join(",")
    }

    #[test]
    fn the_usual_spellings_give_the_same_bands() {
        for cells in [
            "0-4,5-9,10+",
            "00–04,05 – 09,≥10",
            "<5,5 to 9 years,10 years and over",
            "Under 5,5 to <10,10 and older",
            "0-5,5-10,10-",
            "0,5,10",
            "0.0,5.0,10+",
            "0−4 yrs,Age 5—9,>9",
        ] {
            assert_eq!(read(cells), "0-4,5-9,10+", "{cells}");
        }
    }

    #[test]
    fn numbers_in_a_row_are_single_years_and_leave_their_gaps() {
        assert_eq!(read("0,1,2,4,5"), "0,1,2,4,5");
        assert_eq!(read("0,1-4,5+"), "0,1-4,5+");
        assert_eq!(read("0,1,5,10"), "0,1-4,5-9,10+");
    }

    #[test]
    fn a_band_that_a_spreadsheet_made_a_date_is_no_band() {
        for cell in ["05-Sep", "Oct-14", "2024-05-09", "5/9/2024", ""] {
            assert_eq!(WrittenBand::parse(cell), None, "{cell}");
        }
    }
}
