//! `tarn NOUN VERB`, with a module per noun.

mod access;
mod annotation;
mod args;
mod artifact;
mod asset;
mod asset_edits;
mod audit;
mod catalog;
mod change;
mod connection;
mod context;
mod declare;
mod edge;
mod explain;
mod export;
mod favorite;
mod flow;
mod git;
mod group;
mod history;
mod impact;
pub mod ingest;
mod ingestion;
mod key;
mod label;
mod label_archive;
mod label_enable;
mod lineage;
mod llm;
mod login;
mod masks;
mod mcp;
mod metalake;
mod model_version;
mod onboard;
mod onboarding;
mod overview;
mod owner;
mod pipeline;
mod policy;
mod provider;
mod role;
mod run;
mod run_diff;
mod schedule;
mod schema;
mod search;
mod secret;
mod securable;
mod sql;
mod table;
mod tag;
mod tap;
mod user;
mod webhook;
mod whoami;

use clap::Subcommand;

use crate::{Options, failure::Result};

#[derive(Subcommand)]
pub enum Command {
    /// Save the ingestion in a file, run it and follow it
    Ingest(ingest::Ingest),
    /// Write the metalake's index as JSON Lines
    Export,
    /// Find assets by name, comment or column
    Search(search::Arguments),
    /// Show what an asset comes from, and what comes from it
    Lineage(lineage::Arguments),
    /// List what a change to an asset would break
    Impact(impact::Arguments),
    /// Show how an asset has changed
    History(history::Arguments),
    /// Say why a name is in the index, or missing from it
    Explain(explain::Arguments),
    /// Describe assets and columns, and link them to pages
    #[command(subcommand)]
    Annotation(annotation::Verb),
    /// Add and remove lineage by hand
    #[command(subcommand)]
    Edge(edge::Verb),
    /// Query managed, virtual and federated tables
    Sql(sql::Arguments),
    /// Keep your own tables, in Delta
    #[command(subcommand)]
    Table(table::Verb),
    /// Register and run graphs of SQL and Python
    #[command(subcommand)]
    Flow(flow::Verb),
    /// Read and delete what flows have published
    #[command(subcommand)]
    Artifact(artifact::Verb),
    /// Turn a request in plain English, or an OpenAPI document, into taps and pipelines
    Onboard(Box<onboard::Arguments>),
    /// Show and delete the progress of `tarn onboard`
    #[command(subcommand)]
    Onboarding(onboarding::Verb),
    /// Fetch outside data with a script or an endpoint
    #[command(subcommand)]
    Tap(tap::Verb),
    /// Validate, transform and land records
    #[command(subcommand)]
    Pipeline(pipeline::Verb),
    /// Group items, enable them in order, and export and restore them
    #[command(subcommand)]
    Label(label::Verb),
    /// Choose the language models that chat and write code
    #[command(subcommand)]
    Llm(llm::Verb),
    /// Keep taps' scripts in a git remote
    #[command(subcommand)]
    Git(git::Verb),
    /// Keep a list of your own assets
    #[command(subcommand)]
    Favorite(favorite::Verb),
    /// Show counts, recent runs and your favorites
    Overview,
    /// Make items run by themselves
    #[command(subcommand)]
    Schedule(schedule::Verb),
    /// Send changes to other systems
    #[command(subcommand)]
    Webhook(webhook::Verb),
    /// Serve an agent over MCP on standard input and output, with your own rights
    Mcp,
    /// Sign in to a server with a token or through OIDC, and save it as a context
    Login(login::Login),
    /// Show who the server takes you for
    Whoami,
    /// Choose among the servers that you have signed in to
    #[command(subcommand)]
    Context(context::Verb),
    /// Manage users and service accounts
    #[command(subcommand)]
    User(user::Verb),
    /// Manage groups
    #[command(subcommand)]
    Group(group::Verb),
    /// Manage API keys
    #[command(subcommand)]
    Key(key::Verb),
    /// Manage roles, their grants and who holds them
    #[command(subcommand)]
    Role(role::Verb),
    /// Show and transfer ownership
    #[command(subcommand)]
    Owner(owner::Verb),
    /// Ask who may do what, and why
    #[command(subcommand)]
    Access(access::Verb),
    /// Manage tags, and attach them
    #[command(subcommand)]
    Tag(tag::Verb),
    /// Manage policies, attach them and check them
    #[command(subcommand)]
    Policy(policy::Verb),
    /// Manage named secrets
    #[command(subcommand)]
    Secret(secret::Verb),
    /// Read the record of changes and denials
    #[command(subcommand)]
    Audit(audit::Verb),
    /// Manage tenants
    #[command(subcommand)]
    Metalake(metalake::Verb),
    /// Manage the endpoints and secrets that catalogs share
    #[command(subcommand)]
    Connection(connection::Verb),
    /// Manage registered sources
    #[command(subcommand)]
    Catalog(catalog::Verb),
    /// Work with a catalog's schemas
    #[command(subcommand)]
    Schema(schema::Verb),
    /// Work with tables, views, volumes, filesets, topics, functions and models
    #[command(subcommand)]
    Asset(asset::Verb),
    /// Work with a model's versions
    #[command(subcommand)]
    ModelVersion(model_version::Verb),
    /// Show the kinds of source that the server can reach
    #[command(subcommand)]
    Provider(provider::Verb),
    /// Manage saved discovery configurations
    #[command(subcommand)]
    Ingestion(ingestion::Verb),
    /// Start, follow and inspect runs
    #[command(subcommand)]
    Run(run::Verb),
    /// Read the change log
    #[command(subcommand)]
    Change(change::Verb),
}

impl Command {
    pub(crate) async fn run(self, options: &Options) -> Result {
        let (connect, format) = (|| options.connect(), options.output);
        match self {
            Self::Ingest(arguments) => ingest::run(arguments, &connect()?, format).await,
            Self::Export => export::run(&connect()?).await,
            Self::Search(given) => search::run(given, &connect()?, format).await,
            Self::Lineage(given) => lineage::run(given, &connect()?, format).await,
            Self::Impact(given) => impact::run(given, &connect()?, format).await,
            Self::History(given) => history::run(given, &connect()?, format).await,
            Self::Explain(given) => explain::run(given, &connect()?, format).await,
            Self::Annotation(given) => annotation::run(given, &connect()?, format).await,
            Self::Edge(given) => edge::run(given, &connect()?, format).await,
            Self::Sql(given) => sql::run(given, &connect()?, format).await,
            Self::Table(verb) => table::run(verb, &connect()?, format).await,
            Self::Flow(verb) => flow::run(verb, &connect()?, format).await,
            Self::Artifact(verb) => artifact::run(verb, &connect()?, format).await,
            Self::Onboard(given) => onboard::run(*given, &connect()?, format).await,
            Self::Onboarding(verb) => onboarding::run(verb, &connect()?, format).await,
            Self::Tap(verb) => tap::run(verb, &connect()?, format).await,
            Self::Pipeline(verb) => pipeline::run(verb, &connect()?, format).await,
            Self::Label(verb) => label::run(verb, &connect()?, format).await,
            Self::Llm(verb) => llm::run(verb, &connect()?, format).await,
            Self::Git(verb) => git::run(verb, &connect()?, format).await,
            Self::Favorite(verb) => favorite::run(verb, &connect()?, format).await,
            Self::Overview => overview::run(&connect()?, format).await,
            Self::Schedule(given) => schedule::run(given, &connect()?, format).await,
            Self::Webhook(given) => webhook::run(given, &connect()?, format).await,
            Self::Mcp => mcp::run(options).await,
            Self::Login(given) => login::run(given, options).await,
            Self::Whoami => whoami::run(&connect()?, format).await,
            Self::Context(verb) => context::run(verb, format),
            Self::User(verb) => user::run(verb, &connect()?, format).await,
            Self::Group(verb) => group::run(verb, &connect()?, format).await,
            Self::Key(verb) => key::run(verb, &connect()?, format).await,
            Self::Role(verb) => role::run(verb, &connect()?, format).await,
            Self::Owner(verb) => owner::run(verb, &connect()?, format).await,
            Self::Access(verb) => access::run(verb, &connect()?, format).await,
            Self::Tag(verb) => tag::run(verb, &connect()?, format).await,
            Self::Policy(verb) => policy::run(verb, &connect()?, format).await,
            Self::Secret(verb) => secret::run(verb, &connect()?, format).await,
            Self::Audit(verb) => audit::run(verb, &connect()?, format).await,
            Self::Metalake(verb) => metalake::run(verb, &connect()?, format).await,
            Self::Connection(verb) => connection::run(verb, &connect()?, format).await,
            Self::Catalog(verb) => catalog::run(verb, &connect()?, format).await,
            Self::Schema(verb) => schema::run(verb, &connect()?, format).await,
            Self::Asset(verb) => asset::run(verb, &connect()?, format).await,
            Self::ModelVersion(verb) => model_version::run(verb, &connect()?, format).await,
            Self::Provider(verb) => provider::run(verb, &connect()?, format).await,
            Self::Ingestion(verb) => ingestion::run(verb, &connect()?, format).await,
            Self::Run(verb) => run::run(verb, &connect()?, format).await,
            Self::Change(verb) => change::run(verb, &connect()?, format).await,
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use super::Command;
    use crate::Options;

    #[derive(Parser)]
    struct Tarn {
        #[command(flatten)]
        _options: Options,
        #[command(subcommand)]
        _command: Command,
    }

    #[test]
    fn flags_do_not_clash() {
        Tarn::command().debug_assert();
    }
}
