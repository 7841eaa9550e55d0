//! `tarn tag`.

mod show;
mod suggest;

use clap::{Args, Subcommand};
use tarn_client::Client;
use tarn_proto::{
    AttachTagsRequest, CreateTagRequest, DeleteTagRequest, DetachTagsRequest, GetTagRequest,
    RenameTagRequest, Tag, TagTarget, UpdateTagRequest,
};

use super::{
    args::{Description, Edits, Etag, Update},
    securable::resource_name,
};
use crate::{Format, failure::Result, output::print};

#[derive(Args)]
pub struct Tagging {
    /// One tag, or several with commas between them
    #[arg(value_name = "TAG[,TAG]")]
    tags: String,
    /// Catalogs, schemas or assets, as dotted names or KIND:NAME
    #[arg(value_name = "OBJECT", required = true)]
    objects: Vec<String>,
    /// This column of each object, in place of the object. Repeatable
    #[arg(long = "column", value_name = "COLUMN", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    columns: Vec<String>,
}

#[derive(Subcommand)]
pub enum Verb {
    /// List tags, or those that an object has
    List {
        /// A catalog, schema or asset. Shows its own tags, those it inherits, and its columns'
        object: Option<String>,
        /// Show the tags of this column, with those it inherits
        #[arg(long, requires = "object")]
        column: Option<String>,
    },
    /// Show a tag
    Get { name: String },
    /// Create a tag
    Create {
        name: String,
        #[command(flatten)]
        description: Description,
    },
    /// Change a tag's comment or properties
    Update {
        name: String,
        #[command(flatten)]
        edits: Edits,
    },
    /// Rename a tag. It stays where it is attached
    Rename {
        name: String,
        new_name: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Delete a tag, and take it off everything
    Delete {
        name: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Put tags on objects or columns: all of them, or none
    Attach(Tagging),
    /// Take tags off objects or columns: all of them, or none
    Detach(Tagging),
    /// List the objects and columns that a tag is directly on
    Objects {
        name: String,
        /// Also those that are gone from their source
        #[arg(long)]
        removed: bool,
    },
    /// List the columns that lack a tag although they are made from a column that has it
    Suggest {
        /// Only this tag
        tag: Option<String>,
        /// Attach the suggested tags
        #[arg(long)]
        apply: bool,
    },
}

/// Reads `a,b`. A comma in a name is written twice.
pub(super) fn listed_names(text: &str) -> Vec<String> {
    text.replace(",,", "\0").split(',').map(|name| name.replace('\0', ",")).collect()
}

/// What attaching or detaching did. Scripts get the reply itself.
pub(super) fn report(format: Format, reply: &impl prost::Name, verb: &str, count: i32) -> Result {
    if format == Format::Table { print(format!("{verb} {count}.")) } else { format.message(reply) }
}

impl Tagging {
    async fn parse(self, client: &Client) -> Result<(Vec<String>, Vec<TagTarget>)> {
        let columns = if self.columns.is_empty() { vec![String::new()] } else { self.columns };
        let mut targets = Vec::new();
        for typed in &self.objects {
            let object = resource_name(client, typed).await?;
            targets.extend(
                columns.iter().map(|column| TagTarget { object: object.clone(), column: column.clone() }),
            );
        }
        Ok((listed_names(&self.tags), targets))
    }
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let (mut service, parent) = (client.tags(), client.metalake_name());
    let reply = match verb {
        Verb::List { object: None, .. } => return format.list(client.list_tags()).await,
        Verb::List { object: Some(typed), column } => {
            let object = resource_name(client, &typed).await?;
            return format.list(client.list_object_tags(&object, &column.unwrap_or_default())).await;
        }
        Verb::Get { name } => service.get_tag(GetTagRequest { name: client.tag_name(&name) }).await?,
        Verb::Create { name, description } => {
            let (comment, properties) = description.parse()?;
            let tag = Some(Tag { comment, properties, ..Tag::default() });
            service.create_tag(CreateTagRequest { parent, tag_id: name, tag }).await?
        }
        Verb::Update { name, edits } => {
            let Update { comment, properties, etag, update_mask } = edits.parse()?;
            let tag = Some(Tag { name: client.tag_name(&name), comment, properties, etag, ..Tag::default() });
            service.update_tag(UpdateTagRequest { tag, update_mask }).await?
        }
        Verb::Rename { name, new_name, etag } => {
            let (name, etag) = (client.tag_name(&name), etag.text());
            service.rename_tag(RenameTagRequest { name, new_tag_id: new_name, etag }).await?
        }
        Verb::Delete { name, etag } => {
            service.delete_tag(DeleteTagRequest { name: client.tag_name(&name), etag: etag.text() }).await?;
            return format.deleted("tag", &name);
        }
        Verb::Attach(tagging) => {
            let (tags, targets) = tagging.parse(client).await?;
            let reply = service.attach_tags(AttachTagsRequest { parent, tags, targets }).await?.into_inner();
            return report(format, &reply, "Attached", reply.attached_count);
        }
        Verb::Detach(tagging) => {
            let (tags, targets) = tagging.parse(client).await?;
            let reply = service.detach_tags(DetachTagsRequest { parent, tags, targets }).await?.into_inner();
            return report(format, &reply, "Detached", reply.detached_count);
        }
        Verb::Objects { name, removed } => {
            return format.list(client.list_tag_objects(&client.tag_name(&name), removed)).await;
        }
        Verb::Suggest { tag, apply } => {
            return suggest::run(&tag.unwrap_or_default(), apply, client, format).await;
        }
    };
    format.one(reply.get_ref())
}
