//! Names and descriptions out of a document's text.

use std::collections::HashSet;

/// One line of at most so many characters, with nothing that a terminal would obey.
pub(super) fn line(text: &str, longest: usize) -> String {
    let is_gap = |letter: char| {
        letter.is_whitespace()
            || letter.is_control()
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let start: String = text.chars().take(4 * longest).collect();
    let joined = start.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if joined.chars().count() <= longest {
        return joined;
    }
    joined.chars().take(longest - 1).chain(['…']).collect()
}

/// For comparing names: `next_page`, `nextPage` and `Next-Page` are all `nextpage`.
pub(super) fn folded(name: &str) -> String {
    name.chars().take(200).filter(char::is_ascii_alphanumeric).map(|it| it.to_ascii_lowercase()).collect()
}

/// Whether the folded name is one of `names`, which spaces separate.
pub(super) fn is_among(name: &str, names: &str) -> bool {
    let name = folded(name);
    names.split_whitespace().any(|it| it == name)
}

/// `listHTTPRoutes` is `list_http_routes`.
pub(super) fn snake_case(name: &str, longest: usize) -> String {
    let letters: Vec<char> = name.chars().take(4 * longest).collect();
    let mut snake = String::new();
    for (index, letter) in letters.iter().enumerate().filter(|(_, it)| it.is_ascii_alphanumeric()) {
        let before = index.checked_sub(1).map_or(' ', |it| letters[it]);
        let ends_acronym = letters.get(index + 1).is_some_and(char::is_ascii_lowercase);
        let starts_word = !before.is_ascii_alphanumeric()
            || (letter.is_ascii_uppercase() && (!before.is_ascii_uppercase() || ends_acronym));
        if starts_word && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake.truncate(longest);
    snake.trim_end_matches('_').to_owned()
}

/// Numbers the name if it is taken, and takes it.
pub(super) fn unique(name: &str, taken: &mut HashSet<String>) -> String {
    let (mut free, mut number) = (name.to_owned(), 1);
    while !taken.insert(free.to_ascii_lowercase()) {
        number += 1;
        free = format!("{name}_{number}");
    }
    free
}
