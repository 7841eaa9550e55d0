//! What the content of a built-in policy means.

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use tarn_proto::{Policy, PolicyType};

use super::facts::Facts;
use crate::{Error, Result, record::check_name};

const CONTENT: &str = "policy.content";
const LARGEST_CONTENT: usize = 64 << 10;
const LONGEST_PATTERN: usize = 1000;
const LARGEST_COMPILED_PATTERN: usize = 4 << 20;
const MOST_TAGS: usize = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OwnerContent {
    accept_inherited: Option<bool>,
    accept_source_owner: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DescriptionContent {
    min_length: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TagContent {
    any_of: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NamingContent {
    pattern: String,
}

pub(super) enum Rule {
    Owner {
        accepts_inherited: bool,
        accepts_source_owner: bool,
    },
    Description {
        min_length: usize,
    },
    /// Empty means any tag.
    Tag {
        any_of: Vec<String>,
    },
    Naming {
        pattern: String,
        whole: Regex,
    },
}

fn parsed<T: DeserializeOwned>(content: &str) -> Result<T> {
    serde_json::from_str(if content.is_empty() { "{}" } else { content })
        .map_err(|error| Error::invalid(CONTENT, format!("the content is wrong: {:.300}", error.to_string())))
}

fn naming(pattern: String) -> Result<Rule> {
    if !(1..=LONGEST_PATTERN).contains(&pattern.len()) {
        return Err(Error::invalid(
            CONTENT,
            format!("`pattern` must have from 1 to {LONGEST_PATTERN} bytes"),
        ));
    }
    let compile = |text: &str| {
        let compiled = RegexBuilder::new(text).size_limit(LARGEST_COMPILED_PATTERN).build();
        compiled.map_err(|error| Error::invalid(CONTENT, format!("`pattern` is wrong: {error}")))
    };
    // Alone first, or `a)|(b` would get out of the group.
    compile(&pattern)?;
    Ok(Rule::Naming { whole: compile(&format!("^(?:{pattern})$"))?, pattern })
}

impl Rule {
    /// Fails unless the content suits the type. A custom policy has no rule.
    pub fn of(policy: &Policy) -> Result<Option<Self>> {
        let content = policy.content.as_str();
        if content.len() > LARGEST_CONTENT {
            let problem = format!("the content may be at most {} KiB", LARGEST_CONTENT >> 10);
            return Err(Error::invalid(CONTENT, problem));
        }
        parsed::<Map<String, Value>>(content)?;
        let rule = match policy.r#type() {
            PolicyType::Unspecified => return Err(Error::invalid("policy.type", "a policy needs a type")),
            PolicyType::Custom => return Ok(None),
            PolicyType::RequireOwner => {
                let content: OwnerContent = parsed(content)?;
                Self::Owner {
                    accepts_inherited: content.accept_inherited.unwrap_or(true),
                    accepts_source_owner: content.accept_source_owner.unwrap_or(false),
                }
            }
            PolicyType::RequireDescription => match parsed::<DescriptionContent>(content)?.min_length {
                Some(0) => return Err(Error::invalid(CONTENT, "`min_length` must be at least 1")),
                min_length => Self::Description { min_length: min_length.unwrap_or(1) },
            },
            PolicyType::RequireTag => {
                let any_of = parsed::<TagContent>(content)?.any_of.unwrap_or_default();
                if any_of.len() > MOST_TAGS {
                    return Err(Error::invalid(
                        CONTENT,
                        format!("`any_of` may name at most {MOST_TAGS} tags"),
                    ));
                }
                any_of.iter().try_for_each(|name| check_name(CONTENT, name))?;
                Self::Tag { any_of }
            }
            PolicyType::NamingPattern => naming(parsed::<NamingContent>(content)?.pattern)?,
        };
        Ok(Some(rule))
    }

    /// How an object breaks the rule, if it does.
    pub fn problem(&self, facts: &Facts) -> Option<String> {
        match self {
            Self::Owner { accepts_inherited, accepts_source_owner } => {
                let is_owned = facts.has_own_owner
                    || (*accepts_inherited && facts.has_inherited_owner)
                    || (*accepts_source_owner && facts.has_source_owner);
                let problem =
                    if facts.has_inherited_owner { "has no owner of its own" } else { "has no owner" };
                (!is_owned).then(|| problem.into())
            }
            Self::Description { .. } if facts.description_length == 0 => Some("has no description".into()),
            Self::Description { min_length } => (facts.description_length < *min_length)
                .then(|| format!("has a description of fewer than {min_length} characters")),
            Self::Tag { any_of } if any_of.is_empty() => facts.tags.is_empty().then(|| "has no tag".into()),
            Self::Tag { any_of } => (!any_of.iter().any(|name| facts.tags.contains(name)))
                .then(|| format!("has none of the tags {:.300}", any_of.join(", "))),
            Self::Naming { pattern, whole } => {
                (!whole.is_match(&facts.name)).then(|| format!("has a name that does not match {pattern}"))
            }
        }
    }
}
