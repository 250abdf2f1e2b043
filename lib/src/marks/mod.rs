//! What is done, failed or due, and what has been spent.
