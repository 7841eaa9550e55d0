//! `${env:NAME}`, which keeps secrets out of files and command lines.

use crate::Failure;

pub type Lookup = fn(&str) -> Option<String>;

const SECRET_WORDS: [&str; 7] = ["token", "secret", "password", "credential", "key", "jaas", "user.info"];

pub fn from_process(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// [`expand`] for a flag's value.
pub fn expanded(text: &str) -> Result<String, Failure> {
    expand(text, from_process).map_err(Failure::Usage)
}

/// Replaces each `${env:NAME}`. Other `${key}`s stay, such as the server's `${secret:NAME.KEY}`, and a
/// variable's value is not expanded again.
pub fn expand(text: &str, lookup: Lookup) -> Result<String, String> {
    let bare = text.strip_prefix('$').filter(|name| is_in_capitals(name) && lookup(name).is_some());
    if let Some(name) = whole_reference(text).filter(|name| is_in_capitals(name)).or(bare) {
        return Err(not_expanded(name));
    }
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, reference)) = rest.split_once("${env:") {
        let Some((name, after)) = reference.split_once('}').filter(|(name, _)| is_variable_name(name)) else {
            return Err("write a variable as ${env:NAME}, with only letters, digits and _ in NAME".to_owned());
        };
        let value = lookup(name)
            .ok_or_else(|| format!("the environment variable {name} is not set; export it and try again"))?;
        expanded.push_str(before);
        expanded.push_str(&value);
        rest = after;
    }
    expanded.push_str(rest);
    Ok(expanded)
}

/// A provider's setting has no `${key}`s of its own, so more of them are surely meant as variables.
pub fn check_setting(key: &str, text: &str) -> Result<(), String> {
    let key = key.to_lowercase();
    let is_secret = SECRET_WORDS.into_iter().any(|word| key.contains(word));
    let mut inside = text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let name = whole_reference(text).filter(|_| is_secret).or_else(|| inside.find(|it| is_in_capitals(it)));
    name.map_or(Ok(()), |name| Err(not_expanded(name)))
}

fn not_expanded(name: &str) -> String {
    format!("a variable is expanded only with `env:`; did you mean ${{env:{name}}}?")
}

/// The `NAME` of a text that is just `${NAME}`.
fn whole_reference(text: &str) -> Option<&str> {
    text.trim().strip_prefix("${")?.strip_suffix('}').filter(|name| is_variable_name(name))
}

fn is_in_capitals(name: &str) -> bool {
    is_variable_name(name)
        && name.starts_with(|first: char| first.is_ascii_uppercase())
        && !name.contains(|letter: char| letter.is_ascii_lowercase())
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}
