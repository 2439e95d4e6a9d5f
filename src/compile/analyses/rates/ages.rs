//! The age in `standardise:`, as the columns from which a method tells it on any day.

use crate::compile::analyses::partial::SettingCompiler;
use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;
use crate::compile::values::ListMember;

impl SettingCompiler<'_, '_> {
    pub fn add_age(&mut self, member: &ListMember, age: NodeId) -> Option<()> {
        let ListMember { ref naming, span, .. } = *member;
        if self.partial.has_age(&self.lowerer.builder) {
            let error = error!(span, "`standardise:` takes one number, which is the age");
            return self.fail(error.help("cut any other into bands, as in `bands(bmi, 25, 30)`"));
        }
        let is_followed = self.method.cuts_follow_up();
        let builder = &mut self.lowerer.builder;
        if let Some(birth) = birth_of(builder, age).filter(|_| is_followed) {
            let naming = Naming { name: DAYS_OF_AGE.to_owned(), ..naming.clone() };
            return self.add_days_since(birth, naming, span);
        }
        let op = &builder.node(age).op;
        let is_recorded = matches!(op, Op::Person(PersonField::Column(name)) if names_age(name));
        let is_in_years = matches!(op, Op::Call { function: Function::YearsBetween, .. });
        let is_fixed_age = !is_followed && (is_in_years || names_age(&naming.name));
        if !is_recorded && !is_fixed_age {
            return builder.fail(not_an_age(builder, span));
        }
        let is_advanced = *op == Op::Person(PersonField::Column("age".to_owned()))
            && builder.schema.person_columns.get("age_on") == Some(&ColumnShape::Date);
        self.fits(age, span)?;
        self.push_column(naming.clone(), age, span, Levels::default());
        if is_advanced && is_followed {
            let column = Op::Person(PersonField::Column("age_on".to_owned()));
            let day = self.lowerer.builder.add(column, Type::Date);
            let naming = Naming { name: DAYS_SINCE_AGE_ON.to_owned(), ..naming.clone() };
            self.add_days_since(day, naming, span)?;
        }
        Some(())
    }

    /// Bands of the age at index would keep a person in one band for all of follow-up.
    pub fn warn_of_fixed_age(&mut self, variable: NodeId, span: Span) {
        let builder = &mut self.lowerer.builder;
        let Op::Call { function: Function::Bands(..), arguments } = &builder.node(variable).op
        else {
            return;
        };
        let is_age = birth_of(builder, arguments[0]).is_some()
            || builder.node(arguments[0]).op == Op::Person(PersonField::Column("age".to_owned()));
        if is_age && !builder.node(variable).grain.now && self.method.cuts_follow_up() {
            let warning = Diagnostic::warning("these are bands of the age at index")
                .at(span)
                .note("a person stays in the same band for all of follow-up")
                .help("for attained age, write `standardise: age`, and the cut points under `age_groups:`");
            builder.report(warning);
        }
    }
}

/// The date from which an age at `index` or `now` counts.
fn birth_of(builder: &PlanBuilder, age: NodeId) -> Option<NodeId> {
    let Op::Call { function: Function::YearsBetween, arguments } = &builder.node(age).op else {
        return None;
    };
    let is_current =
        matches!(builder.node(arguments[1]).op, Op::Entry(EntryField::Index | EntryField::Now));
    is_current.then_some(arguments[0])
}

fn names_age(name: &str) -> bool {
    name.split('_').any(|word| word == "age")
}

fn not_an_age(builder: &PlanBuilder, span: Span) -> Diagnostic {
    let number = builder.written(span);
    error!(
        span,
        "`standardise:` takes `age`, conditions and categories, and this is another number"
    )
    .edit("cut it into bands", span, format!("bands({number}, 40, 65)"))
}
