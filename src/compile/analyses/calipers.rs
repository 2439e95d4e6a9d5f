//! `calipers:`, the greatest differences between the members of a set.

use super::partial::SettingCompiler;
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::{ListMember, Value};

impl SettingCompiler<'_, '_> {
    pub fn calipers(&mut self) -> Option<OptionValue> {
        let pairs = self.written.values.iter();
        all(pairs.map(|pair| self.add_caliper(pair))).map(OptionValue::Calipers)
    }

    /// Adds the variable's column, and gives its width.
    fn add_caliper(&mut self, pair: &Expr) -> Option<CaliperWidth> {
        let Some((variable, width)) = pair.as_equation() else {
            let error = error!(pair.span, "`calipers:` takes pairs such as `age = 5`");
            return self.fail(error.help("for the width of the propensity score, use `caliper:`"));
        };
        let span = variable.span;
        let value = self.lowerer.lower(variable, &Scope::default())?;
        let naming = self.lowerer.naming_of(variable, &Scope::default());
        let mut member = ListMember { naming, value, span };
        self.name_once(self.name, &member)?;
        let builder = &mut self.lowerer.builder;
        let (node, most) = if member.value.reads_as_date(builder) {
            let date = member.value.as_date(builder, span)?;
            let days = builder.days_from_1970(date);
            member.naming.name = format!("days from 1970 to {}", member.naming.name);
            let length = self.lowerer.typed(width, &Scope::default(), Value::as_length)?;
            (days, CaliperWidth::Length(length))
        } else {
            let number = member.value.as_number(builder, span)?;
            let most = self.lowerer.typed(width, &Scope::default(), Value::as_constant_number)?;
            (number, CaliperWidth::Number(most))
        };
        if most.amount() <= 0.0 {
            let error = error!(width.span, "a caliper must be above 0");
            return self.fail(error.help("a variable that must be equal goes in `on:`"));
        }
        self.fits(node, span)?;
        self.push_column(member.naming, node, span, Levels::default());
        Some(most)
    }
}
