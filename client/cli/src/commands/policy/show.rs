//! How policies look to people.

use tarn_proto::{AppliedPolicy, Policy, PolicyViolation, names::last_part};

use super::TYPES;
use crate::output::{
    Facts, Show,
    text::{fact, yes_no},
};

fn type_word(policy: &Policy) -> String {
    TYPES.into_iter().find(|(_, known)| *known == policy.r#type()).map_or("", |(word, _)| word).into()
}

impl Show for Policy {
    const HEADER: &'static [&'static str] = &["NAME", "TYPE", "KINDS", "ENABLED", "COMMENT"];

    fn row(&self) -> Vec<String> {
        let kinds = if self.kinds.is_empty() { "all".into() } else { self.kinds.join(",") };
        vec![last_part(&self.name), type_word(self), kinds, yes_no(!self.disabled), self.comment.clone()]
    }

    fn more_facts(&self) -> Facts {
        let creator = self.audit.as_ref().map(|audit| audit.creator.clone()).unwrap_or_default();
        vec![fact("content", &self.content), fact("creator", creator), fact("etag", &self.etag)]
    }
}

impl Show for AppliedPolicy {
    const HEADER: &'static [&'static str] = &["POLICY", "TYPE", "INHERITED FROM", "IN FORCE"];

    fn row(&self) -> Vec<String> {
        let policy = self.policy.clone().unwrap_or_default();
        vec![last_part(&policy.name), type_word(&policy), self.inherited_from.clone(), yes_no(self.in_force)]
    }
}

impl Show for PolicyViolation {
    const HEADER: &'static [&'static str] = &["OBJECT", "POLICY", "PROBLEM"];

    fn row(&self) -> Vec<String> {
        let object = self.object.as_ref().map(|object| object.full_name.clone()).unwrap_or_default();
        vec![object, self.policy.clone(), self.problem.clone()]
    }
}
