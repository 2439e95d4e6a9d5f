//! The clusters of terms, as tables and a map.

use super::counts::PairWriter;
use crate::base::text::thousands;
use crate::methods::comorbidity::compute::{ComorbidityResults, TermNetwork};
use crate::phrase;
use crate::results::*;

const DRAWN_NODES: usize = 600;
const DRAWN_EDGES: usize = 1500;
const NAMED_IN_A_CLUSTER: usize = 8;

impl PairWriter<'_> {
    pub fn clusters(&mut self) {
        let ComorbidityResults { items, network, .. } = self.results;
        let (kept, shown) = self.input.kept_and_shown();
        for term in network.by_degree.iter().copied().take(kept) {
            let number = network.cluster_of[term].map(|at| (at + 1) as f64);
            let cells = [
                ("people", self.margin(term)[0].into()),
                ("label", self.draft.label(items[term].name())),
                ("cluster", self.draft.plain_number(number, Format::Whole)),
                ("degree", self.draft.size(network.degrees[term])),
            ];
            self.draft.row("clusters", &items[term].key, cells);
        }
        if network.clusters.is_empty() {
            return;
        }
        let draft = &mut *self.draft;
        let count = draft.size(network.clusters.len());
        let length = draft.plain_number(network.description_length, Format::Decimals(1));
        draft.set_values(["clusters", "description_length"], [count, length]);
        map(self.results, draft);
        let caption = "The clusters, each with its best-connected terms.";
        let mut grid = Grid { text_columns: 2, ..Grid::new(caption, ["Cluster", "Terms", "Size"]) };
        for (terms, number) in network.clusters.iter().zip(1..).take(shown) {
            let titles = terms.iter().take(NAMED_IN_A_CLUSTER).map(|term| items[*term].title());
            let rest = if terms.len() > NAMED_IN_A_CLUSTER { "; and others" } else { "" };
            let titles = phrase![Vec::from_iter(titles).join("; "), rest];
            grid.row(format!("{number}"), [titles, draft.size(terms.len()).into()]);
        }
        grid.note("A cluster holds terms with a like pattern of pairs, which need not be pairs with one another. Clusters are those of a stochastic block model with the least description length that the search found.");
        draft.show(grid);
    }
}

fn map(results: &ComorbidityResults, draft: &mut Draft) {
    let TermNetwork { significant, by_degree, cluster_of, .. } = &results.network;
    let mut terms = by_degree.clone();
    terms.retain(|term| cluster_of[*term].is_some());
    let all = terms.len();
    terms.truncate(DRAWN_NODES);
    terms.sort_by_key(|term| cluster_of[*term]);
    let edges = results.network.edges_among(&terms).take(DRAWN_EDGES);
    let edges = Vec::from_iter(edges.map(|(one, other)| (one as usize, other as usize, None)));
    let [nodes, pairs] = [terms.len().to_string(), thousands(edges.len() as u64)];
    let part = match terms.len() < all || edges.len() < significant.len() {
        true => format!(
            " Only the {nodes} best-connected terms and their {pairs} strongest pairs are drawn."
        ),
        false => String::new(),
    };
    let focus = results.trajectory.as_ref().map(|trajectory| trajectory.focus);
    let marked = terms.iter().position(|term| Some(*term) == focus);
    let of_focus = if marked.is_some() { " The pairs of the term in focus are red." } else { "" };
    let nodes =
        terms.iter().map(|term| (results.items[*term].title(), cluster_of[*term])).collect();
    let caption = format!(
        "The network of significant pairs, with terms coloured and numbered by cluster.{of_focus}{part}"
    );
    draft.show_figure("map", caption, Chart::Ring(Ring { nodes, edges, marked }));
}
