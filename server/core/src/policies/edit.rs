//! From what a request sent to the policy that is stored.

use tarn_connector::did_you_mean;
use tarn_proto::{AssetKind, Policy};

use super::rule::Rule;
use crate::{
    Error, Result,
    index::{BUCKET, CATALOG, JOB, SCHEMA, kind_numbers, kind_word},
    update_mask::Replaced,
};

const LONGEST_COMMENT: usize = 10_000;

/// The kinds of row that a policy can apply to.
pub(super) fn all_kinds() -> Vec<i32> {
    [vec![CATALOG, SCHEMA, BUCKET, JOB], kind_numbers(&AssetKind::IN_SCHEMA)].concat()
}

pub(super) fn created(given: Policy) -> Result<Policy> {
    updated(Policy::default(), given, &[])
}

pub(super) fn updated(old: Policy, given: Policy, paths: &[String]) -> Result<Policy> {
    let fields = [
        ("type", given.r#type != 0),
        ("content", !given.content.is_empty()),
        ("kinds", !given.kinds.is_empty()),
        ("disabled", given.disabled),
        ("comment", !given.comment.is_empty()),
    ];
    let replaced = Replaced::of(paths, &fields)?;
    checked(Policy {
        r#type: replaced.pick("type", given.r#type, &old.r#type),
        content: replaced.pick("content", given.content, &old.content),
        kinds: replaced.pick("kinds", given.kinds, &old.kinds),
        disabled: replaced.pick("disabled", given.disabled, &old.disabled),
        comment: replaced.pick("comment", given.comment, &old.comment),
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
