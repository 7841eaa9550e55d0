//! A checked remote, with its token.

use std::path::{Path, PathBuf};

use tarn_connector::HostPolicy;
use tarn_proto::ScriptRepository;
use tarn_store::Id;
use url::Url;

use crate::{
    Error, Result,
    secrets::service::{checked_url, tls_config},
};

const LONGEST_PATH: usize = 200;

/// What would lead git from a repository's folder to some other.
const WAYS_OUT: [&str; 3] = [".git", "commondir", "objects/info/alternates"];

#[derive(Clone)]
pub(super) enum Address {
    Https(Url),
    Local(PathBuf),
}

#[derive(Clone)]
pub(super) struct Remote {
    pub metalake_id: Id,
    pub address: Address,
    pub branch: String,
    pub folder: String,
    pub username: String,
    pub token: String,
    pub ca_cert: String,
}

/// Whether git takes it as a branch or a path, and as nothing else, with no quoting.
pub(super) fn is_plain(path: &str) -> bool {
    let is_part = |part: &str| {
        part.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.'))
            && !(part.is_empty() || part.starts_with(['.', '-']) || part.ends_with('.'))
    };
    path.split('/').all(is_part)
}

fn plain_or(field: &str, given: &str, usual: &str) -> Result<String> {
    let path = if given.is_empty() { usual } else { given.strip_suffix('/').unwrap_or(given) };
    let is_for_git = path.contains("..") || path.split('/').any(|part| part.ends_with(".lock"));
    if path.len() > LONGEST_PATH || !is_plain(path) || is_for_git {
        let problem = format!(
            "`{field}` needs up to {LONGEST_PATH} ASCII letters, digits, `_`, `-`, `.` and `/`, in parts that \
             start with none of the last three"
        );
        return Err(Error::invalid(field, problem));
    }
    Ok(path.to_owned())
}

fn local_address(path: &Path, host: &HostPolicy) -> Result<Address> {
    let real = host.check_path(path).map_err(|error| Error::invalid("url", error.message))?;
    let is_bare = real.join("HEAD").is_file()
        && real.join("objects").symlink_metadata().is_ok_and(|it| it.is_dir())
        && !WAYS_OUT.iter().any(|way| real.join(way).symlink_metadata().is_ok());
    let problem = if host.managed_dir().is_some_and(|managed| real.starts_with(managed)) {
        "is in the server's folder of managed data"
    } else if !is_bare {
        "is not a bare repository with objects of its own; make one with `git init --bare`"
    } else {
        return Ok(Address::Local(real));
    };
    Err(Error::invalid("url", format!("{} {problem}", path.display())))
}

fn address(text: &str, host: &HostPolicy) -> Result<Address> {
    let text = text.trim();
    if text.starts_with('/') {
        return local_address(Path::new(text), host);
    }
    let url = Url::parse(text).ok();
    if let Some(path) =
        url.as_ref().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok())
    {
        return local_address(&path, host);
    }
    if url.is_none_or(|url| url.scheme() != "https" || url.query().is_some() || url.fragment().is_some()) {
        let problem = "the remote must be an https:// URL with no query, or an absolute path on the server";
        return Err(Error::invalid("url", problem));
    }
    checked_url(text, &["https"], "token").map(Address::Https)
}

impl Remote {
    /// Contacts nothing. `token` is what the setting's own stands for.
    pub fn new(
        metalake_id: Id,
        setting: &ScriptRepository,
        token: String,
        host: &HostPolicy,
    ) -> Result<Self> {
        if setting.username.contains(|letter: char| letter == ':' || letter.is_control()) {
            return Err(Error::invalid("username", "`username` cannot hold a colon or a control character"));
        }
        tls_config(&setting.ca_cert)?;
        Ok(Self {
            metalake_id,
            address: address(&setting.url, host)?,
            branch: plain_or("branch", &setting.branch, "main")?,
            folder: plain_or("folder", &setting.folder, "taps")?,
            username: if setting.username.is_empty() { "git".to_owned() } else { setting.username.clone() },
            token,
            ca_cert: setting.ca_cert.clone(),
        })
    }

    pub fn location(&self) -> String {
        match &self.address {
            Address::Https(url) => url.to_string(),
            Address::Local(path) => path.display().to_string(),
        }
    }

    /// The same for as long as the files are.
    pub fn place(&self) -> String {
        format!("{} {} {}", self.branch, self.folder, self.location())
    }

    pub fn path_of(&self, tap: &str) -> String {
        format!("{}/{tap}.py", self.folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On the checks alone, which start no program and open no socket.
    #[test]
    fn nothing_that_git_would_take_for_an_option_or_a_command_gets_through() {
        for url in
            ["ext::true", "--upload-pack=true", "git@127.0.0.1:a.git", "http://127.0.0.1/a", "a.git", "/a"]
        {
            assert!(address(url, &HostPolicy::default()).is_err(), "{url}");
        }
        for path in ["-f", "a b", "../a", "a..b", "/a", "a//b", ".git", "a.lock", "a\nD b", "a:b", "*"] {
            assert!(plain_or("folder", path, "taps").is_err(), "{path}");
        }
        assert_eq!(plain_or("folder", "data/taps-1.0/", "taps").unwrap(), "data/taps-1.0");
    }
}
