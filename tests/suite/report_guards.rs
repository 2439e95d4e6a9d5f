//! Nothing replaces or pollutes a real report.
