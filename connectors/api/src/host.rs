//! What connectors may touch on, and from, the server's own machine.

use std::{
    io,
    net::{IpAddr, Ipv6Addr, SocketAddr},
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use crate::{Error, Result, waiting::Crowd};

/// The operator's limits on local files and ambient credentials.
#[derive(Debug, Default)]
pub struct HostPolicy {
    /// Holds the server's database and keys, and is out of bounds even under an allowed root.
    data_dir: Option<PathBuf>,
    allowed_roots: Vec<PathBuf>,
    /// Whether connectors may use the cloud credentials of the server's own environment.
    pub ambient_credentials: bool,
    pub(crate) crowd: Arc<Crowd>,
}

impl HostPolicy {
    /// The folders must exist.
    pub fn new(
        data_dir: Option<&Path>,
        allowed_roots: &[PathBuf],
        ambient_credentials: bool,
    ) -> io::Result<Self> {
        let real = |path: &Path| {
            path.canonicalize()
                .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
        };
        Ok(Self {
            data_dir: data_dir.map(real).transpose()?,
            allowed_roots: allowed_roots.iter().map(|root| real(root)).collect::<io::Result<_>>()?,
            ambient_credentials,
            crowd: Arc::default(),
        })
    }

    /// Lets the live calls that wait on one connection be only a share of the calls that the server takes.
    pub fn with_capacity(self, calls: usize) -> Self {
        Self { crowd: Arc::new(Crowd::new(calls)), ..self }
    }

    /// Where managed data goes when a catalog has no location. It may not exist yet.
    pub fn managed_dir(&self) -> Option<PathBuf> {
        self.data_dir.as_ref().map(|data_dir| data_dir.join("managed"))
    }

    /// Returns the path with its links followed, if the server may use it. It need not exist.
    pub fn check_path(&self, path: &Path) -> Result<PathBuf> {
        let refuse = |problem: &str| Error::config(format!("{} {problem}", path.display()));
        if !path.is_absolute() {
            return Err(refuse("is not an absolute path on the server"));
        }
        let outside =
            || refuse("is outside the folders that the server may use; start it with --allow-path DIR");
        let real = follow_links(path).ok_or_else(outside)?;
        if self.managed_dir().is_some_and(|managed| real.starts_with(managed)) {
            Ok(real)
        } else if self.data_dir.as_ref().is_some_and(|data_dir| real.starts_with(data_dir)) {
            Err(refuse("is in the server's data directory, which holds its database and keys"))
        } else if self.allowed_roots.iter().any(|root| real.starts_with(root)) {
            Ok(real)
        } else {
            Err(outside())
        }
    }
}

/// Resolves the part of `path` that exists. Gives nothing if the rest could lead elsewhere.
fn follow_links(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let rest = path.strip_prefix(existing).ok()?;
    let mut real = existing.canonicalize().ok()?;
    for component in rest.components() {
        let Component::Normal(name) = component else { return None };
        real.push(name);
    }
    Some(real)
}

/// Refuses link-local addresses, and the others at which clouds hand out credentials.
pub fn check_address(address: IpAddr) -> Result<()> {
    const AWS_METADATA: Ipv6Addr = Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254);
    const ALIBABA_METADATA: [u8; 4] = [100, 100, 100, 200];
    let is_refused = match address.to_canonical() {
        IpAddr::V4(address) => address.is_link_local() || address.octets() == ALIBABA_METADATA,
        IpAddr::V6(address) => address.is_unicast_link_local() || address == AWS_METADATA,
    };
    if is_refused {
        return Err(Error::config(format!(
            "{address} is a link-local or cloud metadata address, which Tarn never contacts"
        )));
    }
    Ok(())
}

/// Looks a host up and checks every address. Connect to these, not to the name, which could change.
pub async fn resolve_host(host: &str, port: u16) -> Result<Vec<SocketAddr>> {
    let found = tokio::net::lookup_host((host.trim_matches(['[', ']']), port)).await;
    let found = found.map_err(|error| Error::unavailable(format!("cannot find host {host}: {error}")))?;
    found.map(|address| check_address(address.ip()).map(|()| address)).collect()
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use super::*;

    #[test]
    fn link_local_addresses_are_refused_in_every_spelling() {
        for address in ["169.254.0.7", "::ffff:169.254.0.7", "fe80::1", "fd00:ec2::254", "100.100.100.200"] {
            assert!(check_address(address.parse().unwrap()).is_err(), "{address}");
        }
        for address in ["127.0.0.1", "10.1.2.3", "::1", "192.0.2.1"] {
            assert!(check_address(address.parse().unwrap()).is_ok(), "{address}");
        }
    }

    #[test]
    fn files_are_confined_to_allowed_roots_and_the_managed_folder() {
        let temp = tempfile::tempdir().unwrap();
        let top = temp.path().canonicalize().unwrap();
        for folder in ["allowed/data", "allowed-not"] {
            fs::create_dir_all(top.join(folder)).unwrap();
        }
        symlink(top.join("allowed-not"), top.join("allowed/way-out")).unwrap();
        symlink(top.join("allowed-not/later"), top.join("allowed/dangling")).unwrap();
        let policy = HostPolicy::new(Some(&top.join("allowed/data")), &[top.join("allowed")], false).unwrap();

        for path in ["allowed/shop.db", "allowed/new/deep", "allowed/data/managed/files"] {
            assert_eq!(policy.check_path(&top.join(path)).unwrap(), top.join(path));
        }
        for path in [
            "allowed-not/x",
            "allowed/../allowed-not/x",
            "allowed/missing/../../allowed-not",
            "allowed/way-out/x",
            "allowed/dangling",
            "allowed/data/tarn.db",
            "allowed/data/managed/../master.key",
        ] {
            assert!(policy.check_path(&top.join(path)).is_err(), "{path}");
        }
        assert!(policy.check_path(Path::new("relative.db")).is_err());
    }
}
