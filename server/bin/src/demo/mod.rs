//! `tarn demo`: a server, two SQLite databases, and a real discovery run over them.

mod flow;

use std::{fmt::Write as _, io::Write as _, path::Path};

use anyhow::{bail, ensure};
use clap::Command;
use futures::TryStreamExt;
use tarn_client::{
    Client, ClientOptions,
    proto::{AssetKind, EdgeType, Ingestion, IngestionSource, RunState, names},
};

use crate::{Misconfigured, data_dir::DataDir, flags::ServeFlags, logging, server::Server};

const DATABASES: [(&str, &str); 2] =
    [("shop", include_str!("shop.sql")), ("warehouse", include_str!("warehouse.sql"))];

/// The demo shares the server's flags, so its help is corrected where it differs.
pub fn with_own_help(root: Command) -> Command {
    root.mut_subcommand("demo", |demo| {
        demo.mut_args(|flag| match flag.get_long() {
            Some("database-url" | "tls-cert" | "tls-key" | "otlp-endpoint") => flag.hide(true),
            Some("data-dir") => flag.help(
                "Keep the store and the samples here [default: a temporary folder, removed at the end]",
            ),
            _ => flag,
        })
    })
}

pub async fn run(mut flags: ServeFlags) -> anyhow::Result<()> {
    if flags.database_url.is_some() || flags.tls_cert.is_some() {
        bail!(Misconfigured(
            "the demo runs on the embedded store without TLS; use `tarn serve` for those, \
             or unset TARN_DATABASE_URL and TARN_TLS_CERT"
                .into()
        ));
    }
    logging::start(flags.log.as_deref().unwrap_or("warn"), flags.log_format)?;
    let scratch = tempfile::Builder::new().prefix("tarn-demo-").tempdir()?;
    let data_dir = DataDir::create(Some(flags.data_dir.get_or_insert_with(|| scratch.path().into())))?;
    let sources = build_databases(&data_dir.path().canonicalize()?.join("managed").join("demo"))?;

    let server = Server::start(flags).await?;
    let client = Client::connect(ClientOptions {
        url: server.url.clone(),
        token: server.admin_token.clone(),
        ..ClientOptions::default()
    })?;
    let run = tarn_cli::ingest_and_report(
        &client,
        Ingestion { name: client.ingestion_name("demo"), sources, ..Ingestion::default() },
    )
    .await?;
    ensure!(run.state() == RunState::Succeeded, "the demo's discovery did not succeed: {}", run.message);
    let found = findings(&client).await?;
    let flow = match server.core.require_worker() {
        Ok(()) => flow::show(&client).await?,
        Err(missing) => format!("Tables, SQL and flows are left out: {missing}.\n\n"),
    };
    _ = writeln!(std::io::stdout(), "\n{found}\n{flow}{}", next_steps(&server));
    server.run().await
}

fn build_databases(folder: &Path) -> anyhow::Result<Vec<IngestionSource>> {
    std::fs::create_dir_all(folder)?;
    let build = |(name, sql): (&str, &str)| {
        let file = folder.join(format!("{name}.db"));
        if !file.exists() {
            rusqlite::Connection::open(&file)?.execute_batch(&format!("BEGIN; {sql} COMMIT;"))?;
        }
        Ok(IngestionSource {
            provider: "sqlite".into(),
            catalog: name.into(),
            properties: [("path".into(), file.to_string_lossy().into())].into(),
            tags: vec!["demo".into()],
            ..IngestionSource::default()
        })
    };
    DATABASES.into_iter().map(build).collect()
}

/// Each table and view, with what it reads or refers to.
async fn findings(client: &Client) -> anyhow::Result<String> {
    let parts: Vec<_> = client.export().try_collect().await?;
    let mut text = String::new();
    for asset in
        parts.iter().flat_map(|part| &part.assets).filter(|asset| asset.kind().family() == AssetKind::Table)
    {
        let related = parts.iter().flat_map(|part| &part.edges).filter_map(|edge| {
            let (from, to) = (&edge.from.as_ref()?.full_name, &edge.to.as_ref()?.full_name);
            let (own, other) = match edge.r#type() {
                EdgeType::ViewOf => (to, from),
                EdgeType::ForeignKey => (from, to),
                _ => return None,
            };
            other.rsplit('.').next().filter(|_| *own == asset.full_name)
        });
        let related = related.collect::<Vec<_>>().join(", ");
        let verb = if asset.kind() == AssetKind::View { "reads" } else { "refers to" };
        let relation = if related.is_empty() { related } else { format!(", {verb} {related}") };
        writeln!(
            text,
            "  {:<6}{:<31}{} columns{relation}",
            asset.kind().word(),
            asset.full_name,
            asset.columns.len()
        )?;
    }
    Ok(text)
}

/// A token from the environment is never printed, since it may outlive the demo.
fn is_from_environment(token: &str) -> bool {
    std::env::var("TARN_ADMIN_TOKEN").is_ok_and(|given| given.trim() == token)
}

fn console_link(server: &Server) -> String {
    match &server.admin_token {
        None => format!("{}/", server.url),
        Some(token) if is_from_environment(token) => {
            format!("{}/ (sign in with $TARN_ADMIN_TOKEN)", server.url)
        }
        Some(token) => format!("{}/#token={}", server.url, names::escape(token)),
    }
}

fn next_steps(server: &Server) -> String {
    let program = std::env::args().next().unwrap_or_else(|| "tarn".into());
    let mut lines = Vec::new();
    if server.url != ClientOptions::default().url {
        lines.push(format!("export TARN_URL={}", server.url));
    }
    if let Some(token) = server.admin_token.as_ref().filter(|_| !server.has_published_token) {
        let is_given = is_from_environment(token);
        lines.push(format!("export TARN_TOKEN={}", if is_given { "$TARN_ADMIN_TOKEN" } else { token }));
    }
    let commands = [
        "catalog list",
        "asset list shop.main",
        "asset get shop.main.order_lines",
        "search column:email",
        "lineage shop.main.revenue_by_country",
        "impact shop.main.orders",
        "export",
        "run start demo",
    ];
    let with_worker = flow::COMMANDS.into_iter().filter(|_| server.core.require_worker().is_ok());
    lines.extend(commands.into_iter().chain(with_worker).map(|command| format!("{program} {command}")));
    format!(
        "Try these in another terminal:\n\n  {}\n\nOr open the console:\n\n  {}\n\n\
         Serving on {}. Ctrl-C stops it.",
        lines.join("\n  "),
        console_link(server),
        server.url
    )
}
