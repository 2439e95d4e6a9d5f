//! Random studies of an outcome, most of which look ahead somewhere.

use crate::dice::Dice;

pub struct Writer {
    dice: Dice,
    /// The days that an expression may name where it stands.
    anchors: Vec<&'static str>,
    /// Whether the cohort `other` is declared, to stand as events.
    has_other_cohort: bool,
}

/// Each `<…>` in a form is filled in at random.
const EVENTS: &[&str] = &[
    "(<events> <window>)",
    "(<events> <window>)",
    "(<events> <window>)",
    "(<events> not <window>)",
    "(<events> on or before <anchor>)",
    "(<events> before <anchor>)",
    "(<events> after <anchor>)",
    "(<events> where <test>)",
    "<episodes>",
    "<episodes>",
    "end_of(<events>)",
    "(<events> or <events>)",
    "(<events> + <length>)",
    "(<events> - <length>)",
    "<date>",
    "<timed>",
    "with_dates(<events>, end: <new_day>)",
    "with_dates(<events>, start: <new_day>)",
    "with_dates(<codes>, start: <new_day>, end: <new_day>)",
];
const NEW_DAYS: &[&str] = &[
    "start + <length>",
    "start - <length>",
    "end",
    "end + <length>",
    "end - <length>",
    "earliest(end, <date>)",
    "first(<events> on or after this)",
    "(if <condition> then end else start + <length>)",
    "<date>",
];
/// Only records have times.
const RECORDS: &[&str] =
    &["<codes>", "<codes>", "end_of(<codes>)", "(<codes> <window>)", "first(<codes> <window>)"];
const TIMED: &[&str] = &[
    "(<records> <hours> <records>)",
    "(<records> not <hours> <records>)",
    "(<codes> where (<records> <hours> this))",
    "(<records> <hours> last(<codes> on or before <anchor>))",
];
const HOURS: &[&str] = &[
    "within 5 hours before",
    "within 48 hours before",
    "within 5 hours after",
    "within 30 hours after",
    "at least 30 hours before",
    "at least 24 hours after",
    "24 to 60 hours before",
    "6 to 30 hours after",
];
const AMOUNTS: &[&str] = &[
    "(<number>) days",
    "(<number> - 2) days",
    "last(<codes> on or before <anchor>).value days",
    "(if <condition> then 1 day else 3 days)",
    "(if <condition> then 0.2 else 0.5) weeks",
    "max(<number>, 0) days",
    "min(<number>, 1) months",
];
const EPISODES: &[&str] = &[
    "episodes(<events>)",
    "episodes(<events>, gap: <length>)",
    "episodes(<events>, gap: <length>)",
    "episodes(<events>, grace: <length>)",
    "episodes(<events>, grace: <length>, stockpile: true)",
    "episodes(<events>, grace: <length>, gap: <length>)",
    "episodes(<events>, lasting: <length>, stockpile: true)",
];
const WINDOWS: &[&str] = &[
    "before <when>",
    "on or before <when>",
    "after <when>",
    "on or after <when>",
    "on <when>",
    "within <length> before <when>",
    "within <length> after <when>",
    "at least <length> before <when>",
    "at least <length> after <when>",
    "2 to 9 days after <when>",
    "from <date> to <date>",
    "overlapping <date> to <date>",
    "overlapping <anchor> - <length> to <anchor>",
    "within <amount> before <anchor>",
    "within <amount> after <date>",
    "at least <amount> before <date>",
    "during <events>",
    "covering <when>",
    "covering <anchor>",
];
const DATES: &[&str] = &[
    "<anchor>",
    "first(<events>)",
    "first(<events>)",
    "last(<events>)",
    "nth(<events>, 2)",
    "first(<events>).end",
    "last(<events>).end",
    "first(<episodes> covering <anchor>).end",
    "(last(<episodes> covering <anchor>).end + <length>)",
    "(first(<events>).end + <length>)",
    "(first(end_of(<episodes>) after <anchor>) + <length>)",
    "(<date> + <length>)",
    "(<date> + <length>)",
    "(<date> - <length>)",
    "(<date> + <amount>)",
    "(<date> - <amount>)",
    "min((<codes> <window>).end)",
    "max((<codes> <window>).start)",
    "min(<date>, <date>)",
    "earliest(<date>, <date>)",
    "earliest(<date>, <anchor>)",
    "latest(<date>, <date>)",
    "(if <condition> then <date> else <date>)",
];
const CONDITIONS: &[&str] = &[
    "(<events> on or before <anchor>)",
    "(<events> <window>)",
    "(<events> <window>)",
    "(<episodes> covering <anchor>)",
    "(<anchor> during <events>)",
    "<events>",
    "(not <condition>)",
    "(<condition> and <condition>)",
    "(<condition> or <condition>)",
    "(<date> <sign> <date>)",
    "(<date> <sign> <anchor>)",
    "(missing(death) or death > <date>)",
    "((not missing(first(b))) and first(b) <sign> <date>)",
    "(missing(listed) or listed <sign> <anchor> or <condition>)",
    "(last(<events>).end <sign> <anchor>)",
    "(days_between(<date>, <anchor>) <sign> <whole>)",
    "missing(<date>)",
    "observed(<date>, <date>)",
    "(<number> <sign> <whole>)",
    "(count(<events>) <sign> <whole>)",
    "(year(<date>) <sign> 2020)",
    "(if <condition> then <condition> else <condition>)",
];
const TESTS: &[&str] = &["(end <sign> <date>)", "(start <sign> <date>)", "(<condition>)"];
const NUMBERS: &[&str] = &[
    "count(<events>)",
    "count_rows(<events>)",
    "days_between(<date>, <date>)",
    "days_between(<date>, <anchor>)",
    "last(<codes> <window>).value",
    "first(<codes> <window>).value",
    "mean((<codes> <window>).value)",
    "month(<date>)",
    "(quarter(<date>) + day(<date>))",
    "days_covered(<events>, <date>, <date>)",
    "days_covered(<events>, <anchor> - <length>, <anchor>)",
    "sum((<codes> <window>).value * <number>)",
    "max(days_between(<anchor>, (<codes> <window>).end))",
    "distinct((<codes> <window>).value)",
    "sum((<codes> <window>).code contains \"a\")",
    "coalesce(<number>, <number>)",
    "greatest(<number>, <number>)",
    "(if <condition> then <number> else <number>)",
];
const CODES: &[&str] = &["a", "a", "b", "drug", "drug", "test"];
const LENGTHS: &[&str] = &["1 day", "1 day", "2 days", "3 days", "7 days", "1 month"];
const SOUND_INDEXES: &[&str] =
    &["first(a)", "first(drug)", "each(a)", "first_eligible(drug)", "2020-01-31", "listed"];

impl Writer {
    pub fn new(seed: u64) -> Writer {
        Writer { dice: Dice(seed << 20), anchors: Vec::new(), has_other_cohort: false }
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.dice.below(choices.len())]
    }

    fn one_in(&mut self, n: usize) -> bool {
        self.dice.below(n) == 0
    }

    fn fill(&mut self, form: &str, depth: usize) -> String {
        let mut parts = form.split('<');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part.split_once('>') {
                Some((kind, rest)) => text += &(self.part(kind, depth) + rest),
                None => text += &format!("<{part}"),
            }
        }
        text
    }

    fn part(&mut self, kind: &str, depth: usize) -> String {
        let is_leaf = depth == 0 || self.one_in(4);
        let forms = match kind {
            "anchor" if self.anchors.is_empty() => &["2020-02-15", "first(a)"],
            "anchor" => return self.pick(&self.anchors.clone()).to_owned(),
            "sign" => return self.pick(&["<", "<=", "=", "!=", ">=", ">"]).to_owned(),
            "whole" => &["0", "1", "2", "5"][..],
            "length" => LENGTHS,
            "codes" => CODES,
            "records" => RECORDS,
            "timed" => TIMED,
            "hours" => HOURS,
            "amount" => AMOUNTS,
            "when" => &["<anchor>", "<anchor>", "<date>", "<events>"],
            "events" if is_leaf && self.one_in(15) => &["observation"],
            "events" if is_leaf && self.has_other_cohort && self.one_in(2) => &["other"],
            "events" if is_leaf => CODES,
            "events" => EVENTS,
            "episodes" => EPISODES,
            "window" => WINDOWS,
            "date" if is_leaf => &["<anchor>", "first(<codes>)", "death", "listed", "2020-02-15"],
            "date" => DATES,
            "condition" if is_leaf => &["(<codes> on or before <anchor>)", "<codes>"],
            "condition" => CONDITIONS,
            "number" if is_leaf => &["count(<codes> before <anchor>)"],
            "number" => NUMBERS,
            _ => {
                self.anchors.push("this");
                let form = self.pick(if kind == "test" { TESTS } else { NEW_DAYS });
                let test = self.fill(form, depth);
                self.anchors.pop();
                return test;
            }
        };
        let form = self.pick(forms);
        let is_nested = ["events", "date", "condition", "number"].contains(&kind);
        self.fill(form, if is_nested { depth.saturating_sub(1) } else { depth })
    }

    /// Mostly the plain form. Several that are wild can prove one another sound.
    fn setting(&mut self, plain: &[&'static str], wild: &[&'static str], odds: usize) -> String {
        let forms = if self.one_in(odds) { wild } else { plain };
        let form = self.pick(forms);
        let depth = 1 + self.dice.below(3);
        self.fill(form, depth)
    }

    fn cohort(&mut self, name: &str, parent: Option<&str>) -> String {
        self.anchors = Vec::from_iter(parent.map(|_| "index"));
        let index = match parent {
            Some(_) => self.setting(&["index + <length>", "index"], &["<date>"], 2),
            None => self.setting(
                SOUND_INDEXES,
                &["<date>", "<date>", "each(<events>)", "last_eligible(<events>)"],
                5,
            ),
        };
        self.anchors = vec!["index"];
        let mut ends = vec!["until: <date>"; 3];
        if parent.is_none() {
            ends.extend([
                "until: index_row.end + <length>",
                "until: index + <length>  merge: 0 days",
            ]);
            ends.extend(["until: index_row.end  merge: <length>", "until: <date>  merge: 1 day"]);
        }
        if name == "other" {
            ends.extend([
                "until: first(episodes(a or drug, gap: <length>) covering index).end",
                "until: first(episodes(a or drug, gap: <length>) covering index).end, <date>  merge: 0 days",
                "until: first(episodes(<codes>, gap: <length>) covering index).end + <length>  merge: <length>",
            ]);
        }
        let until = self.setting(&[""], &ends, if name == "other" { 1 } else { 3 });
        self.anchors = vec!["index", "index", "index", "index", "exit"];
        let wild = ["require \"A\": <condition>", "exclude \"A\": <condition>"];
        let first = self.setting(&[""], &wild, 4);
        let second = self.setting(&[""], &wild, 12).replace("\"A\"", "\"B\"");
        let from = parent.map_or(String::new(), |parent| format!(" from {parent}"));
        format!("cohort {name}{from} {{\n  index: {index}\n  {first}\n  {second}\n  {until}\n}}\n")
    }

    /// Its last analysis has the variable to watch. `extra` is a further setting of each analysis.
    pub fn study(mut self, extra: &str) -> String {
        let mut text = "study \"S\"\ncodes a = dx[a]  codes b = dx[b]  codes drug = atc[C10]  codes test = lab[x]\n".to_owned();
        if self.one_in(5) {
            text += &self.cohort("other", None);
            self.has_other_cohort = true;
        }
        text += &match self.one_in(5) {
            true => self.cohort("above", None) + &self.cohort("c", Some("above")),
            false => self.cohort("c", None),
        };
        let event = self.setting(&["death"], &["<events>"], 6);
        let competing = self.setting(&[""], &["competing: <events>"], 12);
        let windows = [
            "risk: 0 to 60 days after index",
            "risk: at least 4 days after index",
            "risk: at least 1 month after index",
        ];
        let risk = self.setting(&[""], &windows, 3);
        text += &format!("outcome o {{ event: {event}  {competing}  {risk} }}\n");

        let design = self.dice.below(6);
        let mut split = String::new();
        if design < 2 {
            let more = self.setting(&[""], &[", <events>"], 3);
            split = format!("split: a, b, drug, test{more}");
            self.anchors = vec!["now", "now", "now", "index"];
        }
        let variable = self.setting(&["age"], &["<condition>", "<condition>", "<number>"], 2);
        text + &match design {
            2 => format!(
                "analysis s = risk_sets {{ cohort: c  outcome: o  {extra} }}\nanalysis m = logistic {{ cohort: s  outcome: case  exposure: {variable}  {extra} }}\n"
            ),
            _ => format!(
                "analysis m = cox {{ cohort: c  outcome: o  {split}  exposure: {variable}  {extra} }}\n"
            ),
        }
    }
}
