//! A project's history, gathered from its sessions and their summaries.
