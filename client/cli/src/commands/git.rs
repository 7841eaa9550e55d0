//! `tarn git`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use tarn_client::Client;
use tarn_proto::{
    DeleteScriptRepositoryRequest, GetScriptRepositoryRequest, ScriptRepository, ScriptSync,
    ScriptSyncOutcome, SyncScriptRepositoryRequest, UpdateScriptRepositoryRequest,
};

use super::{
    args::Etag,
    masks::{mask_of, paths_of},
};
use crate::{
    Failure, Format,
    config::{self, env},
    failure::{Result, ignore_closed_output},
    output::{
        Facts, Show, note, print,
        text::{fact, table, word},
    },
};

// `--url`, `--token` and `--ca-cert` are taken: they are about the server.
#[derive(Args)]
pub struct RemoteSettings {
    /// An https URL, or the absolute path on the server of a bare repository under --allow-path
    remote: Option<String>,
    /// The branch to keep the scripts on [default: main]
    #[arg(long)]
    branch: Option<String>,
    /// Where in the repository they go [default: taps]
    #[arg(long, value_name = "PATH")]
    folder: Option<String>,
    /// The user to send with the access token [default: git]
    #[arg(long)]
    username: Option<String>,
    /// Write it as '${env:NAME}' or '${secret:NAME.KEY}', or '' for none. A new remote needs it again
    #[arg(long, value_name = "TOKEN")]
    access_token: Option<String>,
    /// PEM certificates to trust for the remote
    #[arg(long, value_name = "FILE")]
    remote_ca: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Keep a copy of each tap's script in a git remote. Settings that are not given stay
    Set {
        #[command(flatten)]
        settings: RemoteSettings,
        #[command(flatten)]
        etag: Etag,
    },
    /// Show the remote
    Get,
    /// Stop using the remote. Its files stay
    Unset {
        #[command(flatten)]
        etag: Etag,
    },
    /// Push what the remote lacks, and take in what was edited there, for the taps that you own
    Sync {
        /// Take this tap's file in even though the tap has changed too. Repeatable
        #[arg(long, value_name = "TAP")]
        take: Vec<String>,
        /// Show what would happen
        #[arg(long)]
        dry_run: bool,
    },
}

impl RemoteSettings {
    fn into_request(self, name: String, etag: String) -> Result<UpdateScriptRepositoryRequest> {
        let fields = [
            ("url", self.remote.is_some()),
            ("branch", self.branch.is_some()),
            ("folder", self.folder.is_some()),
            ("username", self.username.is_some()),
            ("token", self.access_token.is_some()),
            ("ca_cert", self.remote_ca.is_some()),
        ];
        let update_mask = Some(mask_of(paths_of(&fields))?);
        let script_repository = Some(ScriptRepository {
            name,
            url: env::expanded(&self.remote.unwrap_or_default())?,
            branch: self.branch.unwrap_or_default(),
            folder: self.folder.unwrap_or_default(),
            username: self.username.unwrap_or_default(),
            token: env::expanded(&self.access_token.unwrap_or_default())?,
            ca_cert: self.remote_ca.as_deref().map(config::read_text).transpose()?.unwrap_or_default(),
            audit: None,
            etag,
        });
        Ok(UpdateScriptRepositoryRequest { script_repository, update_mask })
    }
}

async fn sync(client: &Client, request: SyncScriptRepositoryRequest, format: Format) -> Result {
    let is_dry = request.validate_only;
    let synced = client.script_repositories().sync_script_repository(request).await?.into_inner();
    let row = |it: &ScriptSync| vec![it.tap.clone(), it.file.clone(), word(it.outcome()), it.message.clone()];
    ignore_closed_output(match format {
        Format::Table => print(table(&["TAP", "FILE", "OUTCOME", "WHY"], synced.scripts.iter().map(row))),
        _ => format.message(&synced),
    })?;
    let count =
        |outcome: ScriptSyncOutcome| synced.scripts.iter().filter(|it| it.outcome() == outcome).count();
    if is_dry {
        note("This was a dry run, and nothing has changed.");
    } else if count(ScriptSyncOutcome::Taken) > 0 {
        note("A tap that took in a script is disabled until it has been tested and enabled again.");
    }
    match count(ScriptSyncOutcome::Conflict) + count(ScriptSyncOutcome::Refused) {
        0 => Ok(()),
        left => Err(Failure::Partial(format!("{left} of the scripts could not be synced"))),
    }
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let (mut service, name) = (client.script_repositories(), client.script_repository_name());
    match verb {
        Verb::Set { settings, etag } => {
            let saved = service.update_script_repository(settings.into_request(name, etag.text())?).await?;
            note("`tarn git sync` tries the remote, and pushes the scripts that there are already.");
            format.one(saved.get_ref())
        }
        Verb::Get => {
            format.one(service.get_script_repository(GetScriptRepositoryRequest { name }).await?.get_ref())
        }
        Verb::Unset { etag } => {
            service
                .delete_script_repository(DeleteScriptRepositoryRequest { name, etag: etag.text() })
                .await?;
            format.deleted("the git setting of metalake", client.metalake())
        }
        Verb::Sync { take, dry_run } => {
            sync(client, SyncScriptRepositoryRequest { name, take, validate_only: dry_run }, format).await
        }
    }
}

impl Show for ScriptRepository {
    const HEADER: &'static [&'static str] = &["REMOTE", "BRANCH", "FOLDER"];

    fn row(&self) -> Vec<String> {
        vec![self.url.clone(), self.branch.clone(), self.folder.clone()]
    }

    fn more_facts(&self) -> Facts {
        vec![
            fact("username", self.username.as_str()),
            fact("access token", self.token.as_str()),
            fact("etag", self.etag.as_str()),
        ]
    }
}
