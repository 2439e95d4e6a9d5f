//! Reads codes and their systems, and brings codes to their normal form.

use super::cells::{CellReader, without_zero_fraction};
use super::markers::unless_blank;
use crate::base::code::{NAMED_SYSTEMS, is_flat_by_name, may_have_code_na, read, system_name};
use crate::data::mapping::{CategoryMap, Mapping, Slot, SourceFormat};
use crate::sql::read_codes;
use crate::sql::tree::*;

/// Of a code that is trimmed.
fn normal_form(mapping: &Mapping, system: &str, code: &Sql) -> Sql {
    if read::is_system(system) {
        return read_codes::normal_form(code, mapping.is_hierarchical(system));
    }
    let is_flat = is_flat_by_name(system);
    let mut code = if is_flat { upper(without_zero_fraction(code)) } else { code_upper(code) };
    if NAMED_SYSTEMS.contains(&system) {
        code = trim_trailing(code, string(". "));
    }
    if mapping.is_hierarchical(system) { translate(code, string(". "), string("")) } else { code }
}

/// NULL in any system but those named.
pub fn normal_form_in(mapping: &Mapping, names: &[&str], system: &Sql, code: &Sql) -> Sql {
    let mut forms: Vec<(Sql, Vec<&str>)> = Vec::new();
    for name in names {
        let form = normal_form(mapping, name, code);
        match forms.iter_mut().find(|(known, _)| *known == form) {
            Some((_, alike)) => alike.push(name),
            None => forms.push((form, vec![name])),
        }
    }
    case(forms.into_iter().map(|(form, names)| (system.is_in(names), form))).end()
}

/// Tests of a row's system, which decide how the cell of its code is read.
pub struct CodeRules {
    has_code_na: Sql,
    is_hierarchical: Sql,
}

impl CodeRules {
    /// `system` is one of `names`, in every row whose code matters.
    pub fn new(mapping: &Mapping, system: &Sql, names: &[&str]) -> CodeRules {
        let has_code_na = is_one_that(system, names, may_have_code_na);
        let is_hierarchical = is_one_that(system, names, |name| mapping.is_hierarchical(name));
        CodeRules { has_code_na, is_hierarchical }
    }

    /// The standard markers that may be codes.
    fn values(&self) -> &'static [&'static str] {
        if self.has_code_na.is_always(false) { &[] } else { &["NA"] }
    }

    /// `None` unless `NA` is a code in only some rows.
    fn unless_na(&self, code: &Sql, format: &SourceFormat) -> Option<Sql> {
        let test = &self.has_code_na;
        let varies = !test.is_always(true) && !test.is_always(false);
        (varies && !format.lacks_standard_markers)
            .then(|| code.only_if(code.differs(string("NA")).or(test)))
    }
}

fn is_one_that(system: &Sql, names: &[&str], has_trait: impl Fn(&str) -> bool) -> Sql {
    match Vec::from_iter(names.iter().filter(|name| has_trait(name))) {
        some if some.is_empty() => false.into(),
        some if some.len() == names.len() => true.into(),
        some => system.is_in(some),
    }
}

impl CellReader<'_> {
    /// As it is written.
    pub fn code(&mut self, slot: Slot, rules: &CodeRules) -> Sql {
        let mut code = self.text_keeping(slot, rules.values());
        if let Some(unless_na) = rules.unless_na(&code, self.format) {
            code = self.define(slot, unless_na);
        }
        let Some(with_zeros) = &self.cell(slot).with_zeros else { return code };
        // ICD-9's 250.00 lies under 250, but elsewhere a whole number is just that.
        let has_fraction = (!rules.is_hierarchical.is_always(true)).then(|| code.like("%.%"));
        let has_zeros = any((has_fraction, rules.is_hierarchical.and(code.not_null())));
        self.define(slot, when(has_zeros, coalesce(with_zeros, &code)).otherwise(code))
    }

    /// A part of a cell that holds several.
    pub fn part_as_code(&mut self, part: Sql, rules: &CodeRules) -> Sql {
        let text = self.layers.define("code", trimmed(part));
        let code = self.layers.define("code", unless_blank(&text, self.format, rules.values()));
        let unless_na = rules.unless_na(&code, self.format);
        unless_na.map_or(code, |unless_na| self.layers.define("code", unless_na))
    }

    /// A code of this system, in its normal form.
    pub fn normal_code(&mut self, slot: Slot, mapping: &Mapping, system: &str) -> Sql {
        let code = self.code(slot, &CodeRules::new(mapping, &string(system), &[system]));
        self.define(slot, normal_form(mapping, system, &code))
    }

    pub fn system(&mut self, named: &CategoryMap) -> Sql {
        let mut system = self.category(named, system_name);
        if matches!(named, CategoryMap::Column(_) | CategoryMap::Ids(_)) {
            system = translate(lower(system), string("- "), string(""));
        }
        self.layers.define("system", system.cast(SqlType::Text))
    }
}
