//! Thompson sampling over arms.
