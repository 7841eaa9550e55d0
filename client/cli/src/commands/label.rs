//! `tarn label`.

mod show;

use clap::Subcommand;
use tarn_client::{Client, Code, Status};
use tarn_proto::{
    CreateLabelRequest, DeleteLabelRequest, GetLabelRequest, LabelDeleteMode, ListLabelsRequest,
    ListLabelsResponse, MoveLabelItemsRequest, RenameLabelRequest, SetItemLabelRequest,
};

use super::{args::Etag, label_archive, label_enable, run::item_name};
use crate::{
    Failure, Format,
    failure::{Result, ignore_closed_output},
};

#[derive(Subcommand)]
pub enum Verb {
    /// List labels, with how many items of each kind they have
    List,
    /// Show a label
    Get { name: String },
    /// List a label's items, with their last runs
    Items {
        /// A label, or Uncataloged for the items that have none
        name: String,
    },
    /// Create an empty label, which lasts until it is deleted
    Create { name: String },
    /// Give an item a label, which is created if it is new
    Set {
        /// tap:NAME, pipeline:NAME, ingestion:NAME or flow:NAME
        item: String,
        /// '' or Uncataloged clears it
        label: String,
    },
    /// Rename a label with all its items
    Rename {
        name: String,
        new_name: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Move all of a label's items to another
    Move {
        /// A label, or Uncataloged for your items that have none
        name: String,
        /// It is created if it is new. Uncataloged clears their label
        target: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Delete a label. Its items stay, without one
    Delete {
        name: String,
        /// Delete its items too, and the data that they wrote
        #[arg(long, requires = "confirm")]
        cascade: bool,
        /// The label's exact name
        #[arg(long, value_name = "NAME", requires = "cascade")]
        confirm: Option<String>,
        #[command(flatten)]
        etag: Etag,
    },
    #[command(flatten)]
    Enable(label_enable::Verb),
    #[command(flatten)]
    Archive(label_archive::Verb),
}

/// Every page as one, since the first also counts the items that have no label.
async fn all_labels(client: &Client) -> Result<ListLabelsResponse> {
    let mut whole = ListLabelsResponse::default();
    loop {
        let page_token = std::mem::take(&mut whole.next_page_token);
        let request = ListLabelsRequest { parent: client.metalake_name(), page_size: 1000, page_token };
        let page = client.labels().list_labels(request).await?.into_inner();
        whole.labels.extend(page.labels);
        whole.uncataloged = whole.uncataloged.or(page.uncataloged);
        if page.next_page_token.is_empty() {
            return Ok(whole);
        }
        whole.next_page_token = page.next_page_token;
    }
}

/// A name alone is taken for an ingestion's. One that does not exist is denied to most.
fn suggesting_kinds(item: &str, status: Status) -> Failure {
    let error = tarn_client::Error::from(status);
    let is_unfound = matches!(error.code, Code::NotFound | Code::PermissionDenied);
    if item.contains([':', '/']) || !is_unfound || !error.message.contains("ingestion ") {
        return error.into();
    }
    let advice = format!("for another kind of item, write tap:{item}, pipeline:{item} or flow:{item}");
    Failure::failed(format!("{}; {advice}", error.message))
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.labels();
    match verb {
        Verb::List => show::labels(&all_labels(client).await?, format),
        Verb::Get { name } => {
            format.one(service.get_label(GetLabelRequest { name: client.label_name(&name) }).await?.get_ref())
        }
        Verb::Items { name } => format.list(client.list_label_items(&name)).await,
        Verb::Create { name } => {
            let request = CreateLabelRequest { parent: client.metalake_name(), label_id: name };
            format.one(service.create_label(request).await?.get_ref())
        }
        Verb::Set { item, label } => {
            let request = SetItemLabelRequest { item: item_name(client, &item)?, label };
            let reply = service.set_item_label(request).await;
            format.one(reply.map_err(|status| suggesting_kinds(&item, status))?.get_ref())
        }
        Verb::Rename { name, new_name, etag } => {
            let request = RenameLabelRequest {
                name: client.label_name(&name),
                new_label_id: new_name,
                etag: etag.text(),
            };
            show::renamed(service.rename_label(request).await?.get_ref(), format)
        }
        Verb::Move { name, target, etag } => {
            let request = MoveLabelItemsRequest { name: client.label_name(&name), target, etag: etag.text() };
            show::moved(service.move_label_items(request).await?.get_ref(), format)
        }
        Verb::Delete { name, cascade, confirm, etag } => {
            let mode = if cascade { LabelDeleteMode::Cascade } else { LabelDeleteMode::Detach };
            let request = DeleteLabelRequest {
                name: client.label_name(&name),
                mode: mode.into(),
                confirm: confirm.unwrap_or_default(),
                etag: etag.text(),
            };
            let reply = service.delete_label(request).await?.into_inner();
            ignore_closed_output(show::deleted(&reply, format))?;
            match reply.failed.len() {
                0 => Ok(()),
                count => Err(Failure::Partial(format!(
                    "the label stays, with {} that could not be deleted",
                    show::items(count)
                ))),
            }
        }
        Verb::Enable(verb) => label_enable::run(verb, client, format).await,
        Verb::Archive(verb) => label_archive::run(verb, client, format).await,
    }
}
