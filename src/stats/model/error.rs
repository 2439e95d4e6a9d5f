//! Why a model, or one of its columns, has no estimate.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ModelError {
    NoConvergence,
    TooFewClusters,
    /// The column is constant wherever rows are compared, or others add up to it.
    Aliased,
    /// The likelihood keeps rising as the column's coefficient grows.
    Infinite,
    /// The column's robust variance is about 0, as when it rests on one cluster.
    NoVariance,
    /// The model leaves no residuals from which to tell the variance.
    ExactFit,
}
