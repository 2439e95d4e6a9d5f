//! Pairs of people whose records are the same through some day, and differ after it.

use studyc::base::day::Day;

use crate::dice::Dice;
use crate::folder::Folder;

const PAIRS: usize = 150;
/// Records lie in the first months of 2020, where steps of a month are clamped.
const DAYS: i32 = 110;

const MAPPING: &str = r#"
min_cell = 1
data_end = 2020-12-31

[people]
file = "people.csv"
id = "id"
birth = 1950-02-10
death = "death"
dates = ["listed"]

[observation]
file = "periods.csv"
person = "id"
start = "start"
end = "end"

[[events]]
file = "dx.csv"
person = "id"
date = "date"
end = "end"
system = "dx"
code = "code"
value = "value"

[[events]]
file = "atc.csv"
person = "id"
date = "date"
days = "days"
system = "atc"
code = "code"
value = "value"

[[events]]
file = "lab.csv"
person = "id"
date = "date"
system = "lab"
code = "code"
value = "value"
"#;

#[derive(Clone, Copy)]
struct Event {
    system: &'static str,
    code: &'static str,
    start: i32,
    end: i32,
    value: usize,
    /// Of its start and of its end.
    hours: [usize; 2],
}

#[derive(Clone, Default)]
struct History {
    events: Vec<Event>,
    periods: Vec<(i32, i32)>,
    death: Option<i32>,
    listed: Option<i32>,
}

fn day_below(dice: &mut Dice, limit: i32) -> i32 {
    dice.below(limit as usize) as i32
}

fn date(day: i32) -> Day {
    Day::from_parts(2020, 1, 1).expect("it is a day").plus_days(day)
}

impl History {
    fn random(dice: &mut Dice) -> History {
        let mut events = Vec::new();
        for (system, code) in [("dx", "a"), ("dx", "b"), ("atc", "C10"), ("lab", "x")] {
            for _ in 0..[0, 1, 2, 4, 9][dice.below(5)] {
                let start = day_below(dice, DAYS);
                let longest = if system == "lab" { 1 } else { [1, 4, 25][dice.below(3)] };
                let end = start + day_below(dice, longest);
                let hours = [4 * dice.below(6), 4 * dice.below(6)];
                events.push(Event { system, code, start, end, value: dice.below(9), hours });
            }
        }
        let leaves = 40 + day_below(dice, DAYS);
        let periods = match dice.below(3) {
            0 => vec![(-30, leaves), (leaves + 2 + day_below(dice, 9), 300)],
            1 => vec![(day_below(dice, 30) - 20, leaves)],
            _ => vec![(-30, 300)],
        };
        let death = Some(20 + day_below(dice, 2 * DAYS)).filter(|day| *day < DAYS);
        let listed = Some(day_below(dice, 2 * DAYS)).filter(|day| *day < DAYS);
        History { events, periods, death, listed }
    }

    /// Keeps all that is known by the end of `last`. The rest is deleted, or drawn anew.
    fn with_other_future(&self, last: i32, dice: &mut Dice) -> History {
        let future = if dice.below(3) == 0 { History::default() } else { History::random(dice) };
        let mut events = Vec::from_iter(self.events.iter().copied().filter(|it| it.start <= last));
        // A prescription states its length, but a stay does not.
        for event in events.iter_mut().filter(|it| it.system == "dx" && it.end > last) {
            event.end = last + 1 + day_below(dice, 9);
            event.hours[1] = 4 * dice.below(6);
        }
        events.extend(future.events.iter().filter(|it| it.start > last));
        if dice.below(3) == 0 {
            let moved = future.events.iter().step_by(2);
            events.extend(moved.map(|it| Event { start: last + 1, end: last + 1, ..*it }));
        }
        let mut periods = Vec::from_iter(self.periods.iter().copied().filter(|it| it.0 <= last));
        for period in periods.iter_mut().filter(|it| it.1 > last) {
            period.1 = last + 1 + [0, 5, 200][dice.below(3)];
        }
        let [death, listed] =
            [(self.death, future.death), (self.listed, future.listed)].map(|(past, future)| {
                past.filter(|day| *day <= last).or(future.filter(|day| *day > last))
            });
        History { events, periods, death, listed }
    }
}

/// People 2i and 2i + 1 agree through the ith of the days that this gives.
pub fn site(seed: u64) -> (Folder, Vec<Day>) {
    let dice = &mut Dice(seed);
    let folder = Folder::with(&[("data.toml", MAPPING)]);
    let mut last_days = Vec::new();
    let mut histories = Vec::new();
    for _ in 0..PAIRS {
        let history = History::random(dice);
        // Most mistakes are of a day or two, next to some record.
        let last = match history.events.get(dice.below(history.events.len() + 3)) {
            Some(event) => [event.start, event.end][dice.below(2)] + [0, 1, 1, 2, 6][dice.below(5)],
            None => day_below(dice, DAYS),
        };
        last_days.push(date(last));
        let other = history.with_other_future(last, dice);
        histories.extend([history, other]);
    }

    let cell = |day: Option<i32>| day.map_or(String::new(), |day| date(day).to_string());
    let mut people = "id,death,listed\n".to_owned();
    let mut periods = "id,start,end\n".to_owned();
    for (id, history) in histories.iter().enumerate() {
        people += &format!("{id},{},{}\n", cell(history.death), cell(history.listed));
        for (start, end) in &history.periods {
            periods += &format!("{id},{},{}\n", date(*start), date(*end));
        }
    }
    folder.write("people.csv", people);
    folder.write("periods.csv", periods);
    for system in ["dx", "atc", "lab"] {
        let mut rows = "id,code,date,end,days,value\n".to_owned();
        for (id, history) in histories.iter().enumerate() {
            for it in history.events.iter().filter(|it| it.system == system) {
                let days = it.end - it.start + 1;
                let [starts, ends] = it.hours;
                let dates =
                    format!("{} {starts:02}:00,{} {ends:02}:00", date(it.start), date(it.end));
                rows += &format!("{id},{},{dates},{days},{}\n", it.code, it.value);
            }
        }
        folder.write(&format!("{system}.csv"), rows);
    }
    (folder, last_days)
}
