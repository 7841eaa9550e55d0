//! Which files a script may read.

use std::{fs, path::PathBuf};

use super::plan::Plan;

/// Programs, libraries, and what it takes to find a host and trust it. Not all of /etc, which has keys.
const SYSTEM: &[&str] = &[
    "/bin",
    "/lib",
    "/lib64",
    "/sbin",
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/sbin",
    "/usr/share",
    "/usr/local/bin",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/usr/local/share",
    "/nix/store",
    "/dev/random",
    "/dev/urandom",
    "/dev/zero",
    "/etc/apache2/mime.types",
    "/etc/ca-certificates",
    "/etc/crypto-policies",
    "/etc/debian_version",
    "/etc/fonts",
    "/etc/gai.conf",
    "/etc/group",
    "/etc/host.conf",
    "/etc/hosts",
    "/etc/httpd/conf/mime.types",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/mime.types",
    "/etc/nsswitch.conf",
    "/etc/os-release",
    "/etc/passwd",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs",
    "/etc/pki/tls/openssl.cnf",
    "/etc/protocols",
    "/etc/resolv.conf",
    "/etc/services",
    "/etc/ssl/cert.pem",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
    "/etc/timezone",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/self",
    "/proc/stat",
    "/sys/devices/system/cpu",
    "/sys/devices/system/node",
    "/sys/fs/cgroup",
    "/sys/kernel/mm/transparent_hugepage",
];

pub fn readable(plan: &Plan) -> Vec<PathBuf> {
    let wanted = SYSTEM.iter().map(PathBuf::from).chain(plan.readable.iter().cloned());
    let mut paths = without(wanted, &plan.protected);
    paths.extend_from_slice(&plan.lent);
    paths
}

/// Landlock can only allow. So a folder that holds something protected gives way to its other entries.
fn without(wanted: impl Iterator<Item = PathBuf>, protected: &[PathBuf]) -> Vec<PathBuf> {
    let protected: Vec<PathBuf> =
        protected.iter().map(|path| path.canonicalize().unwrap_or_else(|_| path.clone())).collect();
    let mut undecided: Vec<PathBuf> = wanted.filter_map(|path| path.canonicalize().ok()).collect();
    let mut allowed = Vec::new();
    while let Some(path) = undecided.pop() {
        if protected.iter().any(|it| path.starts_with(it)) {
            continue;
        }
        if protected.iter().any(|it| it.starts_with(&path)) {
            // A rule on a link would allow whatever it leads to.
            let entries = fs::read_dir(&path).into_iter().flatten().flatten();
            undecided.extend(entries.map(|entry| entry.path()).filter(|entry| !entry.is_symlink()));
        } else {
            allowed.push(path);
        }
    }
    allowed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_protected_folder_is_cut_out_of_an_allowed_one() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["a/data/keys", "a/other", "b"] {
            fs::create_dir_all(root.join(name)).unwrap();
        }
        std::os::unix::fs::symlink(root.join("a/data"), root.join("link")).unwrap();
        let wanted = [root.clone(), root.join("link"), root.join("a/data/keys"), root.join("missing")];
        let mut allowed = without(wanted.into_iter(), &[root.join("link")]);
        allowed.sort();
        assert_eq!(allowed, [root.join("a/other"), root.join("b")]);
    }
}
