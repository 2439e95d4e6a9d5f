//! Methods that make a graph of items.

mod counts;
pub(super) mod flows;
mod metrics;
mod network;
mod transitions;

pub(super) use network::NETWORK;
pub(super) use transitions::people_with;
