//! From what a request sent to the policy that is stored.

use tarn_connector::did_you_mean;
use tarn_proto::{AssetKind, Policy};

use super::rule::Rule;
use crate::{
    Error, Result,
    index::{BUCKET, CATALOG, JOB, SCHEMA, kind_numbers, kind_word},
};

const FIELDS: [&str; 5] = ["type", "content", "kinds", "disabled", "comment"];
const LONGEST_COMMENT: usize = 10_000;

/// The kinds of row that a policy can apply to.
pub(super) fn all_kinds() -> Vec<i32> {
    [vec![CATALOG, SCHEMA, BUCKET, JOB], kind_numbers(&AssetKind::IN_SCHEMA)].concat()
}

pub(super) fn created(given: Policy) -> Result<Policy> {
    updated(Policy::default(), given, &[])
}

pub(super) fn updated(old: Policy, given: Policy, paths: &[String]) -> Result<Policy> {
    if let Some(path) = paths.iter().find(|path| path.as_str() != "*" && !FIELDS.contains(&path.as_str())) {
        let problem = format!("`{path:.100}` cannot be updated. {}", did_you_mean(path, FIELDS));
        return Err(Error::invalid("update_mask", problem));
    }
    let takes = |field: &str, is_set: bool| {
        if paths.is_empty() { is_set } else { paths.iter().any(|path| path == "*" || path == field) }
    };
    checked(Policy {
        r#type: if takes("type", given.r#type != 0) { given.r#type } else { old.r#type },
        content: if takes("content", !given.content.is_empty()) { given.content } else { old.content },
        kinds: if takes("kinds", !given.kinds.is_empty()) { given.kinds } else { old.kinds },
        disabled: if takes("disabled", given.disabled) { given.disabled } else { old.disabled },
        comment: if takes("comment", !given.comment.is_empty()) { given.comment } else { old.comment },
        audit: old.audit,
        ..Policy::default()
    })
}

fn checked(mut policy: Policy) -> Result<Policy> {
    Rule::of(&policy)?;
    if policy.comment.len() > LONGEST_COMMENT {
        let problem = format!("a comment may be at most {LONGEST_COMMENT} bytes long");
        return Err(Error::invalid("policy.comment", problem));
    }
    let known: Vec<&str> = all_kinds().into_iter().map(kind_word).collect();
    if let Some(kind) = policy.kinds.iter().find(|kind| !known.contains(&kind.as_str())) {
        let problem = format!("there is no kind `{kind:.100}`. {}", did_you_mean(kind, known));
        return Err(Error::invalid("policy.kinds", problem));
    }
    policy.kinds.sort_unstable();
    policy.kinds.dedup();
    Ok(policy)
}
