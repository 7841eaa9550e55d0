//! How a client finds the administrator's token of a server that the same user runs on this machine.
//!
//! The server leaves one pointer file per port in the user's state directory. A pointer holds the
//! path of the token file, so the token itself stays in the server's data directory.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use url::{Host, Url};

fn pointer(port: u16) -> Option<PathBuf> {
    let state = dirs::state_dir().or_else(dirs::data_local_dir)?;
    Some(state.join("tarn").join("servers").join(port.to_string()))
}

/// Says that the server on `port` keeps its administrator's token in `token_file`.
pub fn publish(port: u16, token_file: &Path) -> io::Result<()> {
    let pointer = pointer(port).ok_or_else(|| io::Error::other("this user has no state directory"))?;
    let token_file = std::path::absolute(token_file)?;
    let path = token_file.to_str().ok_or_else(|| io::Error::other("the token file's path is not UTF-8"))?;
    if let Some(folder) = pointer.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(pointer, path)
}

/// Undoes [`publish`], if there is anything to undo.
pub fn withdraw(port: u16) {
    if let Some(pointer) = pointer(port) {
        _ = fs::remove_file(pointer);
    }
}

/// The published token for `url`. Only loopback URLs have one, so it never leaves the machine.
pub fn find_token(url: &str) -> Option<String> {
    let token_file = fs::read_to_string(pointer(loopback_port(url)?)?).ok()?;
    let token = fs::read_to_string(token_file).ok()?;
    Some(token.trim().to_owned()).filter(|token| !token.is_empty())
}

fn loopback_port(url: &str) -> Option<u16> {
    let url = Url::parse(url).ok()?;
    let is_loopback = match url.host()? {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    };
    url.port_or_known_default().filter(|_| is_loopback)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_urls_can_have_a_local_token() {
        for url in ["http://127.0.0.1:8090", "http://LOCALHOST:8090/", "https://[::1]:8090"] {
            assert_eq!(loopback_port(url), Some(8090), "{url}");
        }
        for url in
            ["http://tarn.example:8090", "http://localhost.example", "http://localhost@tarn.example", ""]
        {
            assert_eq!(loopback_port(url), None, "{url}");
        }
    }
}
