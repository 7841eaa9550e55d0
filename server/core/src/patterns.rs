//! Regular expressions that callers write.

use regex::{Regex, RegexBuilder};

const LARGEST_COMPILED: usize = 1 << 20;

/// The error is the cause alone, without the library's drawing of the pattern or a full stop.
pub(crate) fn compile(text: &str) -> Result<Regex, String> {
    RegexBuilder::new(text).size_limit(LARGEST_COMPILED).build().map_err(|error| {
        let whole = error.to_string();
        whole.rsplit("error: ").next().unwrap_or_default().trim().trim_end_matches('.').to_owned()
    })
}
