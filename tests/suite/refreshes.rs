//! Refreshes of the data that went wrong, and what `diff` says of them.
