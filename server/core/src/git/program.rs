//! The `git` program in a throw-away repository, cut off from the server's own settings and credentials.

use std::{
    env,
    ffi::OsString,
    io,
    net::IpAddr,
    process::{Output, Stdio},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use tarn_connector::{ErrorKind, resolve_host, secrets::Redactor};
use tempfile::TempDir;
use tokio::{io::AsyncWriteExt, process::Command};
use url::Url;

use super::remote::{Address, Remote};
use crate::{Code, Error, Result};

const PROXIES: [&str; 2] = ["https_proxy", "HTTPS_PROXY"];
const PASSED_ON: [&str; 3] = ["PATH", "no_proxy", "NO_PROXY"];
const LONGEST_COMPLAINT: usize = 400;

const SETTINGS: [(&str, &str); 8] = [
    ("core.hooksPath", "/dev/null"),
    ("protocol.allow", "never"),
    ("http.followRedirects", "false"),
    // A transfer's own process ends by itself once git has been killed.
    ("http.lowSpeedLimit", "1"),
    ("http.lowSpeedTime", "120"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("core.fsync", "none"),
];

/// The far side of a local remote runs as the server too, and does not get [`SETTINGS`]. These keep that
/// repository's own hooks and settings from starting any program.
pub(super) const UPLOAD_PACK: &str = "--upload-pack=GIT_ALLOW_PROTOCOL=none git upload-pack --strict";
pub(super) const RECEIVE_PACK: &str = "--receive-pack=GIT_ALLOW_PROTOCOL=none git -c core.hooksPath=/dev/null \
    -c core.fsmonitor=false -c receive.denyCurrentBranch=refuse -c receive.autogc=false receive-pack";

pub(super) struct Git {
    home: TempDir,
    variables: Vec<(String, OsString)>,
    redactor: Redactor,
}

fn broken(error: io::Error) -> Error {
    Error::internal(format!("cannot run git: {error}"))
}

/// Has git connect to the addresses that were checked, and not look the name up again.
async fn pinned_addresses(url: &Url) -> Result<Option<String>> {
    let (Some(host), Some(port)) = (url.domain(), url.port_or_known_default()) else { return Ok(None) };
    let has_proxy = PROXIES.iter().any(|name| env::var_os(name).is_some());
    let found = match resolve_host(host, port).await {
        Ok(found) => found,
        // Behind a proxy, outside names may not resolve at all.
        Err(error) if has_proxy && error.kind == ErrorKind::Unavailable => return Ok(None),
        Err(error) => return Err(Error::new(Code::Unavailable, "GIT_FAILED", error.message)),
    };
    let spelt = found.iter().map(|address| match address.ip() {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => format!("[{address}]"),
    });
    Ok(Some(format!("{host}:{port}:{}", spelt.collect::<Vec<_>>().join(","))))
}

impl Git {
    pub async fn init(remote: &Remote) -> Result<Self> {
        let home = tempfile::Builder::new().prefix("tarn-git-").tempdir().map_err(broken)?;
        let basic = BASE64_STANDARD.encode(format!("{}:{}", remote.username, remote.token));
        let mut settings = SETTINGS.map(|(key, value)| (key, OsString::from(value))).to_vec();
        if let Address::Https(url) = &remote.address {
            settings.push(("protocol.https.allow", "always".into()));
            if let Some(addresses) = pinned_addresses(url).await? {
                settings.push(("http.curloptResolve", addresses.into()));
            }
            if !remote.token.is_empty() {
                settings.push(("http.extraHeader", format!("Authorization: Basic {basic}").into()));
            }
            if !remote.ca_cert.is_empty() {
                let path = home.path().join("ca.pem");
                tokio::fs::write(&path, &remote.ca_cert).await.map_err(broken)?;
                settings.push(("http.sslCAInfo", path.into()));
            }
        } else {
            settings.push(("protocol.file.allow", "always".into()));
        }

        // Variables, since anyone on the machine can read a process's arguments.
        let mut variables: Vec<(String, OsString)> = vec![
            ("HOME".into(), home.path().into()),
            ("GIT_DIR".into(), home.path().join("scripts.git").into()),
            ("GIT_CONFIG_NOSYSTEM".into(), "1".into()),
            ("GIT_TERMINAL_PROMPT".into(), "0".into()),
            ("LC_ALL".into(), "C".into()),
            ("GIT_CONFIG_COUNT".into(), settings.len().to_string().into()),
        ];
        for (index, (key, value)) in settings.into_iter().enumerate() {
            variables.push((format!("GIT_CONFIG_KEY_{index}"), key.into()));
            variables.push((format!("GIT_CONFIG_VALUE_{index}"), value));
        }
        for name in PASSED_ON.into_iter().chain(PROXIES) {
            variables.extend(env::var_os(name).map(|value| (name.to_owned(), value)));
        }
        let git = Self { home, variables, redactor: Redactor::of([remote.token.as_str(), basic.as_str()]) };
        git.run(&["init", "--quiet", "--bare", "--template="], &[]).await?;
        Ok(git)
    }

    /// Whatever its exit status. Dropping the future kills it.
    pub async fn attempt(&self, arguments: &[&str], input: &[u8]) -> Result<Output> {
        let mut command = Command::new("git");
        command.args(arguments).env_clear().envs(self.variables.clone()).current_dir(self.home.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                Error::refused("GIT_MISSING", "the server has no `git` program on its PATH")
            }
            _ => broken(error),
        })?;
        let stdin = child.stdin.take();
        let feed = async move {
            // If it stops reading, its exit status says why.
            if let Some(mut stdin) = stdin {
                _ = stdin.write_all(input).await;
            }
        };
        let ((), output) = tokio::join!(feed, child.wait_with_output());
        output.map_err(broken)
    }

    /// Its standard output, if it succeeds.
    pub async fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.attempt(arguments, input).await?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure(&output)) }
    }

    pub fn failure(&self, output: &Output) -> Error {
        let (stdout, stderr) =
            (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        if stderr.contains("could not read Username") {
            return Error::refused(
                "GIT_FAILED",
                "the git remote wants a token, or refuses the one that is set",
            );
        }
        // A refused push gives its reason on standard output.
        let refusals = stdout.lines().filter_map(|line| line.strip_prefix("!\t")?.rsplit('\t').next());
        let said = self.redactor.redact(&refusals.chain(stderr.lines()).collect::<Vec<_>>().join(" "));
        let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
        let said: String =
            said.chars().filter(|letter| !letter.is_control()).take(LONGEST_COMPLAINT).collect();
        Error::new(Code::Unavailable, "GIT_FAILED", format!("git failed: {said}"))
    }
}
