//! All that a site's vocabulary puts above the codes of the needed events.

use std::collections::BTreeSet;

use super::loader::Loader;
use super::vocabulary::ConceptTables;
use crate::base::diagnostic::Diagnostic;
use crate::data::Ancestors;
use crate::data::mapping::Ancestry;
use crate::sql::tree::*;

impl Loader<'_> {
    /// Tables of `code_system`, `code` and `ancestor`.
    pub fn ancestors(
        &mut self,
        systems: &BTreeSet<String>,
        events: &Ident,
        concepts: Option<&ConceptTables>,
    ) -> Result<Vec<Ident>, Diagnostic> {
        let mut tables = Vec::new();
        for system in systems {
            let mut queries = Vec::new();
            let ancestry = self.mapping.systems.get(system).and_then(|it| it.ancestry.as_ref());
            if let Some(Ancestry::Listed(source, above, below)) = ancestry {
                let rows = self.rows(source, &[*above, *below])?;
                let mut cells = rows.reader();
                let [above, below] =
                    [*above, *below].map(|slot| cells.normal_code(slot, self.mapping, system));
                queries.push(
                    cells.query(select((above.named("ancestor"), below.named("descendant")))),
                );
            }
            if let Some((table, concepts)) =
                Ancestors::of_concepts(self.mapping, system).zip(concepts)
            {
                let is_of_system = col("code_system").equals(string(system));
                queries.push(self.concept_pairs(table, &concepts.table, is_of_system)?.0);
            }
            for pairs in queries {
                let used = select_distinct(("code_system", "code"))
                    .from(events)
                    .filter(col("code_system").equals(string(system)));
                let query = select_distinct(("used.code_system", "used.code", "pairs.ancestor"))
                    .from(pairs.alias("pairs"))
                    .join(used.alias("used"), col("used.code").equals("pairs.descendant"))
                    .filter(col("pairs.ancestor").not_null());
                let comment = format!("What lies above the codes of {system}.");
                tables.push(self.steps.table(&format!("{system} ancestors"), &comment, query));
            }
        }
        Ok(tables)
    }
}
