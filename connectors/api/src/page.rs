/// Which page of a listing to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PageRequest {
    /// The previous page's `next`.
    pub token: Option<String>,
    /// At least 1. A page may hold fewer.
    pub size: usize,
}

impl PageRequest {
    pub fn first(size: usize) -> Self {
        Self { token: None, size }
    }
}

/// Part of a listing. Only a missing `next` ends it; an empty page does not.
#[derive(Clone, Debug, PartialEq)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

impl<T> Page<T> {
    pub fn last(items: Vec<T>) -> Self {
        Self { items, next: None }
    }

    /// Pages a source that can only list everything at once. The token is the last key, so that
    /// objects that come and go between pages do not shift the rest.
    pub fn of_all(mut items: Vec<T>, request: &PageRequest, key: impl Fn(&T) -> String) -> Self {
        if let Some(after) = &request.token {
            items.retain(|item| key(item) > *after);
        }
        items.sort_by_cached_key(&key);
        Self::of_sorted(items, request.size, key)
    }

    /// Cuts items that are in key order. Read one more than `size` to learn whether others follow.
    pub fn of_sorted(mut items: Vec<T>, size: usize, key: impl Fn(&T) -> String) -> Self {
        let has_more = items.len() > size;
        items.truncate(size);
        let next = items.last().filter(|_| has_more).map(key);
        Self { items, next }
    }

    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(convert).collect(), next: self.next }
    }
}
