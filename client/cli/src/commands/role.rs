//! `tarn role`.

use clap::{Args, Subcommand};
use prost::Name;
use prost_types::FieldMask;
use tarn_client::Client;
use tarn_proto::{
    AssignRoleRequest, ChangeRoleGrantsRequest, CreateRoleRequest, DeleteRoleRequest, GetRoleRequest, Grant,
    Role, RoleHolder, UnassignRoleRequest, UpdateRoleRequest,
    names::{Collection, last_part},
};

use super::{
    access::{effect, parse_privilege, privilege_word},
    args::Etag,
    securable::{principal, resource_name},
};
use crate::{
    Format,
    failure::Result,
    output::{
        Facts, Show, print,
        text::{brief, fact, printable, table},
    },
};

#[derive(Args)]
pub struct RoleGrants {
    role: String,
    /// One or more with commas between, such as USE_CATALOG,USE_SCHEMA,SELECT_TABLE; or ALL
    privileges: String,
    /// A dotted name, `metalake`, or KIND:NAME such as connection:pg
    object: String,
}

#[derive(Args)]
#[group(required = true, multiple = true)]
pub struct RoleHolders {
    /// A user or service account. Repeatable
    #[arg(long = "user", value_name = "USER")]
    users: Vec<String>,
    /// A group. Repeatable
    #[arg(long = "group", value_name = "GROUP")]
    groups: Vec<String>,
}

#[derive(Subcommand)]
pub enum Verb {
    /// List the roles that you hold or manage
    List,
    /// Show a role and its grants
    Get { name: String },
    /// Create a role without grants
    Create {
        name: String,
        /// What it is for
        #[arg(long, value_name = "TEXT")]
        comment: Option<String>,
    },
    /// Change a role's comment
    Update {
        name: String,
        /// The new comment
        #[arg(long, value_name = "TEXT")]
        comment: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Delete a role. Its holders lose its grants and denials
    Delete {
        name: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Allow privileges on an object and everything beneath it
    Grant(RoleGrants),
    /// Deny privileges on an object and everything beneath it, whatever else allows them
    Deny(RoleGrants),
    /// Take back the grants and denials of these privileges on this very object
    Revoke(RoleGrants),
    /// Give a role to users and groups
    Assign {
        name: String,
        #[command(flatten)]
        holders: RoleHolders,
    },
    /// Take a role from users and groups
    Unassign {
        name: String,
        #[command(flatten)]
        holders: RoleHolders,
    },
    /// List the users and groups that hold a role
    Holders { name: String },
}

impl RoleGrants {
    /// A request that adds a grant of each privilege, for each of these values of `deny`.
    async fn request(&self, client: &Client, denials: &[bool]) -> Result<ChangeRoleGrantsRequest> {
        let privileges = self.privileges.split(',').map(parse_privilege).collect::<Result<Vec<_>>>()?;
        let object = resource_name(client, &self.object).await?;
        let mut additions = Vec::new();
        for privilege in privileges {
            let grant = Grant { object: object.clone(), privilege: privilege.into(), ..Grant::default() };
            additions.extend(denials.iter().map(|&deny| Grant { deny, ..grant.clone() }));
        }
        let name = client.role_name(&self.role);
        Ok(ChangeRoleGrantsRequest { name, additions, ..ChangeRoleGrantsRequest::default() })
    }
}

impl RoleHolders {
    fn names(&self, client: &Client) -> Vec<String> {
        let users = self.users.iter().map(|user| Collection::Users.name(client.metalake(), user));
        users
            .chain(self.groups.iter().map(|group| Collection::Groups.name(client.metalake(), group)))
            .collect()
    }
}

/// The reply is empty, so scripts are shown the request.
fn confirm(format: Format, request: &impl Name, done: &str, holders: &[String]) -> Result {
    if format != Format::Table {
        return format.message(request);
    }
    let holders: Vec<String> = holders.iter().map(String::as_str).map(principal).collect();
    print(printable(&format!("{done} {}.", holders.join(", "))))
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.roles();
    let reply = match verb {
        Verb::List => return format.list(client.list_roles()).await,
        Verb::Get { name } => service.get_role(GetRoleRequest { name: client.role_name(&name) }).await?,
        Verb::Create { name, comment } => {
            let role = Some(Role { comment: comment.unwrap_or_default(), ..Role::default() });
            service
                .create_role(CreateRoleRequest { parent: client.metalake_name(), role_id: name, role })
                .await?
        }
        Verb::Update { name, comment, etag } => {
            let role =
                Some(Role { name: client.role_name(&name), comment, etag: etag.text(), ..Role::default() });
            let update_mask = Some(FieldMask { paths: vec!["comment".to_owned()] });
            service.update_role(UpdateRoleRequest { role, update_mask }).await?
        }
        Verb::Delete { name, etag } => {
            service
                .delete_role(DeleteRoleRequest { name: client.role_name(&name), etag: etag.text() })
                .await?;
            return format.deleted("role", &name);
        }
        Verb::Grant(given) => service.change_role_grants(given.request(client, &[false]).await?).await?,
        Verb::Deny(given) => service.change_role_grants(given.request(client, &[true]).await?).await?,
        Verb::Revoke(given) => {
            let mut request = given.request(client, &[false, true]).await?;
            request.removals = std::mem::take(&mut request.additions);
            service.change_role_grants(request).await?
        }
        Verb::Assign { name, holders } => {
            let request = AssignRoleRequest { name: client.role_name(&name), holders: holders.names(client) };
            service.assign_role(request.clone()).await?;
            return confirm(format, &request, &format!("Assigned role {name} to"), &request.holders);
        }
        Verb::Unassign { name, holders } => {
            let request =
                UnassignRoleRequest { name: client.role_name(&name), holders: holders.names(client) };
            service.unassign_role(request.clone()).await?;
            return confirm(format, &request, &format!("Took role {name} from"), &request.holders);
        }
        Verb::Holders { name } => {
            return format.list(client.list_role_holders(&client.role_name(&name))).await;
        }
    };
    format.one(reply.get_ref())
}

impl Show for Role {
    const HEADER: &'static [&'static str] = &["NAME", "GRANTS", "COMMENT"];

    fn row(&self) -> Vec<String> {
        let hidden = if self.has_hidden_grants { ", and more that you may not see" } else { "" };
        vec![last_part(&self.name), format!("{}{hidden}", self.grants.len()), brief(&self.comment)]
    }

    fn more_facts(&self) -> Facts {
        vec![fact("etag", self.etag.as_str())]
    }

    fn sections(&self) -> Vec<String> {
        if self.grants.is_empty() {
            return Vec::new();
        }
        let row =
            |grant: &Grant| vec![effect(grant), privilege_word(grant.privilege()), grant.full_name.clone()];
        vec![table(&["EFFECT", "PRIVILEGE", "OBJECT"], self.grants.iter().map(row))]
    }
}

impl Show for RoleHolder {
    const HEADER: &'static [&'static str] = &["HOLDER"];

    fn row(&self) -> Vec<String> {
        vec![principal(&self.name)]
    }
}
