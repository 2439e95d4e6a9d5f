//! Cells that hold a code.

use std::borrow::Cow;

use super::fault::Read;
use super::ids::{is_scientific, whole_number};
use super::notation::{Notation, RawCell, decimal_value};
use crate::base::code::may_have_code_na;

impl Notation<'_> {
    /// As it is written. The system is empty if it is not known yet.
    pub fn code<'c>(
        &self,
        cell: RawCell<'c>,
        system: &str,
        hierarchical: bool,
    ) -> Read<Option<Cow<'c, str>>> {
        let text = self.line_keeping(cell, |text| text == "NA" && may_have_code_na(system))?;
        let Some(text) = text else { return Ok(None) };
        // Near 2^53 a float stops holding every whole number.
        let is_rounded = matches!(cell, RawCell::Number(number) if number.abs() >= 9e15);
        match cell {
            RawCell::Date(..) => Err(self.bad(
                "the code has been turned into a date",
                "export the column as text; a spreadsheet takes codes such as `1-10` for dates",
            )),
            _ if is_rounded || is_scientific(&text) => Err(self.bad(
                "the code has been turned into a rounded number",
                "export the column as text; a spreadsheet rounds long numbers",
            )),
            // ICD-9's 250.00 lies under 250, but elsewhere a whole number is just that.
            RawCell::Decimal { digits, places } if hierarchical || whole_number(cell).is_none() => {
                Ok(Some(format!("{:.*}", places.into(), decimal_value(digits, places)).into()))
            }
            _ => Ok(Some(text)),
        }
    }
}
