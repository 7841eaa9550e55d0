//! Telling a misspelt key from one that is meant to be different.

use crate::secrets::looks_secret;

/// The known key that `typed` is a typo of, or that differs only in case, separators or Gravitino's prefix.
pub fn near_miss<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = letters(typed);
    let near = known.into_iter().filter_map(|key| Some((slips(&typed, key)?, key)));
    near.min_by_key(|(slips, _)| *slips).map(|(_, key)| key)
}

fn letters(key: &str) -> String {
    let key = key.to_lowercase();
    key.trim_start_matches("gravitino.bypass.").chars().filter(|letter| letter.is_alphanumeric()).collect()
}

/// How many slips make `typed` of `key`, if they are few enough for its length.
fn slips(typed: &str, key: &str) -> Option<usize> {
    let meant = letters(key);
    if typed.len().abs_diff(meant.len()) > 2 {
        return None;
    }
    let most = match meant.len() {
        // `cost` is not a slip for `host`, but `hots` is.
        0..=4 => {
            usize::from(typed.len() == meant.len() && meant.chars().all(|letter| typed.contains(letter)))
        }
        10.. => 2,
        8 | 9 if looks_secret(key) => 2,
        _ => 1,
    };
    Some(strsim::osa_distance(typed, &meant)).filter(|slips| *slips <= most)
}

#[cfg(test)]
mod tests {
    use super::*;

    const KNOWN: [&str; 7] = ["host", "user", "token", "password", "sslmode", "location", "client_secret"];

    #[test]
    fn a_typo_or_another_spelling_is_a_near_miss() {
        for (typed, meant) in [
            ("tokn", "token"),
            ("hots", "host"),
            ("passwd", "password"),
            ("sslMode", "sslmode"),
            ("ssl-mode", "sslmode"),
            ("gravitino.bypass.sslmode", "sslmode"),
            ("clientSecrte", "client_secret"),
        ] {
            assert_eq!(near_miss(typed, KNOWN), Some(meant), "{typed}");
        }
    }

    #[test]
    fn another_word_is_not() {
        for typed in ["cost", "port", "users", "team", "rotation", "gravitino.bypass.fetchSize", ""] {
            assert_eq!(near_miss(typed, KNOWN), None, "{typed}");
        }
    }
}
