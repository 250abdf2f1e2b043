//! The daemon as the other programs see it.
