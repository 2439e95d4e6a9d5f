//! A query in which columns are worked out from one another, each once.

use std::collections::BTreeMap;

use super::Dialect;
use super::steps::{indented, plain_name, select};

pub(super) struct Layers {
    dialect: Dialect,
    /// Each layer's columns, which may use those of the layers before it.
    layers: Vec<Vec<String>>,
    names: BTreeMap<String, String>,
    layer_of: BTreeMap<String, usize>,
}

impl Layers {
    pub fn new(dialect: Dialect) -> Layers {
        Layers { dialect, layers: Vec::new(), names: BTreeMap::new(), layer_of: BTreeMap::new() }
    }

    /// The name of a column with this value.
    pub fn define(&mut self, name: &str, value: String) -> String {
        if let Some(known) = self.names.get(&value) {
            return known.clone();
        }
        let words = value.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let layer =
            words.filter_map(|word| self.layer_of.get(word)).max().map_or(0, |last| last + 1);
        let name = format!("v{}_{}", self.names.len() + 1, plain_name(name));
        self.layers.resize(self.layers.len().max(layer + 1), Vec::new());
        self.layers[layer].push(format!("{value} AS {name}"));
        self.layer_of.insert(name.clone(), layer);
        self.names.insert(value, name.clone());
        name
    }

    /// `rows` is a query. `last` may go on after the `FROM`.
    pub fn query(&self, rows: &str, columns: &str, last: &str) -> String {
        // Spark takes time for a chain of `WITH` clauses that grows with its length squared.
        if self.dialect == Dialect::Spark {
            return self.nested(rows, columns) + last;
        }
        let mut parts = vec![format!(
            "WITH pass_0 AS {}",
            indented(&format!("{rows}{}", self.dialect.fence()))
        )];
        for (at, layer) in self.layers.iter().enumerate() {
            let query = self.layer(layer, &format!("pass_{at}"));
            parts.push(format!("pass_{} AS {}", at + 1, indented(&query)));
        }
        format!("{}\n{columns}\nFROM pass_{}{last}", parts.join(", "), self.layers.len())
    }

    /// The same as subqueries, for where `WITH` cannot stand.
    pub fn nested(&self, rows: &str, columns: &str) -> String {
        let wrap = |inner: String, layer: &Vec<String>| {
            self.layer(layer, &format!("(\n{inner}\n) AS pass"))
        };
        format!("{columns} FROM (\n{}\n) AS pass", self.layers.iter().fold(rows.to_owned(), wrap))
    }

    fn layer(&self, columns: &[String], from: &str) -> String {
        let columns = ["*"].into_iter().chain(columns.iter().map(String::as_str));
        format!("{}\nFROM {from}{}", select(columns), self.dialect.fence())
    }
}
