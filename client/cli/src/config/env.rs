//! `${env:NAME}`, which keeps secrets out of files and command lines.

pub type Lookup = fn(&str) -> Option<String>;

pub fn from_process(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// Replaces each `${env:NAME}`. Other `${key}`s stay, and a variable's value is not expanded again.
pub fn expand(text: &str, lookup: Lookup) -> Result<String, String> {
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

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}
