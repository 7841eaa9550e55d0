//! `tarn user`.

use clap::Subcommand;
use prost_types::FieldMask;
use tarn_client::Client;
use tarn_proto::{
    CreateUserRequest, DeleteUserRequest, GetUserRequest, UpdateUserRequest, User, names::last_part,
};

use super::args::Etag;
use crate::{
    Format,
    failure::Result,
    output::{
        Facts, Show,
        text::{fact, yes_no},
    },
};

#[derive(Subcommand)]
pub enum Verb {
    /// List users
    List,
    /// Show a user
    Get { name: String },
    /// Add a user, who holds nothing yet
    Create {
        name: String,
        /// A program, which signs in with keys alone
        #[arg(long)]
        service_account: bool,
        /// Who it is
        #[arg(long, value_name = "TEXT")]
        comment: Option<String>,
    },
    /// Change a user's comment
    Update {
        name: String,
        /// The new comment
        #[arg(long, value_name = "TEXT")]
        comment: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Shut a user out. They keep their roles and keys
    Disable { name: String },
    /// Let a disabled user in again
    Enable { name: String },
    /// Delete a user who owns nothing, and their keys
    Delete {
        name: String,
        #[command(flatten)]
        etag: Etag,
    },
}

fn update_of(user: User, field: &str) -> UpdateUserRequest {
    UpdateUserRequest { user: Some(user), update_mask: Some(FieldMask { paths: vec![field.to_owned()] }) }
}

fn disabling_of(name: String, disabled: bool) -> UpdateUserRequest {
    update_of(User { name, disabled, ..User::default() }, "disabled")
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.identity();
    let reply = match verb {
        Verb::List => return format.list(client.list_users()).await,
        Verb::Get { name } => service.get_user(GetUserRequest { name: client.user_name(&name) }).await?,
        Verb::Create { name, service_account, comment } => {
            let user =
                Some(User { service_account, comment: comment.unwrap_or_default(), ..User::default() });
            service
                .create_user(CreateUserRequest { parent: client.metalake_name(), user_id: name, user })
                .await?
        }
        Verb::Update { name, comment, etag } => {
            let user = User { name: client.user_name(&name), comment, etag: etag.text(), ..User::default() };
            service.update_user(update_of(user, "comment")).await?
        }
        Verb::Disable { name } => service.update_user(disabling_of(client.user_name(&name), true)).await?,
        Verb::Enable { name } => service.update_user(disabling_of(client.user_name(&name), false)).await?,
        Verb::Delete { name, etag } => {
            service
                .delete_user(DeleteUserRequest { name: client.user_name(&name), etag: etag.text() })
                .await?;
            return format.deleted("user", &name);
        }
    };
    format.one(reply.get_ref())
}

impl Show for User {
    const HEADER: &'static [&'static str] = &["NAME", "KIND", "DISABLED", "GROUPS"];

    fn row(&self) -> Vec<String> {
        let kind = if self.service_account { "service account" } else { "person" };
        vec![last_part(&self.name), kind.to_owned(), yes_no(self.disabled), self.groups.join(", ")]
    }

    fn more_facts(&self) -> Facts {
        vec![fact("comment", self.comment.as_str()), fact("etag", self.etag.as_str())]
    }
}
