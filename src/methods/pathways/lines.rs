//! From one person's records to their lines of treatment.
//!
//! As in OHDSI's TreatmentPatterns, the records of an item merge into eras, and eras that overlap
//! for long enough are a combination. Unlike there, a stop is kept, and so is every short era.

use crate::base::day::{Day, Step};
use crate::plan::Analysis;

const USUAL_LENGTH: Step = Step::Days(30);

#[derive(Clone, Copy)]
pub struct LineRules {
    /// The most time from the last day of a supply to the first of one that continues it.
    gap: Step,
    min_duration: Step,
    lasting: Option<Step>,
}

/// Days of one item, both ends included. An open one has the last day [`Day::MAX`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Supply {
    pub item: u32,
    pub first: Day,
    pub last: Day,
}

pub struct TreatmentLine {
    /// In rising order.
    pub items: Vec<u32>,
    pub first: Day,
    pub last: Day,
    pub ending: LineEnding,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LineEnding {
    Added,
    Switched,
    Reduced,
    Stopped,
    /// Follow-up ended first, or before a refill was overdue.
    Ongoing,
}

/// Days on which the same eras go on.
struct TreatedPeriod {
    /// Positions among the eras.
    eras: Vec<usize>,
    first: Day,
    last: Day,
}

impl LineEnding {
    pub const ALL: [Self; 5] =
        [Self::Added, Self::Switched, Self::Reduced, Self::Stopped, Self::Ongoing];

    pub fn name(self) -> &'static str {
        ["added", "switched", "reduced", "stopped", "ongoing"][self as usize]
    }

    fn between(items: &[u32], next: &[u32]) -> LineEnding {
        if items.iter().all(|item| next.contains(item)) {
            LineEnding::Added
        } else if next.iter().all(|item| items.contains(item)) {
            LineEnding::Reduced
        } else {
            LineEnding::Switched
        }
    }
}

impl LineRules {
    pub fn of(analysis: &Analysis) -> LineRules {
        let gap = analysis.length("gap").unwrap_or(USUAL_LENGTH);
        LineRules {
            // Supplies that touch leave no day between them.
            gap: if gap.amount() == 0 { Step::Days(1) } else { gap },
            min_duration: analysis.length("min_duration").unwrap_or(USUAL_LENGTH),
            lasting: analysis.length("lasting"),
        }
    }

    /// The lines that have a day from `index` to `exit`, cut to those. No supply starts after `exit`.
    pub fn lines(
        self,
        supplies: Vec<Supply>,
        index: Option<Day>,
        exit: Option<Day>,
    ) -> Vec<TreatmentLine> {
        let exit = exit.unwrap_or(Day::MAX);
        let eras = self.eras(supplies, exit);
        let periods = periods(&eras);
        let mut lines = Vec::new();
        for course in periods.chunk_by(|one, next| next.first <= one.last.plus(self.gap)) {
            lines.extend(self.lines_of_course(course, &eras, exit));
        }
        if let Some(index) = index {
            lines.retain(|line| index <= line.last);
            lines.iter_mut().for_each(|line| line.first = line.first.max(index));
        }
        lines
    }

    /// By item, and then in order of time.
    fn eras(self, mut supplies: Vec<Supply>, exit: Day) -> Vec<Supply> {
        supplies.sort_unstable();
        let mut eras: Vec<Supply> = Vec::new();
        for Supply { item, first, last } in supplies {
            let least = self.lasting.map_or(first, |length| first.plus(length).plus_days(-1));
            let last = last.max(least).max(first).min(exit);
            match eras.last_mut() {
                Some(era) if era.item == item && first <= era.last.plus(self.gap) => {
                    era.last = era.last.max(last)
                }
                _ => eras.push(Supply { item, first, last }),
            }
        }
        eras
    }

    /// A course is treatment without a stop. A period that is no line of its own belongs to the
    /// next line, or at the end to the last.
    fn lines_of_course(
        self,
        course: &[TreatedPeriod],
        eras: &[Supply],
        exit: Day,
    ) -> Vec<TreatmentLine> {
        let mut lines: Vec<TreatmentLine> = Vec::new();
        let mut start = None;
        for (period, is_line) in course.iter().zip(self.are_lines(course)) {
            let first = *start.get_or_insert(period.first);
            if !is_line {
                continue;
            }
            start = None;
            let items = Vec::from_iter(period.eras.iter().map(|era| eras[*era].item));
            match lines.last_mut() {
                Some(line) if line.items == items => line.last = period.last,
                before => {
                    if let Some(line) = before {
                        line.ending = LineEnding::between(&line.items, &items);
                    }
                    let ending = LineEnding::Ongoing;
                    lines.push(TreatmentLine { items, first, last: period.last, ending });
                }
            }
        }
        if let (Some(line), Some(period)) = (lines.last_mut(), course.last()) {
            line.last = period.last;
            if line.last < exit && line.last.plus(self.gap) <= exit {
                line.ending = LineEnding::Stopped;
            }
        }
        lines
    }

    /// Those that last long enough are; and of an era that has none such, so is the longest.
    fn are_lines(self, course: &[TreatedPeriod]) -> Vec<bool> {
        let is_long = |period: &TreatedPeriod| {
            period.first.plus(self.min_duration).plus_days(-1) <= period.last
        };
        let mut are_lines = Vec::from_iter(course.iter().map(is_long));
        for era in course.iter().filter(|period| !is_long(period)).flat_map(|period| &period.eras) {
            let of_era = course.iter().enumerate().filter(|(_, period)| period.eras.contains(era));
            let longest = of_era.max_by_key(|(_, period)| {
                (is_long(period), period.last.days_since(period.first), period.eras.len())
            });
            if let Some((at, _)) = longest {
                are_lines[at] = true;
            }
        }
        are_lines
    }
}

/// In order, without the days that no era covers.
fn periods(eras: &[Supply]) -> Vec<TreatedPeriod> {
    let ends = eras.iter().filter(|era| era.last < Day::MAX).map(|era| era.last.plus_days(1));
    let mut starts = Vec::from_iter(eras.iter().map(|era| era.first).chain(ends));
    starts.sort_unstable();
    starts.dedup();
    Vec::from_iter(starts.iter().enumerate().filter_map(|(at, &first)| {
        let last = starts.get(at + 1).map_or(Day::MAX, |next| next.plus_days(-1));
        let ongoing =
            (0..eras.len()).filter(|era| (eras[*era].first..=eras[*era].last).contains(&first));
        Some(TreatedPeriod { eras: ongoing.collect(), first, last })
            .filter(|period| !period.eras.is_empty())
    }))
}

impl std::fmt::Display for LineRules {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let LineRules { gap, min_duration, lasting } = self;
        if let Some(length) = lasting {
            write!(out, "Each record was taken to last at least {length}. ")?;
        }
        write!(
            out,
            "A refill within {gap} of the end of a supply continued that treatment, and a longer time without any treatment was a stop. A line was the treatments that were taken together. One of less than {min_duration}, such as the overlap at a switch, counted only if a treatment would otherwise have been left out."
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const USUAL: LineRules =
        LineRules { gap: USUAL_LENGTH, min_duration: USUAL_LENGTH, lasting: None };

    /// Supplies are written as `A1-30`, and lines as `AB1-30 stopped`.
    fn lines(rules: LineRules, supplies: &str, index: i32, exit: i32) -> String {
        let day = |number: i32| Day::since_1970(number.into());
        let supplies = supplies.split(' ').map(|supply| {
            let (first, last) = supply[1..].split_once('-').unwrap();
            let [first, last] = [first, last].map(|end| end.parse().map_or(Day::MAX, day));
            Supply { item: supply.as_bytes()[0].into(), first, last }
        });
        let lines = rules.lines(supplies.collect(), Some(day(index)), Some(day(exit)));
        let written = lines.iter().map(|TreatmentLine { items, first, last, ending }| {
            let items = String::from_iter(items.iter().map(|item| char::from(*item as u8)));
            format!("{items}{}-{} {}", first.number(), last.number(), ending.name())
        });
        Vec::from_iter(written).join(", ")
    }

    /// Each was worked by hand.
    #[test]
    fn supplies_become_lines() {
        for (supplies, expected) in [
            ("A1-30 A25-54 A84-113", "A1-113 stopped"),
            ("A1-30 A61-90", "A1-30 stopped, A61-90 stopped"),
            ("A1-30 B60-90", "A1-30 switched, B60-90 stopped"),
            ("A1-30 B61-90", "A1-30 stopped, B61-90 stopped"),
            ("A1-100 B72-200", "A1-71 switched, B72-200 stopped"),
            ("A1-100 B71-200", "A1-70 added, AB71-100 reduced, B101-200 stopped"),
            ("A1-200 B10-210", "AB1-210 stopped"),
            ("A1-200 B50-60", "A1-49 added, AB50-60 reduced, A61-200 stopped"),
            ("A1-10 B8-20", "A1-7 switched, B8-20 stopped"),
            ("A1-7 B1-7", "AB1-7 stopped"),
            ("A1-300 B1-100 C95-300", "AB1-94 switched, AC95-300 stopped"),
            ("A1-335", "A1-335 stopped"),
            ("A1-336", "A1-336 ongoing"),
            ("A1-open B100-400", "A1-99 added, AB100-365 ongoing"),
        ] {
            assert_eq!(lines(USUAL, supplies, 1, 365), expected, "{supplies}");
        }
    }

    #[test]
    fn the_first_line_is_that_at_index() {
        assert_eq!(lines(USUAL, "A1-50 A200-300", 250, 365), "A250-300 stopped");
        assert_eq!(lines(USUAL, "A1-103 B100-200", 100, 365), "B100-200 stopped");
        assert_eq!(lines(USUAL, "A1-50", 51, 365), "");
    }

    #[test]
    fn records_of_one_day_can_be_lengthened() {
        let rules = LineRules { lasting: Some(Step::Days(90)), ..USUAL };
        assert_eq!(lines(rules, "A1-1 A110-110", 1, 365), "A1-199 stopped");
    }
}
