//! Summaries, and the other records that a model helps to make.
