//! Refuses results that must not be pooled.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::base::diagnostic::Diagnostic;
use crate::base::text::join;
use crate::methods::SiteResults;
use crate::results::{Stored, StoredProvenance};

pub(super) fn check(sites: &[SiteResults]) -> Result<(), Vec<Diagnostic>> {
    let mut errors = Vec::new();
    for (at, site) in sites.iter().enumerate().skip(1) {
        let pair = SitePair([&sites[0], site]);
        errors.extend(pair.other_kind_of_data().or_else(|| pair.other_study()));
        errors.extend(sites[..at].iter().find_map(|earlier| SitePair([earlier, site]).same_site()));
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

struct SitePair<'a>([&'a SiteResults; 2]);

fn kind_of_data(provenance: &StoredProvenance) -> &'static str {
    match (provenance.dummy, provenance.simulated) {
        (true, _) => "dummy",
        (false, true) => "simulated",
        (false, false) => "real",
    }
}

/// The keys under which two maps differ.
fn differing_keys([one, other]: [&Map<String, Value>; 2]) -> BTreeSet<&String> {
    one.keys().chain(other.keys()).filter(|key| one.get(*key) != other.get(*key)).collect()
}

impl SitePair<'_> {
    fn provenance(&self) -> [&StoredProvenance; 2] {
        self.0.map(|site| &site.stored.provenance)
    }

    fn error(&self, fault: &str) -> Diagnostic {
        Diagnostic::error(format!("`{}` and `{}` {fault}", self.0[0].name, self.0[1].name))
    }

    fn other_kind_of_data(&self) -> Option<Diagnostic> {
        let [one, other] = self.provenance().map(kind_of_data);
        (one != other).then(|| {
            self.error(&format!("are a mix of {one} and {other} data"))
                .help("pool only results from the same kind of data")
        })
    }

    fn other_study(&self) -> Option<Diagnostic> {
        let provenance = self.provenance();
        let lists = differing_keys(provenance.map(|site| &site.code_lists));
        let lists = join(lists.iter().map(|name| format!("`{name}`")), "and");
        if !self.have_one_text() {
            let note = match self.0.map(|site| &site.stored.title) {
                [one, other] if one != other => format!("their titles are “{one}” and “{other}”"),
                _ if !lists.is_empty() => format!("their code lists differ in {lists}"),
                _ => "the study’s text differs, or that of a file which it uses".to_owned(),
            };
            return Some(self.error("are results of different studies").note(note).help(
                "run the same files at every site, and give each site’s own data.toml with `--data`",
            ));
        }
        let params = differing_keys(provenance.map(|site| &site.params));
        if !params.is_empty() {
            let error = self.error("were run with different parameters");
            let error = params.into_iter().fold(error, |error, name| {
                let values = provenance.map(|site| site.params.get(name).and_then(Value::as_str));
                let [one, other] = values.map(|value| value.unwrap_or("absent"));
                error.note(format!("`{name}` is {one} at the first, and {other} at the second"))
            });
            return Some(error.help("run every site with the same `--set`"));
        }
        (!lists.is_empty()).then(|| {
            self.error("were run with different code lists")
                .note(format!("they differ in {lists}"))
                .help("give every site the same files of codes")
        })
    }

    /// Earlier releases have only the hash of each file, whose name may differ.
    fn have_one_text(&self) -> bool {
        let provenance = self.provenance();
        let [one, other] = provenance
            .map(|site| BTreeSet::from_iter(site.study_files.values().map(Value::as_str)));
        let [digest, other_digest] = provenance.map(|site| &site.study_digest);
        one == other || digest.is_some() && digest == other_digest
    }

    /// A warehouse has another digest for the same rows. Dummy people are the same at every site.
    fn same_site(&self) -> Option<Diagnostic> {
        let [one, other]: [&Stored; 2] = self.0.map(|site| &site.stored);
        let has_same_results = one.results == other.results
            && one.appendices.get("data") == other.appendices.get("data");
        let is_same =
            one.provenance.data_digest == other.provenance.data_digest || has_same_results;
        (is_same && !one.provenance.dummy).then(|| {
            self.error("are from the same data, so the same site would count twice")
                .help("leave one of them out")
        })
    }
}
