//! `network`: which items come before which, and each item's place in that graph.

mod compute;
mod present;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::flows::{FLOWS, STEPS};
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{KEEP, TOP};
use crate::plan::{Role, Setting, Signature, Varied, Yields};
use crate::results::Draft;

pub static NETWORK: Method = Method {
    signature: Signature {
        name: "network",
        summary: "A directed graph of which items come before which",
        technique: "built a directed network of the order in which items first occurred",
        settings: &[
            Setting { name: "items", role: Role::Items { need_dates: true }, meaning: "the nodes" },
            Setting::count("min_people", 1, "the fewest people that make a node or an edge"),
            TOP,
            KEEP,
        ],
        at_least_one: &[&["items"]],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "nodes",
                "edges",
                "average_degree",
                "average_clustering",
            ],
            tables: &[
                ("metrics", &present::METRICS),
                ("transitions", &["label", "people"]),
                STEPS,
                FLOWS,
                ("vary", &["people", "pagerank"]),
            ],
        },
        varied: Varied { table: "metrics", estimate: None },
        only_counts: true,
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    compute::compute(input).map(|results| present::present(input, &results, draft))
}
