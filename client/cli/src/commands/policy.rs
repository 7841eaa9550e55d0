//! `tarn policy`.

mod show;

use std::path::PathBuf;

use clap::{
    Args, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use futures::{TryStreamExt, stream};
use prost_types::FieldMask;
use tarn_client::Client;
use tarn_proto::{
    AttachPoliciesRequest, CreatePolicyRequest, DeletePolicyRequest, DetachPoliciesRequest, GetPolicyRequest,
    Policy, PolicyType, RenamePolicyRequest, UpdatePolicyRequest,
};

use super::{
    args::Etag,
    masks::{mask_of, paths_of},
    securable::resource_name,
    tag::{listed_names, report},
};
use crate::{Failure, Format, config, failure::Result, output::note};

const TYPES: [(&str, PolicyType); 5] = [
    ("custom", PolicyType::Custom),
    ("require-owner", PolicyType::RequireOwner),
    ("require-description", PolicyType::RequireDescription),
    ("require-tag", PolicyType::RequireTag),
    ("naming-pattern", PolicyType::NamingPattern),
];

fn policy_type() -> impl TypedValueParser<Value = PolicyType> {
    PossibleValuesParser::new(TYPES.map(|(word, _)| word)).map(|typed: String| {
        TYPES.into_iter().find(|(word, _)| *word == typed).map(|(_, found)| found).unwrap_or_default()
    })
}

#[derive(Args)]
pub struct PolicySettings {
    /// What it asks for. Tarn checks all but custom
    #[arg(long = "type", value_name = "TYPE", value_parser = policy_type())]
    policy_type: Option<PolicyType>,
    /// A JSON object, such as '{"pattern": "[a-z_]+"}'
    #[arg(long, value_name = "JSON")]
    content: Option<String>,
    /// Read the content from a file
    #[arg(long, value_name = "FILE", conflicts_with = "content")]
    content_file: Option<PathBuf>,
    /// The kinds that it applies to, such as schema,table,view; or all
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<String>,
    /// What it is for
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
}

#[derive(Args)]
pub struct Placing {
    /// One policy, or several with commas between them
    #[arg(value_name = "POLICY[,POLICY]")]
    policies: String,
    /// Catalogs, schemas or assets, as dotted names or KIND:NAME
    #[arg(value_name = "OBJECT", required = true)]
    objects: Vec<String>,
}

#[derive(Subcommand)]
pub enum Verb {
    /// List policies, or those that an object has
    List {
        /// A catalog, schema or asset. Shows its own policies, and those it inherits
        object: Option<String>,
    },
    /// Show a policy
    Get { name: String },
    /// Create a policy. Needs --type
    Create {
        name: String,
        #[command(flatten)]
        settings: PolicySettings,
        /// Apply it to nothing until it is enabled
        #[arg(long)]
        disabled: bool,
    },
    /// Change a policy
    Update {
        name: String,
        #[command(flatten)]
        settings: PolicySettings,
        #[command(flatten)]
        etag: Etag,
    },
    /// Rename a policy. It stays where it is attached
    Rename {
        name: String,
        new_name: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Put a policy back in force
    Enable { name: String },
    /// Apply a policy to nothing, and leave it attached
    Disable { name: String },
    /// Delete a policy, and take it off everything
    Delete {
        name: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Put policies on objects: all of them, or none
    Attach(Placing),
    /// Take policies off objects: all of them, or none
    Detach(Placing),
    /// List the objects that a policy is directly on
    Objects {
        name: String,
        /// Also those that are gone from their source
        #[arg(long)]
        removed: bool,
    },
    /// List the indexed objects that break built-in policies. Exits with 1 if there are any
    Check {
        /// Only these policies
        #[arg(value_name = "POLICY")]
        policies: Vec<String>,
    },
}

impl PolicySettings {
    fn given_fields(&self) -> Vec<String> {
        let fields = [
            ("type", self.policy_type.is_some()),
            ("content", self.content.is_some() || self.content_file.is_some()),
            ("kinds", !self.kinds.is_empty()),
            ("comment", self.comment.is_some()),
        ];
        paths_of(&fields)
    }

    fn parse(self) -> Result<Policy> {
        let from_file = self.content_file.as_deref().map(config::read_text).transpose()?;
        Ok(Policy {
            r#type: self.policy_type.unwrap_or_default().into(),
            content: self.content.or(from_file).unwrap_or_default(),
            // The API says "all" with an empty list.
            kinds: if self.kinds.iter().any(|kind| kind == "all") { Vec::new() } else { self.kinds },
            comment: self.comment.unwrap_or_default(),
            ..Policy::default()
        })
    }
}

impl Placing {
    async fn parse(self, client: &Client) -> Result<(Vec<String>, Vec<String>)> {
        let mut objects = Vec::with_capacity(self.objects.len());
        for typed in &self.objects {
            objects.push(resource_name(client, typed).await?);
        }
        Ok((listed_names(&self.policies), objects))
    }
}

fn update_of(policy: Policy, mask: FieldMask) -> UpdatePolicyRequest {
    UpdatePolicyRequest { policy: Some(policy), update_mask: Some(mask) }
}

fn switch(name: String, disabled: bool) -> UpdatePolicyRequest {
    update_of(Policy { name, disabled, ..Policy::default() }, FieldMask { paths: vec!["disabled".into()] })
}

async fn check(policies: Vec<String>, client: &Client, format: Format) -> Result {
    let (mut replies, mut violations, mut checked) = (client.check_policies(policies), Vec::new(), 0);
    while let Some(reply) = replies.try_next().await? {
        checked += i64::from(reply.checked_count);
        violations.extend(reply.violations);
    }
    let count = violations.len();
    let printed = format.list(stream::iter(violations.into_iter().map(Ok::<_, tarn_client::Error>))).await;
    // Ahead of a closed pipe, which would pass for success.
    if count > 0 {
        return Err(Failure::Failed(format!("violations: {count}; objects checked: {checked}")));
    }
    note(format!("No violations. Objects checked: {checked}."));
    printed
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let (mut service, parent) = (client.policies(), client.metalake_name());
    let reply = match verb {
        Verb::List { object: None } => return format.list(client.list_policies()).await,
        Verb::List { object: Some(typed) } => {
            let object = resource_name(client, &typed).await?;
            return format.list(client.list_object_policies(&object)).await;
        }
        Verb::Get { name } => {
            service.get_policy(GetPolicyRequest { name: client.policy_name(&name) }).await?
        }
        Verb::Create { name, settings, disabled } => {
            let policy = Some(Policy { disabled, ..settings.parse()? });
            service.create_policy(CreatePolicyRequest { parent, policy_id: name, policy }).await?
        }
        Verb::Update { name, settings, etag } => {
            let mask = mask_of(settings.given_fields())?;
            let policy = Policy { name: client.policy_name(&name), etag: etag.text(), ..settings.parse()? };
            service.update_policy(update_of(policy, mask)).await?
        }
        Verb::Rename { name, new_name, etag } => {
            let (name, etag) = (client.policy_name(&name), etag.text());
            service.rename_policy(RenamePolicyRequest { name, new_policy_id: new_name, etag }).await?
        }
        Verb::Enable { name } => service.update_policy(switch(client.policy_name(&name), false)).await?,
        Verb::Disable { name } => service.update_policy(switch(client.policy_name(&name), true)).await?,
        Verb::Delete { name, etag } => {
            let request = DeletePolicyRequest { name: client.policy_name(&name), etag: etag.text() };
            service.delete_policy(request).await?;
            return format.deleted("policy", &name);
        }
        Verb::Attach(placing) => {
            let (policies, objects) = placing.parse(client).await?;
            let reply = service.attach_policies(AttachPoliciesRequest { parent, policies, objects }).await?;
            return report(format, reply.get_ref(), "Attached", reply.get_ref().attached_count);
        }
        Verb::Detach(placing) => {
            let (policies, objects) = placing.parse(client).await?;
            let reply = service.detach_policies(DetachPoliciesRequest { parent, policies, objects }).await?;
            return report(format, reply.get_ref(), "Detached", reply.get_ref().detached_count);
        }
        Verb::Objects { name, removed } => {
            return format.list(client.list_policy_objects(&client.policy_name(&name), removed)).await;
        }
        Verb::Check { policies } => return check(policies, client, format).await,
    };
    format.one(reply.get_ref())
}
