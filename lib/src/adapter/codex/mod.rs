//! Codex: the rollouts under `sessions/` and `archived_sessions/`.
