//! The scale on which time runs: since index, birth or another date, or the calendar's.

use crate::frame::Values;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::AnalysisRows;
use crate::plan::{Analysis, OptionType, Role, SINCE_DATE, Setting};
use crate::stats::Spell;

pub const TIME: Setting = Setting {
    name: "time",
    role: Role::Option(OptionType::TimeScale { default: "follow_up" }),
    meaning: "the scale on which time runs, or the date from which it does",
};

#[derive(Clone, Copy, PartialEq)]
pub enum TimeScale<'a> {
    FollowUp,
    Age,
    /// In days from 1970.
    Calendar,
    /// With the label of a date.
    Since(&'a str),
}

impl<'a> TimeScale<'a> {
    /// `origin` is the label of the column of `time:`.
    pub fn new(analysis: &Analysis, origin: Option<&'a str>) -> Self {
        match (analysis.choice(TIME.name), origin) {
            (Some("age"), _) => TimeScale::Age,
            (Some("calendar"), _) => TimeScale::Calendar,
            (Some(SINCE_DATE), Some(label)) => TimeScale::Since(label),
            _ => TimeScale::FollowUp,
        }
    }

    pub fn of(input: &Input<'a>) -> Self {
        let origin = input.frame.variables(TIME.name).next();
        TimeScale::new(input.analysis, origin.map(|origin| origin.label.as_str()))
    }

    /// `time since “Diagnosis”`.
    pub fn words(self) -> String {
        match self {
            TimeScale::FollowUp => "time since index".to_owned(),
            TimeScale::Age => "age".to_owned(),
            TimeScale::Calendar => "calendar time".to_owned(),
            TimeScale::Since(origin) => format!("time since “{origin}”"),
        }
    }

    /// For the notes of a table, unless time runs from index.
    pub fn note(self) -> Option<String> {
        let note = format!(
            "The time scale is {}, and people come under risk after index (late entry). Even a crude estimate compares people at the same point of that scale.",
            self.words()
        );
        (self != TimeScale::FollowUp).then_some(note)
    }
}

/// For each row in use, where its index lies on the scale of `time:`.
pub fn index_times(input: &Input, rows: &AnalysisRows) -> Vec<i32> {
    let is_calendar = TimeScale::of(input) == TimeScale::Calendar;
    let since_origin = input.frame.variables(TIME.name).next().map(|variable| &variable.values);
    Vec::from_iter(rows.used.iter().map(|row| match since_origin {
        Some(Values::Number(days)) => days.get(*row).unwrap_or_default() as i32,
        _ if is_calendar => input.frame.index[*row].map_or(0, |index| index.number()),
        _ => 0,
    }))
}

/// One for each row in use, on the scale of `time:`.
pub fn spells_on_scale(input: &Input, rows: &AnalysisRows, weights: Option<&[f64]>) -> Vec<Spell> {
    let mut spells = rows.spells(input, weights);
    for (spell, index) in spells.iter_mut().zip(index_times(input, rows)) {
        spell.start += index;
        spell.end += index;
    }
    spells
}
