//! What decides who is at risk or exposed on a day must be known on that day.
