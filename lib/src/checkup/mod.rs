//! The records of an installation and its health.
