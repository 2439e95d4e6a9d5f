//! Data files that change while a run reads them.
