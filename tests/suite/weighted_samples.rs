//! Tables and shares of matched and weighted samples.
