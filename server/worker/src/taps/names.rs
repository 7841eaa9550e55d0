//! From a record's key to a column's name.

/// The ways in which a key can be the same as a field's name, the closest first.
pub const SPELLINGS: [fn(&str) -> String; 3] = [str::to_owned, snake_case, squeezed];

/// Letters of any script are kept, and so is a leading underscore, since `_id` is not `id`.
pub fn snake_case(key: &str) -> String {
    let letters: Vec<char> = key.replace('%', " percent ").replace('#', " number ").chars().collect();
    let (mut name, mut is_after_gap) = (String::new(), false);
    for (index, &letter) in letters.iter().enumerate() {
        if !letter.is_alphanumeric() {
            is_after_gap = true;
            continue;
        }
        let before = index.checked_sub(1).map_or(' ', |index| letters[index]);
        // The S of HTTPServer, but not the D of userIDs.
        let leads_word = || letters[index + 1..].iter().take(2).filter(|it| it.is_lowercase()).count() == 2;
        let is_hump =
            letter.is_uppercase() && (before.is_lowercase() || (before.is_alphanumeric() && leads_word()));
        if (is_after_gap || is_hump) && !name.is_empty() {
            name.push('_');
        }
        name.extend(letter.to_lowercase());
        is_after_gap = false;
    }
    match (name.is_empty(), key.starts_with('_')) {
        (true, _) => "unnamed".to_owned(),
        (false, true) => format!("_{name}"),
        (false, false) => name,
    }
}

/// The same for `userId`, `user_id` and `userid`.
pub fn squeezed(key: &str) -> String {
    snake_case(key)
        .char_indices()
        .filter(|&(index, letter)| index == 0 || letter != '_')
        .map(|it| it.1)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_become_snake_case() {
        for (key, name) in [
            ("EPS Estimate", "eps_estimate"),
            ("Surprise(%)", "surprise_percent"),
            ("userIDs", "user_ids"),
            ("HTTPServer", "http_server"),
            ("\u{feff}Größe  in cm ", "größe_in_cm"),
            ("_id", "_id"),
            ("名前", "名前"),
            ("$", "unnamed"),
        ] {
            assert_eq!(snake_case(key), name);
        }
        assert_eq!([squeezed("userId"), squeezed("_id")], ["userid", "_id"]);
    }
}
