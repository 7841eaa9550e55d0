//! From what people type to a label's name.

use tarn_proto::names;

use crate::{Error, Result, record::check_name};

/// Stands for the items that have no label.
const UNCATALOGED: &str = "Uncataloged";

fn cleaned(typed: &str) -> String {
    let mut name = typed.split_whitespace().collect::<Vec<_>>().join("_");
    name.retain(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '-'));
    name
}

pub(super) fn means_none(typed: &str) -> bool {
    typed.trim().is_empty() || cleaned(typed).eq_ignore_ascii_case(UNCATALOGED)
}

/// The name that a label would get. It fails for what means no label.
pub(crate) fn clean_name(typed: &str) -> Result<String> {
    let name = cleaned(typed);
    if name.eq_ignore_ascii_case(UNCATALOGED) {
        let problem = format!("{UNCATALOGED} is not a label; it stands for the items that have none");
        return Err(Error::invalid("label", problem));
    }
    if name.is_empty() {
        return Err(Error::invalid("label", "a label's name needs a letter, a digit, `_` or `-`"));
    }
    check_name("label", &name).map(|()| name)
}

/// Empty for what means no label.
pub(crate) fn clean_name_or_none(typed: &str) -> Result<String> {
    if means_none(typed) { Ok(String::new()) } else { clean_name(typed) }
}

/// A name that may be empty, as people know it.
pub(super) fn shown(name: &str) -> &str {
    if name.is_empty() { UNCATALOGED } else { name }
}

/// For messages, such as `label sales`.
pub(super) fn words(name: &str) -> String {
    format!("label {:.255}", names::full_name([name]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blanks_become_underscores_and_other_signs_are_dropped() {
        let cases =
            [(" Market \t data\r\n", "Market_data"), ("a/b.c!", "abc"), ("\u{feff}Größe-2", "Größe-2")];
        for (typed, name) in cases {
            assert_eq!(clean_name(typed).unwrap(), name);
        }
    }

    #[test]
    fn only_what_means_no_label_clears_one() {
        for typed in ["", "  ", "Uncataloged", "uncataloged "] {
            assert_eq!(clean_name_or_none(typed).unwrap(), "");
            assert!(clean_name(typed).is_err(), "{typed:?}");
        }
        assert!(clean_name_or_none("?!").is_err());
        assert!(clean_name_or_none(&"x".repeat(256)).is_err());
    }
}
