//! The records of a recovery.
