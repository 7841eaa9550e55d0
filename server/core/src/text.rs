//! Keeping texts within bounds. Lengths are in bytes.

use std::borrow::Borrow;

/// Its start, with `…` if there was more.
pub(crate) fn abridged(text: &str, longest: usize) -> String {
    let kept = &text[..text.floor_char_boundary(longest)];
    if kept.len() < text.len() { format!("{kept}…") } else { kept.to_owned() }
}

pub(crate) fn end_of(text: &str, longest: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(longest))..]
}

/// Such as `a, b and 3 more`.
pub(crate) fn some_of<S: Borrow<str>>(names: &[S], most: usize) -> String {
    let first: String = names[..names.len().min(most)].join(", ");
    if names.len() > most { format!("{first} and {} more", names.len() - most) } else { first }
}
