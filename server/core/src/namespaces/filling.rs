//! Filling a page from a source's listing, when some of what it lists is hidden.

use tarn_connector::{Page, PageRequest};

use super::Source;
use crate::{Result, paging::Pager};

/// How much to read at a time once something has been hidden.
const READ_AHEAD: usize = 500;

pub(super) struct Filling<T> {
    pub items: Vec<T>,
    pub pager: Pager,
    /// The source's token for what follows `items`.
    pub token: Option<String>,
    pages: usize,
    has_hidden: bool,
    /// Set to read the last page again, with this size.
    shorter: Option<usize>,
}

/// The length at which a page ends with the last entry that fits, if that is not where it ends.
/// A source's token often holds that entry's name.
fn shorter_length(kept: &[bool], room: usize, has_next: bool) -> Option<usize> {
    let (last, _) = kept.iter().enumerate().filter(|(_, is_kept)| **is_kept).nth(room.checked_sub(1)?)?;
    let rest = &kept[last + 1..];
    (rest.contains(&true) || (has_next && !rest.is_empty())).then_some(last + 1)
}

impl<T> Filling<T> {
    pub fn new(pager: Pager) -> Self {
        let token = pager.of_source().token;
        Self { items: Vec::new(), pager, token, pages: 0, has_hidden: false, shorter: None }
    }

    fn room(&self) -> usize {
        self.pager.size.saturating_sub(self.items.len())
    }

    fn size_to_read(&self) -> usize {
        self.shorter.unwrap_or(if self.has_hidden { self.room().max(READ_AHEAD) } else { self.room() })
    }

    /// Nothing once the page is full. It is given up after `most_pages` only while nothing is hidden.
    pub fn request(&self, most_pages: usize) -> Option<PageRequest> {
        let goes_on = self.room() > 0 && (self.has_hidden || self.pages < most_pages);
        goes_on.then(|| PageRequest { token: self.token.clone(), size: self.size_to_read() })
    }

    /// Takes the source's answer to [`Self::request`], and returns whether its listing has ended.
    pub fn take(
        &mut self,
        source: &Source,
        page: Page<T>,
        shown: &[bool],
        is_wanted: impl Fn(&T) -> bool,
    ) -> Result<bool> {
        let kept: Vec<bool> =
            page.items.iter().zip(shown).map(|(item, shown)| *shown && is_wanted(item)).collect();
        let asked = self.size_to_read();
        self.has_hidden |= shown.contains(&false);
        self.shorter =
            shorter_length(&kept, self.room(), page.next.is_some()).filter(|length| *length < asked);
        if self.shorter.is_some() {
            return Ok(false);
        }
        self.pager.follow(source, &page)?;
        self.pages += 1;
        self.items
            .extend(page.items.into_iter().zip(kept).filter(|(_, is_kept)| *is_kept).map(|(item, _)| item));
        self.token = page.next;
        Ok(self.token.is_none())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_page_is_cut_after_its_last_shown_entry_unless_the_listing_ends() {
        assert_eq!(shorter_length(&[false, true, true], 1, false), Some(2));
        assert_eq!(shorter_length(&[true, false], 1, true), Some(1));
        assert_eq!(shorter_length(&[true, false], 1, false), None);
        assert_eq!(shorter_length(&[false, true], 1, true), None);
        assert_eq!(shorter_length(&[true, false], 2, true), None);
    }
}
