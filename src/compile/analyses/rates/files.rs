//! Files of standard weights and of outside rates.

use std::collections::{BTreeMap, BTreeSet};

use super::bands::{Band, WrittenBand, are_starts, settle, whole};
use crate::base::diagnostic::Checked;
use crate::base::text::{in_quotes, thousands};
use crate::compile::input::Workspace;
use crate::compile::prelude::*;

const AGE: &str = "age|age_group|age group|agegroup|age_band|age band|ageband|band|ages";
const AGE_FROM: &str = "age_from|age from";
const AGE_BELOW: &str = "age_below|age below";
const AGE_TO: &str = "age_to|age to";
const YEAR: &str = "year|years|period|calendar_year";
const WEIGHT: &str = "weight|population|weights|pop|standard_population|standard population|std_pop|stdpop|standard|share|proportion|percent|count|n";
const RATE: &str = "rate|incidence|prevalence|mortality";
const EVENTS: &str = "events|deaths|cases";
const POPULATION: &str = "person_years|person years|person-years|population|pop";
/// Columns of rates that name their own unit.
const RATES_PER: [(&str, u64); 4] = [
    ("percent|rate_per_100", 100),
    ("rate_per_1000|rate per 1000|rate per 1,000", 1000),
    ("rate_per_10000|rate per 10000|rate per 10,000", 10_000),
    ("rate_per_100000|rate per 100000|rate per 100,000", 100_000),
];
const TOTALS: [&str; 4] = ["total", "all", "all ages", "sum"];

/// What an analysis asks of a file.
pub struct WantedFile<'w> {
    pub path: &'w Word,
    /// The unit of a plain column of rates. Without one, the file is of weights.
    pub rates_per: Option<u64>,
    pub has_age: bool,
    /// The variables that it may have a column for, each with whether it is a condition.
    pub variables: Vec<(String, bool)>,
}

/// The columns that were asked for, and the rows that are about a stratum.
struct StandardFile<'w> {
    wanted: &'w WantedFile<'w>,
    names: Vec<String>,
    rows: Vec<Vec<Option<FileCell>>>,
}

impl WantedFile<'_> {
    pub fn read(&self, workspace: &dyn Workspace) -> Checked<StandardTable> {
        let names = self.optional_columns();
        let optional = names.iter().map(|name| format!("{name}|"));
        let columns = Vec::from_iter(optional.chain(self.required_columns()));
        let FileColumns { rows, sha256 } = workspace.read_columns(self.path, &columns)?;
        let mut file = StandardFile { wanted: self, names, rows };
        file.drop_totals_and_blanks();
        let name = self.path.text.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        let kind = if self.rates_per.is_some() { "rates" } else { "standard population" };
        let title = format!("the {kind} in “{name}”");
        Ok(StandardTable { title, file: Some((name, sha256)), ..file.standard()? })
    }

    fn optional_columns(&self) -> Vec<String> {
        let mut names = match self.rates_per {
            Some(_) => Vec::from_iter(
                RATES_PER.map(|(name, _)| name).into_iter().chain([RATE, EVENTS, POPULATION, YEAR]),
            ),
            None => vec![WEIGHT],
        };
        names.extend([AGE, AGE_FROM, AGE_BELOW, AGE_TO].into_iter().filter(|_| self.has_age));
        let variables = self.variables.iter().map(|(name, _)| spellings_of(name));
        names.into_iter().chain(variables).map(str::to_owned).collect()
    }

    /// The reader finds the header by these, and says which one a file lacks.
    fn required_columns(&self) -> impl Iterator<Item = String> {
        let values = match self.rates_per {
            Some(_) => {
                format!("rate|{EVENTS}|{RATE}|{}", RATES_PER.map(|(name, _)| name).join("|"))
            }
            None => WEIGHT.to_owned(),
        };
        self.has_age.then(|| format!("age|{AGE_FROM}|{AGE}")).into_iter().chain([values])
    }
}

fn spellings_of(variable: &str) -> &str {
    if variable == "sex" { "sex|gender" } else { variable }
}

impl StandardFile<'_> {
    fn error(&self, problem: String) -> Diagnostic {
        error!(self.wanted.path.span, "`{}` {problem}", self.wanted.path.text)
    }

    /// `None` if the file has nothing in it.
    fn column(&self, name: &str) -> Option<Vec<Option<&FileCell>>> {
        let at = self.names.iter().position(|known| known == name)?;
        let cells = Vec::from_iter(self.rows.iter().map(|row| row[at].as_ref()));
        cells.iter().any(Option::is_some).then_some(cells)
    }

    fn drop_totals_and_blanks(&mut self) {
        let age = self.names.iter().position(|name| name == AGE);
        self.rows.retain(|row| {
            let age = age.and_then(|at| row[at].as_ref());
            let is_total = age.is_some_and(|age| TOTALS.contains(&&*comparable_level(&age.text)));
            !is_total && row.iter().any(Option::is_some)
        });
    }

    fn standard(&self) -> Checked<StandardTable> {
        if self.rows.is_empty() {
            return Err(self.error("has no rows".to_owned()));
        }
        let ages = self.ages()?;
        let years = self.years()?;
        let mut standard = StandardTable {
            age_cuts: self.cuts(&ages, "band")?.into_iter().filter(|age| *age > 0).collect(),
            year_cuts: self.cuts(&years, "years")?,
            ..StandardTable::default()
        };
        let mut strata = vec![StandardStratum::default(); self.rows.len()];
        for (stratum, band) in strata.iter_mut().zip(&ages) {
            stratum.age_band = band_of(&standard.age_cuts, band.from);
        }
        for (stratum, band) in strata.iter_mut().zip(&years) {
            stratum.year_band = band_of(&standard.year_cuts, band.from);
        }
        for (name, is_condition) in &self.wanted.variables {
            let Some(cells) = self.column(spellings_of(name)) else { continue };
            for (stratum, cell) in strata.iter_mut().zip(cells) {
                stratum.levels.push(level(name, *is_condition, &self.filled(cell, name)?.text));
            }
            standard.variables.push(name.clone());
        }
        let mut values = BTreeMap::new();
        for (stratum, value) in strata.into_iter().zip(self.values()?) {
            // A blank is refused only if the cohort has time there.
            let Some(value) = value else { continue };
            if values.insert(stratum.clone(), value).is_some() {
                return Err(self.repeated(&standard, &stratum));
            }
        }
        Ok(StandardTable { values: Some(values), ..standard })
    }

    fn filled<'c>(&self, cell: Option<&'c FileCell>, column: &str) -> Checked<&'c FileCell> {
        cell.ok_or_else(|| {
            let error = self.error(format!("has a row with nothing under `{column}`"));
            error.help("fill in every row, and remove any row of totals")
        })
    }

    fn written_bands(
        &self,
        cells: Vec<Option<&FileCell>>,
        column: &str,
    ) -> Checked<Vec<WrittenBand>> {
        let bands = cells.into_iter().map(|cell| {
            let text = &self.filled(cell, column)?.text;
            WrittenBand::parse(text).ok_or_else(|| {
                self.error(format!("has {} under `{column}`, which is no band", in_quotes(text)))
                    .note(
                        "a spreadsheet turns 5-9 and 10-14 into dates, unless their column is text",
                    )
                    .help("write bands as `0-4`, `5 to 9` or `85+`")
            })
        });
        bands.collect()
    }

    /// One for each row, or none.
    fn ages(&self) -> Checked<Vec<Band>> {
        if let Some(cells) = self.column(AGE_FROM) {
            return self.ages_from_limits(self.written_bands(cells, "age_from")?);
        }
        let blank = self.wanted.has_age.then(|| vec![None]);
        let written = self.written_bands(self.column(AGE).or(blank).unwrap_or_default(), "age")?;
        Ok(settle(&written, are_starts(&written)))
    }

    fn ages_from_limits(&self, starts: Vec<WrittenBand>) -> Checked<Vec<Band>> {
        let bands = settle(&starts, true);
        let below = self.column(AGE_BELOW);
        let excludes_ends = below.is_some();
        let Some(ends) = below.or_else(|| self.column(AGE_TO)) else { return Ok(bands) };
        let written = bands.iter().zip(ends).map(|(&Band { from, .. }, end)| {
            let end = end.map(|end| end.text.as_str());
            let Some(end) = end.filter(|end| !["inf", "+"].contains(&&*end.to_lowercase())) else {
                return Ok(WrittenBand::Settled(Band { from, below: None }));
            };
            match whole(end) {
                None => Err(self.error(format!("ends a band at {}", in_quotes(end))).help(
                    "write a whole number of years, or leave the cell blank for the last band",
                )),
                below if excludes_ends => Ok(WrittenBand::Settled(Band { from, below })),
                Some(to) => Ok(WrittenBand::Range(from, to)),
            }
        });
        Ok(settle(&written.collect::<Checked<Vec<_>>>()?, false))
    }

    fn years(&self) -> Checked<Vec<Band>> {
        let mut variables = self.wanted.variables.iter();
        let is_variable = variables.any(|(name, _)| YEAR.split('|').any(|year| year == name));
        let cells = self.column(YEAR).filter(|_| !is_variable).unwrap_or_default();
        Ok(settle(&self.written_bands(cells, "year")?, false))
    }

    /// The starts and ends of bands, which must follow one another.
    fn cuts(&self, bands: &[Band], noun: &str) -> Checked<Vec<i32>> {
        let distinct = Vec::from_iter(BTreeSet::from_iter(bands.iter().copied()));
        if let Some(band) = distinct.iter().find(|it| it.below.is_some_and(|end| end <= it.from)) {
            let error = self.error(format!("has a band from {} that ends earlier", band.from));
            return Err(error.help("write the lower limit first"));
        }
        for [one, next] in distinct.array_windows() {
            match one.below {
                Some(below) if below == next.from => {}
                Some(below) if below < next.from => {
                    let gap = age_band_name(below, Some(next.from));
                    let error = self.error(format!("lacks the {noun} {gap}"));
                    return Err(error.help(format!("add it, after {}", one.name())));
                }
                _ => {
                    let error = self.error(format!("has both {} and {}", one.name(), next.name()));
                    return Err(error.help("keep one set of bands, which do not overlap"));
                }
            }
        }
        let end = distinct.last().and_then(|band| band.below);
        Ok(distinct.iter().map(|band| band.from).chain(end).collect())
    }

    /// One for each row.
    fn values(&self) -> Checked<Vec<Option<f64>>> {
        let Some(per) = self.wanted.rates_per else {
            return Ok(self.numbers(WEIGHT)?.unwrap_or_default());
        };
        if let Some((events, population)) = self.numbers(EVENTS)?.zip(self.numbers(POPULATION)?) {
            let rates = events.into_iter().zip(population);
            return Ok(rates
                .map(|(events, of)| Some(events? / of.filter(|of| *of > 0.0)?))
                .collect());
        }
        for (name, per) in RATES_PER.into_iter().chain([(RATE, per)]) {
            if let Some(rates) = self.numbers(name)? {
                return Ok(rates.into_iter().map(|rate| Some(rate? / per as f64)).collect());
            }
        }
        Err(self.error("has no rates".to_owned()).help(format!(
            "give it a column `rate`, per {}, or the two columns `events` and `person_years`",
            thousands(per)
        )))
    }

    fn numbers(&self, name: &str) -> Checked<Option<Vec<Option<f64>>>> {
        let Some(cells) = self.column(name) else { return Ok(None) };
        let has_hundreds = cells.iter().flatten().any(|cell| is_whole_from_ten(&cell.text));
        let may_be_grouped = has_hundreds
            && cells.iter().flatten().all(|cell| !cell.text.contains('.') || is_grouped(cell));
        let numbers = cells.into_iter().map(|cell| {
            let Some(cell) = cell else { return Ok(None) };
            let is_unclear =
                may_be_grouped && is_grouped(cell) && [WEIGHT, EVENTS, POPULATION].contains(&name);
            let number = cell.number.filter(|number| *number >= 0.0 && !is_unclear);
            number.map(Some).ok_or_else(|| {
                let text = in_quotes(&cell.text);
                self.error(format!("has {text}, which is not plainly a number from 0"))
                    .help("write it without a unit, and without a mark between thousands")
            })
        });
        numbers.collect::<Checked<_>>().map(Some)
    }

    fn repeated(&self, standard: &StandardTable, stratum: &StandardStratum) -> Diagnostic {
        let age = self.wanted.has_age.then(|| standard.age_band(stratum.age_band));
        let year = standard.year_band(stratum.year_band);
        let parts = Vec::from_iter(age.into_iter().chain(stratum.levels.clone()).chain(year));
        let what = if parts.is_empty() { "everyone".to_owned() } else { parts.join(", ") };
        self.error(format!("has two rows for {what}")).help(
            "if they differ by a variable such as sex, add it to `standardise:`, and give its column the same name",
        )
    }
}

fn is_whole_from_ten(text: &str) -> bool {
    text.len() >= 2 && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether it reads as `5.500` does, which beside `500` is more likely thousands than decimals.
fn is_grouped(cell: &FileCell) -> bool {
    let is_fraction = cell.number.is_some_and(|number| (1.0..1000.0).contains(&number));
    is_fraction && cell.text.split_once('.').is_some_and(|(_, digits)| digits.len() == 3)
}

/// As the frame spells it.
fn level(variable: &str, is_condition: bool, cell: &str) -> String {
    let level = comparable_level(cell);
    match level.as_str() {
        "1" | "true" | "y" if is_condition => "yes".to_owned(),
        "0" | "false" | "n" if is_condition => "no".to_owned(),
        "f" | "females" | "woman" | "women" if variable == "sex" => "female".to_owned(),
        "m" | "males" | "man" | "men" if variable == "sex" => "male".to_owned(),
        _ => level,
    }
}
