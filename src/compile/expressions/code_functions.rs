//! The built-in functions of code lists, and of text.

use super::call::FunctionCall;
use crate::base::code::CodeSet;
use crate::compile::codes::WrittenCodes;
use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;
use crate::compile::values::{Value, compare};

fn as_codes(value: &Value, builder: &mut PlanBuilder, span: Span) -> Option<WrittenCodes> {
    match value {
        Value::Codes(codes) => Some(codes.clone()),
        _ => builder.fail(value.mismatch(builder, "a code list", span)),
    }
}

impl FunctionCall<'_, '_> {
    pub fn in_system(&mut self) -> Option<Value> {
        let [codes, target] = [0, 1].map(|position| self.argument(position, as_codes));
        let (codes, target) = codes.zip(target)?;
        let CodeSet::System(system) = &*target.set else {
            let error = error!(self.plain[1].span, "expected the name of a system");
            return self
                .lowerer
                .fail(error.help("write it as `in_system(statins, omop_drug_era)`"));
        };
        codes.in_system(&mut self.lowerer.builder, system, self.span).map(Value::Codes)
    }

    pub fn without_descendants(&mut self) -> Option<Value> {
        let codes = self.argument(0, as_codes)?;
        if let Some(list) = codes.set.all_lists().iter().find(|list| list.hierarchical) {
            let system = &list.system;
            let error = error!(self.span, "a code of `{system}` covers all that start with it");
            return self
                .lowerer
                .fail(error.help("for one code alone, write `A where code = \"E11\"`"));
        }
        let set = codes.set.with_each_list(&|list| list.clone().exact());
        Some(Value::Codes(WrittenCodes::written(set, self.span)))
    }

    pub fn with_mapped(&mut self) -> Option<Value> {
        let set =
            self.argument(0, as_codes)?.set.with_each_list(&|list| list.clone().with_mapped());
        Some(Value::Codes(WrittenCodes::written(set, self.span)))
    }

    /// Whether the start or the end of a text, which `cut` gives for a length, is another text.
    pub fn has_part(&mut self, cut: fn(u32) -> Function) -> Option<Value> {
        let [whole, part] = [self.plain[0], self.plain[1]];
        let text = self.lowerer.operand(whole, self.scope)?;
        let wanted = self.lowerer.lower(part, self.scope)?;
        let builder = &mut self.lowerer.builder;
        let text = text.as_type(builder, Type::Category, whole.span)?;
        let length = match wanted.constant(builder) {
            Some(Constant::Text(text)) if !text.is_empty() => text.chars().count() as u32,
            _ => return builder.fail(wanted.mismatch(builder, "some text in quotes", part.span)),
        };
        let found = Value::Node(builder.call(cut(length), [text], Type::Category));
        compare(builder, (&found, whole.span), Comparison::Equal, (&wanted, part.span))
            .map(Value::Node)
    }
}
