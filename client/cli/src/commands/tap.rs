//! `tarn tap`.

pub(super) mod settings;
mod show;

use clap::Subcommand;
use serde_json::json;
use settings::{Overrides, Removals, TapSettings};
use tarn_client::Client;
use tarn_proto::{
    CreateTapRequest, DeleteTapRequest, DisableTapRequest, EnableTapRequest, GetTapRequest,
    ResetTapCursorRequest, StartRunRequest, Tap, TestTapRequest, UpdateTapRequest,
};

use super::{args::Etag, masks::mask_of};
use crate::{
    Failure, Format,
    failure::{Result, ignore_closed_output},
    follow,
    output::remark,
};

#[derive(Subcommand)]
pub enum Verb {
    /// List taps, with their last tests and runs
    List,
    /// Show a tap
    Get { name: String },
    /// Save a tap, disabled. Needs --script or --endpoint
    Create {
        name: String,
        #[command(flatten)]
        settings: TapSettings,
    },
    /// Change a tap. A new script, endpoint or set of packages disables it
    Update {
        name: String,
        #[command(flatten)]
        settings: TapSettings,
        #[command(flatten)]
        removals: Removals,
        #[command(flatten)]
        etag: Etag,
    },
    /// Fetch a few records and land nothing. A tap must pass before it is run, enabled or scheduled
    Test {
        name: String,
        #[command(flatten)]
        overrides: Overrides,
    },
    /// Fetch its records and land them through its pipeline, and follow the run
    Run {
        name: String,
        #[command(flatten)]
        overrides: Overrides,
        /// Return as soon as the run is queued
        #[arg(long)]
        detach: bool,
    },
    /// Let its schedule start runs
    Enable {
        name: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Keep its schedule from starting runs
    Disable {
        name: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Make its next run start as the first did
    ResetCursor {
        name: String,
        /// Start from this JSON object instead
        #[arg(long, value_name = "JSON")]
        to: Option<String>,
    },
    /// Delete a tap with its runs, schedule and cursor. Its pipeline and the rows that it landed stay
    Delete {
        name: String,
        #[command(flatten)]
        etag: Etag,
    },
}

async fn test(client: &Client, request: TestTapRequest, format: Format) -> Result {
    let test = client.taps().test_tap(request).await?.into_inner();
    ignore_closed_output(format.one(&test))?;
    if test.passed { Ok(()) } else { Err(Failure::Failed(format!("the test failed: {}", test.message))) }
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.taps();
    let reply = match verb {
        Verb::List => return format.list(client.list_taps()).await,
        Verb::Get { name } => service.get_tap(GetTapRequest { name: client.tap_name(&name) }).await?,
        Verb::Create { name, settings } => {
            if !settings.has_source() {
                return Err(Failure::usage("a tap needs --script or --endpoint"));
            }
            let (parent, (tap, _)) = (client.metalake_name(), settings.parse()?);
            service.create_tap(CreateTapRequest { parent, tap_id: name, tap: Some(tap) }).await?
        }
        Verb::Update { name, settings, removals, etag } => {
            let (tap, mut paths) = settings.parse()?;
            paths.extend(removals.paths(&tap)?);
            let tap = Some(Tap { name: client.tap_name(&name), etag: etag.text(), ..tap });
            let update_mask = Some(mask_of(paths)?);
            service.update_tap(UpdateTapRequest { tap, update_mask, allow_missing: false }).await?
        }
        Verb::Test { name, overrides } => {
            let request = TestTapRequest { name: client.tap_name(&name), parameters: overrides.parse()? };
            return test(client, request, format).await;
        }
        Verb::Run { name, overrides, detach } => {
            let (item, parameters) = (client.tap_name(&name), overrides.parse()?);
            let run =
                follow::start(client, StartRunRequest { item, parameters, ..StartRunRequest::default() })
                    .await?;
            return follow::attend(client, &run, detach, format).await;
        }
        Verb::Enable { name, etag } => {
            service.enable_tap(EnableTapRequest { name: client.tap_name(&name), etag: etag.text() }).await?
        }
        Verb::Disable { name, etag } => {
            service.disable_tap(DisableTapRequest { name: client.tap_name(&name), etag: etag.text() }).await?
        }
        Verb::ResetCursor { name, to } => {
            service
                .reset_tap_cursor(ResetTapCursorRequest { name: client.tap_name(&name), cursor: to })
                .await?
        }
        Verb::Delete { name, etag } => {
            let request = DeleteTapRequest { name: client.tap_name(&name), etag: etag.text() };
            let warnings = service.delete_tap(request).await?.into_inner().warnings;
            remark("warning", &warnings);
            return match format {
                Format::Table => format.deleted("tap", &name),
                _ => format.value(&json!({"deleted": name, "warnings": warnings})),
            };
        }
    };
    remark("warning", &reply.get_ref().warnings);
    format.one(reply.get_ref())
}
