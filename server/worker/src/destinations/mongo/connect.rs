//! Reaching a deployment's primary. The driver would contact any host that a server names, so it is
//! given one host at a time, after that has been checked.

use std::time::Duration;

use mongodb::{
    Client, Database,
    bson::doc,
    error::{ErrorKind, WriteFailure},
    options::{AuthMechanism, ClientOptions, ServerAddress, Tls, TlsOptions},
};
use tarn_worker_api::FailureKind;

use crate::{
    destinations::{checked_addresses, given},
    error::{Error, Result},
    job::Job,
};

const DEFAULT_PORT: u16 = 27017;
const SELECTION_TIME: Duration = Duration::from_secs(10);
/// Of those in the URL and those that they name.
const MOST_HOSTS: usize = 10;
pub const DUPLICATE_KEY: i32 = 11000;
const FAILED_VALIDATION: i32 = 121;

pub async fn connect(job: &mut Job, settings: &tarn_worker_api::Database) -> Result<Database> {
    let mut options = options_of(settings).await?;
    if let Some(pem) = given(&settings.ca_cert) {
        let path = job.new_path("pem");
        tokio::fs::write(&path, pem).await?;
        let mut tls = TlsOptions::default();
        tls.ca_file_path = Some(path);
        options.tls = Some(Tls::Enabled(tls));
    }
    let name = given(&settings.name).map(String::from).or(options.default_database.clone());
    let name = name.ok_or_else(|| Error::invalid("the destination names no database"))?;
    Ok(primary(options).await?.database(&name))
}

async fn options_of(settings: &tarn_worker_api::Database) -> Result<ClientOptions> {
    let url = settings.url.trim();
    if url.starts_with("mongodb+srv:") {
        return Err(Error::invalid(
            "mongodb+srv is not supported; list the hosts, as in mongodb://A,B,C/?tls=true",
        ));
    }
    // The driver's own message could quote a password.
    let mut options = ClientOptions::parse(url).await.map_err(|_| {
        Error::invalid(
            "the URL must look like mongodb://USER@HOST:PORT, with options that MongoDB knows and with special \
             characters percent-encoded",
        )
    })?;
    if let Some(Tls::Enabled(tls)) = &options.tls
        && (tls.ca_file_path.is_some() || tls.cert_key_file_path.is_some())
    {
        return Err(Error::invalid("the URL cannot name a file, as tlsCAFile and tlsCertificateKeyFile do"));
    }
    if let Some(user) = given(&settings.user) {
        options.credential.get_or_insert_default().username = Some(user.into());
    }
    if let Some(password) = given(&settings.password) {
        options.credential.get_or_insert_default().password = Some(password.into());
    }
    // The others would sign in as the worker's machine.
    let mechanism = options.credential.as_ref().and_then(|credential| credential.mechanism.as_ref());
    if !matches!(
        mechanism,
        None | Some(AuthMechanism::ScramSha1 | AuthMechanism::ScramSha256 | AuthMechanism::Plain)
    ) {
        return Err(Error::invalid("the URL's authMechanism must be SCRAM-SHA-256, SCRAM-SHA-1 or PLAIN"));
    }
    if options.hosts.iter().any(|host| !matches!(host, ServerAddress::Tcp { .. })) {
        return Err(not_tcp());
    }
    options.direct_connection = Some(true);
    options.selection_criteria = None;
    options.app_name.get_or_insert_with(|| "tarn".into());
    options.server_selection_timeout.get_or_insert(SELECTION_TIME);
    Ok(options)
}

fn not_tcp() -> Error {
    Error::invalid("MongoDB is reached over TCP, and not through a Unix socket")
}

/// Without TLS, which checks the name, the driver gets the addresses that were checked.
async fn checked(address: ServerAddress, options: &ClientOptions) -> Result<Vec<ServerAddress>> {
    let ServerAddress::Tcp { host, port } = address else { return Err(not_tcp()) };
    let mut found = checked_addresses(&host, port.unwrap_or(DEFAULT_PORT)).await?;
    if let Some(Tls::Enabled(_)) = options.tls {
        return Ok(vec![ServerAddress::Tcp { host, port }]);
    }
    // MongoDB listens on IPv6 only if it is told to.
    found.sort_by_key(|address| address.is_ipv6());
    Ok(found.into_iter().map(|address| ServerAddress::Tcp { host: address.ip().to_string(), port }).collect())
}

async fn primary(options: ClientOptions) -> Result<Client> {
    let mut waiting: Vec<ServerAddress> = options.hosts.iter().rev().cloned().collect();
    let mut failure = Error::new(FailureKind::Storage, "MongoDB has no primary to write to");
    for _ in 0..MOST_HOSTS {
        let Some(host) = waiting.pop() else { break };
        match greet(host, &options).await {
            Ok(Greeting::Primary(client)) => return Ok(client),
            Ok(Greeting::Other { primary }) => waiting.extend(primary),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

enum Greeting {
    Primary(Client),
    Other { primary: Option<ServerAddress> },
}

async fn greet(host: ServerAddress, options: &ClientOptions) -> Result<Greeting> {
    let name = host.to_string();
    let mut cause = String::new();
    for address in checked(host, options).await? {
        let mut options = options.clone();
        options.hosts = vec![address];
        let client = Client::with_options(options)?;
        let admin = client.database("admin");
        match admin.run_command(doc! {"hello": 1}).await {
            Ok(hello) if hello.get_bool("isWritablePrimary").unwrap_or(false) => {
                return Ok(Greeting::Primary(client));
            }
            Ok(hello) => {
                let primary = hello.get_str("primary").ok().and_then(|name| ServerAddress::parse(name).ok());
                return Ok(Greeting::Other { primary });
            }
            Err(error) if cause.is_empty() => cause = refusal(&error).1,
            Err(_) => {}
        }
    }
    Err(Error::new(FailureKind::Storage, format!("cannot connect to MongoDB at {name}: {cause}")))
}

/// The server's code, or 0, and its words.
pub fn refusal(error: &mongodb::error::Error) -> (i32, String) {
    let said = match error.kind.as_ref() {
        ErrorKind::Command(refused) => Some((refused.code, refused.message.clone())),
        ErrorKind::Write(WriteFailure::WriteError(refused)) => Some((refused.code, refused.message.clone())),
        ErrorKind::InsertMany(many) => {
            many.write_errors.iter().flatten().next().map(|refused| (refused.code, refused.message.clone()))
        }
        _ => None,
    };
    said.unwrap_or_else(|| (0, error.kind.to_string()))
}

impl From<mongodb::error::Error> for Error {
    fn from(error: mongodb::error::Error) -> Self {
        let (code, message) = refusal(&error);
        let is_of_rows = matches!(code, DUPLICATE_KEY | FAILED_VALIDATION);
        Self::new(
            if is_of_rows { FailureKind::Invalid } else { FailureKind::Storage },
            format!("MongoDB: {message}"),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_url_cannot_borrow_the_workers_files_sockets_or_identity() {
        for (url, word) in [
            ("mongodb://u:CANARY@db/?tlsCAFile=ca.pem", "cannot name a file"),
            ("mongodb://db/?authMechanism=MONGODB-X509", "authMechanism"),
            ("mongodb://%2Fsockets%2Fdb.sock", "over TCP"),
            ("mongodb+srv://u:CANARY@db.example.com", "list the hosts"),
            ("mongodb://u:CANARY:@@db", "must look like"),
        ] {
            let settings = tarn_worker_api::Database { url: url.into(), ..Default::default() };
            let message = options_of(&settings).await.err().unwrap().message;
            assert!(message.contains(word) && !message.contains("CANARY"), "{message}");
        }
    }
}
