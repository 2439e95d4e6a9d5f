//! What extraction returns and methods read. Any engine must give exactly these.

mod classifier;
mod counts;
mod follow_up;
mod items;
mod sample;
mod table;
mod variable;

pub use classifier::{Classifier, ClassifierTerm, Classifiers, GRADES};
pub use counts::{Attrition, AttritionStep, Matches};
pub use follow_up::{Ending, FollowUp, TimeAtRisk};
pub use items::{Item, ItemTerms, Items};
pub use sample::{Comparability, Sample, SampleStatistic, Sampled, control_weight};
pub use table::{Frame, Frames};
pub use variable::{Category, Level, LevelOrigin, Values, Variable};
