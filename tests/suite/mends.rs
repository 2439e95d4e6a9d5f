//! Every mend that a diagnostic suggests must compile.
