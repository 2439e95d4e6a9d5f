//! What a site's vocabulary says of codes: what lies above them, what concepts stand for, and labels.

mod ancestors;
mod concepts;
mod groups;
mod hierarchy;
mod labels;
mod lookup;
mod mapped;

pub use ancestors::Ancestors;
pub use concepts::FOREIGN_CONCEPT;
pub use hierarchy::Terminology;
pub use labels::read_labels;
