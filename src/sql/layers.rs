//! A query in which columns are worked out from one another, each once.

use std::collections::BTreeMap;

use super::steps::plain_name;
use super::tree::*;

#[derive(Default)]
pub(super) struct Layers {
    /// Each layer's columns, which may use those of the layers before it.
    layers: Vec<Vec<SelectItem>>,
    layer_of: BTreeMap<Ident, usize>,
}

impl Layers {
    /// A column with this value.
    pub fn define(&mut self, name: &str, value: Sql) -> Sql {
        let mut layer = 0;
        value.visit_columns(&mut |_, column| {
            layer = layer.max(self.layer_of.get(column).map_or(0, |earlier| earlier + 1));
        });
        self.layers.resize(self.layers.len().max(layer + 1), Vec::new());
        let known = self.layers[layer].iter().find(|item| item.value == value);
        if let Some(name) = known.and_then(|item| item.alias.as_ref()) {
            return name.into();
        }
        let name = Ident::from(format!("v{}_{}", self.layer_of.len() + 1, plain_name(name)));
        self.layers[layer].push(value.named(&name));
        self.layer_of.insert(name.clone(), layer);
        name.into()
    }

    /// Gives `outer` its `FROM`: the rows, with all columns that have been defined.
    pub fn query(&self, dialect: DialectRef, rows: Select, outer: Select) -> Select {
        if dialect.profile().prefers_subqueries {
            return self.nested(rows, outer);
        }
        let mut query = outer.with(pass(0), rows.fenced());
        for (at, layer) in self.layers.iter().enumerate() {
            query = query.with(pass(at + 1), select(("*", &layer[..])).from(pass(at)).fenced());
        }
        query.from(pass(self.layers.len()))
    }

    /// The same as subqueries, for where `WITH` cannot stand.
    pub fn nested(&self, rows: Select, outer: Select) -> Select {
        let inner = self.layers.iter().fold(rows, |inner, layer| {
            select(("*", &layer[..])).from(inner.alias("pass")).fenced()
        });
        outer.from(inner.alias("pass"))
    }
}

fn pass(number: usize) -> Ident {
    format!("pass_{number}").into()
}
