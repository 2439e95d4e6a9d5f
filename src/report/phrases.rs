//! Phrases as text.

use crate::results::{Phrase, Piece, Published, Shown};

/// The phrase with its cells filled in. One "about" serves for an estimate and its interval.
pub(super) fn spell(phrase: &Phrase, published: &Published) -> String {
    let mut text = String::new();
    let mut is_about = false;
    for piece in &phrase.0 {
        match piece {
            Piece::Text(words) => {
                is_about &= [" (", " [", "–", " to ", ", "].contains(&words.as_str());
                text += words;
            }
            Piece::Cell(cell) => {
                let shown = published.cell(*cell);
                match shown {
                    Shown::Rounded(rounded) if is_about => text += &rounded.digits(),
                    _ => text += &shown.to_string(),
                }
                is_about |= shown.is_coarse();
            }
        }
    }
    text
}

/// As [`spell`], but `masked (masked)` is just `masked`.
pub fn spell_cell(phrase: &Phrase, published: &Published) -> String {
    let mut cells = phrase.0.iter().map(|piece| match piece {
        Piece::Cell(cell) => Some(published.cell(*cell)),
        Piece::Text(_) => None,
    });
    let first = cells.next().flatten();
    let is_uniform = cells.flatten().all(|cell| Some(cell) == first);
    match first {
        Some(first @ (Shown::Masked | Shown::Withheld | Shown::Undefined)) if is_uniform => {
            first.to_string()
        }
        _ => spell(phrase, published),
    }
}

pub(super) fn spell_all(phrases: &[Phrase], published: &Published) -> Vec<String> {
    phrases.iter().map(|phrase| spell(phrase, published)).collect()
}
