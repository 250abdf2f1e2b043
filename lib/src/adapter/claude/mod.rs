//! Claude Code: `projects/<folder>/<session>.jsonl` and the files beside it.
