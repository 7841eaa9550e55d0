//! `tarn access`.

use clap::Subcommand;
use tarn_client::Client;
use tarn_proto::{
    AccessExplanation, AccessReason, AccessStep, ExplainAccessRequest, Grant, ObjectGrant, Privilege,
    names::{Collection, last_part},
};

use super::securable::{principal, resource_name, resource_name_for};
use crate::{
    Failure, Format,
    failure::Result,
    output::{
        Show,
        text::{table, yes_no},
    },
};

/// In place of a privilege.
const OWNER: &str = "OWNER";

#[derive(Subcommand)]
pub enum Verb {
    /// Say whether a user is allowed or denied, and what decides. Exits with 0 either way
    Explain {
        user: String,
        /// Such as SELECT_TABLE; or OWNER, for what only an owner may do
        privilege: String,
        /// A dotted name, `metalake`, or KIND:NAME such as connection:pg
        object: String,
    },
    /// List the grants and denials on an object, and those that it inherits
    List {
        /// A dotted name, `metalake`, or KIND:NAME such as connection:pg
        object: String,
    },
}

pub fn privilege_word(privilege: Privilege) -> String {
    privilege.as_str_name().trim_start_matches("PRIVILEGE_").to_owned()
}

pub fn parse_privilege(typed: &str) -> Result<Privilege> {
    let known = || (1..i32::MAX).map_while(|number| Privilege::try_from(number).ok());
    known().find(|it| privilege_word(*it).eq_ignore_ascii_case(typed.trim())).ok_or_else(|| {
        let words: Vec<String> = known().map(privilege_word).collect();
        Failure::Usage(format!("there is no privilege {typed:?}. Use one of: {}", words.join(", ")))
    })
}

pub fn effect(grant: &Grant) -> String {
    String::from(if grant.deny { "DENY" } else { "ALLOW" })
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    match verb {
        Verb::Explain { user, privilege, object } => {
            let ownership = privilege.eq_ignore_ascii_case(OWNER);
            let privilege = if ownership { Privilege::Unspecified } else { parse_privilege(&privilege)? };
            let request = ExplainAccessRequest {
                user: Collection::Users.name(client.metalake(), &user),
                object: resource_name_for(client, &object, privilege).await?,
                privilege: privilege.into(),
                ownership,
            };
            let reply = client.access().explain_access(request).await?;
            format.one(reply.get_ref())
        }
        Verb::List { object } => {
            let object = resource_name(client, &object).await?;
            format.list(client.list_object_grants(&object)).await
        }
    }
}

fn verdict(is_allowed: bool) -> String {
    String::from(if is_allowed { "allowed" } else { "denied" })
}

fn cause(step: &AccessStep) -> String {
    let (declared, scope) = (privilege_word(step.declared_privilege()), &step.scope_full_name);
    let role = if step.role.is_empty() { "a role".into() } else { format!("role {}", last_part(&step.role)) };
    match step.reason() {
        AccessReason::Administrator => "the administrator may do everything".into(),
        AccessReason::Owned => format!("{} owns {scope}", principal(&step.owner)),
        AccessReason::Granted => format!("{role} grants {declared} on {scope}"),
        AccessReason::Denied => format!("{role} denies {declared} on {scope}"),
        AccessReason::Narrowed => "this key is narrowed to other privileges".into(),
        AccessReason::NotGranted => "no grant or ownership gives it".into(),
        AccessReason::UserDisabled => "the user is disabled".into(),
        AccessReason::Unspecified => String::new(),
    }
}

impl Show for AccessExplanation {
    const HEADER: &'static [&'static str] = &["ACCESS"];

    fn row(&self) -> Vec<String> {
        vec![verdict(self.allowed)]
    }

    fn sections(&self) -> Vec<String> {
        let row = |step: &AccessStep| {
            let needed = match step.privilege() {
                Privilege::Unspecified => OWNER.to_owned(),
                privilege => privilege_word(privilege),
            };
            vec![needed, yes_no(step.allowed), cause(step)]
        };
        vec![table(&["NEEDS", "HAS", "BECAUSE"], self.steps.iter().map(row))]
    }
}

impl Show for ObjectGrant {
    const HEADER: &'static [&'static str] = &["ROLE", "EFFECT", "PRIVILEGE", "ON"];

    fn row(&self) -> Vec<String> {
        let grant = self.grant.clone().unwrap_or_default();
        vec![last_part(&self.role), effect(&grant), privilege_word(grant.privilege()), grant.full_name]
    }
}
