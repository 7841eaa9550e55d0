//! `tarn owner`.

use clap::{Args, Subcommand};
use tarn_client::Client;
use tarn_proto::{GetOwnerRequest, Owner, SetOwnerRequest, names::Collection};

use super::securable::{principal, resource_name};
use crate::{Format, failure::Result, output::Show};

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct NewOwner {
    /// A user or service account
    #[arg(long)]
    user: Option<String>,
    /// A group, whose members then all act as the owner
    #[arg(long)]
    group: Option<String>,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Show who owns an object, or the nearest one above it that has an owner
    Get {
        /// A dotted name, `metalake`, or KIND:NAME such as connection:pg
        object: String,
    },
    /// Transfer an object that you own
    Set {
        /// A dotted name, `metalake`, or KIND:NAME such as connection:pg
        object: String,
        #[command(flatten)]
        owner: NewOwner,
    },
    /// Leave an object to the owners above it
    Clear {
        /// A dotted name, `metalake`, or KIND:NAME such as connection:pg
        object: String,
    },
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.access();
    let reply = match verb {
        Verb::Get { object } => {
            service.get_owner(GetOwnerRequest { object: resource_name(client, &object).await? }).await?
        }
        Verb::Set { object, owner } => {
            let collection = if owner.user.is_some() { Collection::Users } else { Collection::Groups };
            let owner = collection.name(client.metalake(), &owner.user.or(owner.group).unwrap_or_default());
            service
                .set_owner(SetOwnerRequest { object: resource_name(client, &object).await?, owner })
                .await?
        }
        Verb::Clear { object } => {
            let object = resource_name(client, &object).await?;
            service.set_owner(SetOwnerRequest { object, owner: String::new() }).await?
        }
    };
    format.one(reply.get_ref())
}

impl Show for Owner {
    const HEADER: &'static [&'static str] = &["OWNER", "INHERITED FROM"];

    fn row(&self) -> Vec<String> {
        let owner = if self.owner.is_empty() {
            "nobody but the administrator".into()
        } else {
            principal(&self.owner)
        };
        vec![owner, if self.inherited { self.scope_full_name.clone() } else { String::new() }]
    }
}
