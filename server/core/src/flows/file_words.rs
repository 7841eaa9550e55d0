//! The worker names a file's options by their flags. A flow's author types keys.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Text in double quotes is the file's own, so it is matched only to be left alone.
static FLAG: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r#""(?:[^"\\]|\\.)*""#,
        r"|--type (?:'(?<quoted>.+?)|(?<column>[\w.-]+))=(?<type>\w+)'?",
        r"|--(?<switch>no-header|pad-short-rows|decimal-comma)\b",
        r"|--(?<key>type|format|delimiter|encoding|date-format|skip-lines|skip-last-rows)\b",
        r"(?: (?<value>\d+|'[^']*'|(?:windows|utf)-\w+))?",
    );
    Regex::new(pattern).expect("a valid pattern")
});

fn as_key(found: &Captures<'_>) -> String {
    let part = |name: &str| found.name(name).map(|it| it.as_str());
    let column = part("quoted").map(|it| format!("{it:?}")).or(part("column").map(String::from));
    if let (Some(column), Some(word)) = (column, part("type")) {
        return format!("`column_types: {{{column}: {word}}}`");
    }
    match (part("switch"), part("key"), part("value")) {
        (Some(switch), ..) => format!("`{}: true`", switch.replace('-', "_")),
        (_, Some("type"), _) => "`column_types`".to_owned(),
        (_, Some(key), Some(value)) => format!("`{}: {value}`", key.replace('-', "_")),
        (_, Some(key), None) => format!("`{}`", key.replace('-', "_")),
        _ => found[0].to_owned(),
    }
}

pub(super) fn with_keys_for_flags(message: &str) -> String {
    FLAG.replace_all(message, as_key).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_become_keys_and_the_files_text_stays() {
        for (given, expected) in [
            ("give --no-header, or --skip-lines 2 if", "give `no_header: true`, or `skip_lines: 2` if"),
            (
                "has \"--type\"; give --delimiter or --type",
                "has \"--type\"; give `delimiter` or `column_types`",
            ),
            ("--type b=bigint if", "`column_types: {b: bigint}` if"),
            ("--type 'a b=string' if", "`column_types: {\"a b\": string}` if"),
            ("such as --date-format '%d.%m.%Y'", "such as `date_format: '%d.%m.%Y'`"),
        ] {
            assert_eq!(with_keys_for_flags(given), expected);
        }
    }
}
