//! An outcome as yes or no, and the refusal to treat unequal follow-up that way.

use crate::base::diagnostic::Diagnostic;
use crate::frame::{Ending, FollowUp, Values, Variable};
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::{AnalysisRows, RowStatus};
use crate::plan::{OptionType, Role, Setting, VariableRole};

pub const OUTCOME: Setting =
    Setting::variable("outcome", VariableRole::Outcome, "a condition, or an `outcome` declaration");
pub const CENSORED: Setting = Setting {
    name: "censored",
    role: Role::Option(OptionType::Choice { words: &["exclude", "no_event"], has_default: false }),
    meaning: "what to do with non-cases whose follow-up was cut short",
};

/// The outcome's label, and the rows.
pub fn classify<'a>(input: &Input<'a>) -> Result<(&'a str, AnalysisRows), Diagnostic> {
    let is_complete = input.frame.complete_rows();
    if let Some(follow_up) = input.frame.follow_up() {
        let statuses = followed(input, follow_up, |row| is_complete[row])?;
        return Ok((&follow_up.label, AnalysisRows::new(statuses)));
    }
    let Some(Variable { label, values: Values::Condition(truths), .. }) =
        input.frame.variables(OUTCOME.name).next()
    else {
        unreachable!("an outcome is a condition or is followed")
    };
    let statuses = truths.iter().enumerate().map(|(row, truth)| match truth {
        Some(is_case) if is_complete[row] => {
            RowStatus::Used { is_case: *is_case, is_cut_short: false }
        }
        _ => RowStatus::Incomplete,
    });
    Ok((label, AnalysisRows::new(statuses.collect())))
}

/// Each row's status where the outcome is an event in follow-up.
pub fn followed(
    input: &Input,
    follow_up: &FollowUp,
    is_complete: impl Fn(usize) -> bool,
) -> Result<Vec<RowStatus>, Diagnostic> {
    let entries = follow_up.entries.iter().enumerate();
    let non_cases = (entries.clone()).filter(|(row, time)| {
        time.is_at_risk() && time.ending != Ending::Event && is_complete(*row)
    });
    // Without a window, the longest follow-up of a non-case is the standard.
    let longest = non_cases.map(|(_, time)| time.end).max().filter(|_| !follow_up.has_window);
    let policy = input.analysis.choice(CENSORED.name);
    let statuses = entries.map(|(row, time)| {
        let is_case = time.ending == Ending::Event;
        let is_cut_short = !is_case && !time.is_whole && Some(time.end) != longest;
        match policy {
            _ if !time.is_at_risk() => Ok(RowStatus::NotAtRisk),
            _ if !is_complete(row) => Ok(RowStatus::Incomplete),
            None if is_cut_short => Err(unequal_follow_up(input, follow_up)),
            Some("exclude") if is_cut_short => Ok(RowStatus::Censored),
            _ => Ok(RowStatus::Used { is_case, is_cut_short }),
        }
    });
    statuses.collect()
}

fn unequal_follow_up(input: &Input, follow_up: &FollowUp) -> Diagnostic {
    let name = &follow_up.name;
    let problem = match follow_up.has_window {
        true => "some non-cases leave follow-up before its `risk:` window ends",
        false => "non-cases are followed for different lengths of time",
    };
    let error = Diagnostic::error(format!("`{}` would treat unequal follow-up as yes or no", input.analysis.method.name))
        .label(input.analysis.span_of(OUTCOME.name), problem)
        .note("someone followed for a month would count as free of the outcome, just like someone followed for years")
        .help("`cox` uses each person's own follow-up");
    let error = match follow_up.has_window {
        true => error,
        false => error.help(format!("give everyone the same window: `outcome {name} {{ event: …  risk: 1 to 365 days after index }}`")),
    };
    error.help("add `censored: exclude` to leave those entries out, or `censored: no_event` to count them as non-cases")
}

/// What the reader must know of how time was treated.
pub fn time_caveat(input: &Input, rows: &AnalysisRows) -> &'static str {
    if rows
        .statuses
        .iter()
        .any(|status| matches!(status, RowStatus::Used { is_cut_short: true, .. }))
    {
        " Those whose follow-up was cut short count as non-cases, which can bias the estimates."
    } else if input.frame.follow_up().is_some() {
        ""
    } else if input.is_of_risk_sets() {
        " Controls come from each case’s risk set, so odds ratios estimate hazard ratios, and shares of cases are not risks."
    } else if input.analysis.look_ahead.is_some() {
        " The outcome is a condition, and takes no account of time at risk."
    } else {
        " The analysis is cross-sectional: the outcome is a condition, and no one is followed over time."
    }
}
