//! Methods that make a graph of items.

mod counts;
mod metrics;
mod network;
mod transitions;

pub(super) use network::NETWORK;
