//! Negative controls, for any method that estimates a ratio.
//!
//! In its hidden analysis, a method fits each of [`NegativeControl::all`] and hands the estimates to
//! [`record_controls`]. In the declared one, [`Calibration`] reads those results.

mod calibration;
mod events;
mod results;

pub use calibration::{Calibration, show_controls};
pub use events::NegativeControl;
pub use results::{ControlEstimate, ControlGroup, describe_null, record_controls};

use crate::plan::{CONTROLS_SETTING, Role, Setting, Varied};

pub const NEGATIVE_CONTROLS: Setting = Setting {
    name: CONTROLS_SETTING,
    role: Role::Controls,
    meaning: "outcomes that the exposure cannot affect, by which its estimate is calibrated",
};
pub const CONTROLS_TABLE: &str = "controls";
pub const CALIBRATION_CAPTION: &str = "Estimates against their standard errors. Those under the dashed lines have p < 0.05, and those in any shaded area have a calibrated p < 0.05.";
const NULL_VALUES: [&str; 4] = ["null_mean", "null_sd", "ease", "controls_used"];
const CALIBRATED_COLUMNS: [&str; 4] =
    ["calibrated_ratio", "calibrated_lower", "calibrated_upper", "calibrated_p"];

pub const VARIED_CALIBRATED: (&str, Varied) =
    ("vary_calibrated", Varied { table: "adjusted", estimate: Some(("Calibrated ratio", true)) });
pub const VARIED_CALIBRATED_TABLE: (&str, &[&str]) =
    (VARIED_CALIBRATED.0, &["calibrated_ratio", "calibrated_lower", "calibrated_upper", "ease"]);
