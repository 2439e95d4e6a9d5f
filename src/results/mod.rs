//! Results as data, and the disclosure control that stands between them and every reader.
//!
//! A method fills a [`Draft`]. Only [`publish`], which takes all drafts of a report at once, makes
//! them [`Published`], and writers, claims and texts take only that.

mod blinding;
mod calculator;
mod cell;
pub mod changes;
mod chart;
mod checklist;
mod cuts;
mod derived;
mod disclosure;
mod document;
mod draft;
mod exhibit;
mod layout;
mod phrase;
mod policy;
mod precision;
mod published;
mod running_total;
mod shown;
mod stored;
mod stored_rows;
mod terms;
mod threshold;

pub use cell::{Basis, CellId, CountId, Keep};
pub use chart::*;
pub use checklist::*;
pub use derived::Derived;
pub use disclosure::publish;
pub use document::*;
pub use draft::{Draft, Place};
pub use exhibit::*;
pub use layout::{Fields, Layout, Rank, RowLabel, Table};
pub use phrase::{Phrase, Piece, Scale};
pub use policy::Policy;
pub use precision::Uncertainty;
pub use published::Published;
pub use running_total::RunningTotal;
pub use shown::{Format, Rounded, Shown};
pub use stored::{APPROXIMATE, FORMAT, Stored, StoredClaim, StoredHeading, StoredProvenance};
pub use stored_rows::{StoredResult, StoredRow};
pub use terms::*;
pub use threshold::Threshold;
