//! What hooks leave behind: the journal, the ledger and the notes of pending work.
