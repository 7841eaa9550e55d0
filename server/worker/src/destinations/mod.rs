//! Writing rows to PostgreSQL and MongoDB: all of them, or none.

mod mongo;
mod postgres;
mod rows;

use std::net::SocketAddr;

use tarn_worker_api::{
    Database, DropDestination, EmptyDestination, FailureKind, Location, drop_destination, empty_destination,
};
use url::Url;

pub use self::{mongo::write_mongo, postgres::write_postgres};
use crate::{
    error::{Error, Result},
    job::Job,
};

/// What is done to a whole table or collection.
#[derive(Clone, Copy)]
enum Clearing {
    Empty,
    Drop,
}

pub async fn empty_destination(job: &mut Job, command: EmptyDestination) -> Result<()> {
    match required(command.target)? {
        empty_destination::Target::Postgres(target) => postgres::clear(job, target, Clearing::Empty).await,
        empty_destination::Target::Mongo(target) => mongo::clear(job, target, Clearing::Empty).await,
    }
}

pub async fn drop_destination(job: &mut Job, command: DropDestination) -> Result<()> {
    match required(command.target)? {
        drop_destination::Target::Postgres(target) => postgres::clear(job, target, Clearing::Drop).await,
        drop_destination::Target::Mongo(target) => mongo::clear(job, target, Clearing::Drop).await,
    }
}

fn required<T>(part: Option<T>) -> Result<T> {
    part.ok_or_else(|| Error::internal("the command has no destination"))
}

/// Also has the job's failures masked, since a server may quote what it was sent.
fn login(job: &mut Job, database: Option<Database>) -> Result<Database> {
    let database = required(database)?;
    let in_url = Url::parse(database.url.trim_start_matches("jdbc:")).ok();
    let passwords = in_url.as_ref().and_then(Url::password).into_iter().chain([database.password.as_str()]);
    for password in passwords {
        let options = [("password".to_owned(), password.to_owned())].into();
        job.secrets.note(Some(&Location { url: String::new(), options }));
    }
    Ok(database)
}

fn given(setting: &str) -> Option<&str> {
    Some(setting).filter(|setting| !setting.is_empty())
}

/// Connect to these, and not to the name, which could change.
async fn checked_addresses(host: &str, port: u16) -> Result<Vec<SocketAddr>> {
    let found = tarn_connector::resolve_host(host, port).await;
    found.map_err(|error| Error::new(FailureKind::Storage, error.message))
}
