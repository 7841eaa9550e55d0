//! `tarn group`.

use clap::Subcommand;
use prost_types::FieldMask;
use tarn_client::Client;
use tarn_proto::{
    AddGroupMembersRequest, CreateGroupRequest, DeleteGroupRequest, GetGroupRequest, Group,
    RemoveGroupMembersRequest, UpdateGroupRequest, names::last_part,
};

use super::args::Etag;
use crate::{
    Format,
    failure::Result,
    output::{Facts, Show, text::fact},
};

#[derive(Subcommand)]
pub enum Verb {
    /// List groups
    List,
    /// Show a group and its members
    Get { name: String },
    /// Create a group. Whoever's OIDC token names it is in it too
    Create {
        name: String,
        /// What it is for
        #[arg(long, value_name = "TEXT")]
        comment: Option<String>,
    },
    /// Change a group's comment
    Update {
        name: String,
        /// The new comment
        #[arg(long, value_name = "TEXT")]
        comment: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Add users to a group
    Add {
        group: String,
        #[arg(required = true, value_name = "USER")]
        users: Vec<String>,
    },
    /// Remove users from a group
    Remove {
        group: String,
        #[arg(required = true, value_name = "USER")]
        users: Vec<String>,
    },
    /// Delete a group that owns nothing
    Delete {
        name: String,
        #[command(flatten)]
        etag: Etag,
    },
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.identity();
    let reply = match verb {
        Verb::List => return format.list(client.list_groups()).await,
        Verb::Get { name } => service.get_group(GetGroupRequest { name: client.group_name(&name) }).await?,
        Verb::Create { name, comment } => {
            let group = Some(Group { comment: comment.unwrap_or_default(), ..Group::default() });
            service
                .create_group(CreateGroupRequest { parent: client.metalake_name(), group_id: name, group })
                .await?
        }
        Verb::Update { name, comment, etag } => {
            let group = Some(Group {
                name: client.group_name(&name),
                comment,
                etag: etag.text(),
                ..Group::default()
            });
            let update_mask = Some(FieldMask { paths: vec!["comment".to_owned()] });
            service.update_group(UpdateGroupRequest { group, update_mask }).await?
        }
        Verb::Add { group, users } => {
            service
                .add_group_members(AddGroupMembersRequest { name: client.group_name(&group), users })
                .await?
        }
        Verb::Remove { group, users } => {
            service
                .remove_group_members(RemoveGroupMembersRequest { name: client.group_name(&group), users })
                .await?
        }
        Verb::Delete { name, etag } => {
            service
                .delete_group(DeleteGroupRequest { name: client.group_name(&name), etag: etag.text() })
                .await?;
            return format.deleted("group", &name);
        }
    };
    format.one(reply.get_ref())
}

impl Show for Group {
    const HEADER: &'static [&'static str] = &["NAME", "MEMBERS"];

    fn row(&self) -> Vec<String> {
        vec![last_part(&self.name), self.members.join(", ")]
    }

    fn more_facts(&self) -> Facts {
        vec![fact("comment", self.comment.as_str()), fact("etag", self.etag.as_str())]
    }
}
