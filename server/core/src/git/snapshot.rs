//! The tip of the remote's branch: reading files from it, and pushing one commit on top of it. Nothing is
//! checked out, so no link, filter or attribute in the repository has any effect.

use std::collections::HashMap;

use tarn_proto::time;

use super::{
    program::{Git, RECEIVE_PACK, UPLOAD_PACK},
    remote::{Address, Remote, is_plain},
};
use crate::{Error, Result};

const LARGEST_SCRIPT: usize = 1 << 20;
const TIP: &str = "refs/heads/tip";
const NEXT: &str = "refs/heads/next";
const PLAIN_FILE: &str = "100644";
const EXECUTABLE_FILE: &str = "100755";
const FOLDER: &str = "040000";
/// The exit status of `ls-remote` when it has reached a remote that lacks the branch.
const NO_SUCH_BRANCH: i32 = 2;
/// How a push says that another came first.
const OVERTAKEN: [&str; 4] = ["[rejected]", "failed to update ref", "cannot lock ref", "incorrect old value"];

#[derive(Clone)]
pub(super) enum Content {
    Missing,
    Text(String),
    /// Why it is no script.
    Unusable(&'static str),
}

struct Listed {
    mode: String,
    object: String,
    size: usize,
}

pub(super) struct Snapshot<'a> {
    git: Git,
    remote: &'a Remote,
    has_branch: bool,
    listing: HashMap<String, Listed>,
}

/// Reads `MODE TYPE OBJECT SIZE\tPATH`.
fn listed(line: &str) -> Option<(String, Listed)> {
    let (facts, path) = line.split_once('\t')?;
    let facts: Vec<&str> = facts.split_whitespace().collect();
    let [mode, _, object, size] = facts[..] else { return None };
    Some((path.into(), Listed { mode: mode.into(), object: object.into(), size: size.parse().unwrap_or(0) }))
}

/// The arguments of a command that reaches the remote.
fn reaching<'a>(
    remote: &Remote,
    command: &[&'a str],
    if_local: &'a str,
    location: &'a str,
    refspec: &'a str,
) -> Vec<&'a str> {
    let far_side = matches!(remote.address, Address::Local(_)).then_some(if_local);
    command.iter().copied().chain(far_side).chain(["--", location, refspec]).collect()
}

fn put_data(stream: &mut String, data: &str) {
    stream.push_str(&format!("data {}\n{data}\n", data.len()));
}

impl<'a> Snapshot<'a> {
    pub async fn fetch(remote: &'a Remote) -> Result<Self> {
        let git = Git::init(remote).await?;
        let (location, branch) = (remote.location(), format!("refs/heads/{}", remote.branch));
        let probe = reaching(remote, &["ls-remote", "--exit-code"], UPLOAD_PACK, &location, &branch);
        let probed = git.attempt(&probe, &[]).await?;
        if probed.status.code() == Some(NO_SUCH_BRANCH) {
            return Ok(Self { git, remote, has_branch: false, listing: HashMap::new() });
        }
        if !probed.status.success() {
            return Err(git.failure(&probed));
        }
        let (fetch, refspec) = (["fetch", "--quiet", "--depth=1", "--no-tags"], format!("{branch}:{TIP}"));
        git.run(&reaching(remote, &fetch, UPLOAD_PACK, &location, &refspec), &[]).await?;

        let top = remote.folder.split('/').next().unwrap_or_default();
        let lines = git.run(&["ls-tree", "-r", "-t", "-l", "-z", TIP, "--", top], &[]).await?;
        let listing: HashMap<String, Listed> =
            String::from_utf8_lossy(&lines).split('\0').filter_map(listed).collect();
        // Writing beneath a file would replace it.
        let inside = format!("{}/", remote.folder);
        for (end, _) in inside.match_indices('/') {
            if listing.get(&inside[..end]).is_some_and(|it| it.mode != FOLDER) {
                let message = format!("{} is not a folder in the script repository", &inside[..end]);
                return Err(Error::refused("GIT_FAILED", message));
            }
        }
        Ok(Self { git, remote, has_branch: true, listing })
    }

    /// One for each path, in order.
    pub async fn read(&self, paths: &[String]) -> Result<Vec<Content>> {
        let (mut contents, mut wanted, mut request) = (Vec::new(), Vec::new(), String::new());
        for (index, path) in paths.iter().enumerate() {
            contents.push(match self.listing.get(path) {
                None => Content::Missing,
                Some(it) if it.mode != PLAIN_FILE && it.mode != EXECUTABLE_FILE => {
                    Content::Unusable("it is not a plain file")
                }
                Some(it) if it.size > LARGEST_SCRIPT => Content::Unusable("it is larger than 1 MiB"),
                Some(it) => {
                    wanted.push((index, it.size));
                    request.push_str(&format!("{}\n", it.object));
                    Content::Unusable("it is not UTF-8 text")
                }
            });
        }
        if wanted.is_empty() {
            return Ok(contents);
        }
        // Each file comes between two line ends.
        let output = self.git.run(&["cat-file", "--batch="], request.as_bytes()).await?;
        let mut start = 1;
        for (index, size) in wanted {
            let bytes =
                output.get(start..start + size).ok_or_else(|| Error::internal("git cut a file short"))?;
            if let Ok(text) = str::from_utf8(bytes) {
                contents[index] = Content::Text(text.to_owned());
            }
            start += size + 2;
        }
        Ok(contents)
    }

    /// Writes each path, or removes it if it has no text. Returns false if the branch has moved meanwhile.
    pub async fn push(&self, author: &str, subject: &str, files: &[(&str, Option<&str>)]) -> Result<bool> {
        let author = author.replace(|letter: char| letter.is_control() || matches!(letter, '<' | '>'), "_");
        let signed = format!("<tarn@localhost> {} +0000", time::now().seconds);
        let mut stream = format!("commit {NEXT}\nauthor {author} {signed}\ncommitter Tarn {signed}\n");
        put_data(&mut stream, &format!("{subject}\n"));
        if self.has_branch {
            stream.push_str(&format!("from {TIP}^0\n"));
        }
        for &(path, text) in files {
            if !is_plain(path) {
                return Err(Error::refused("GIT_FAILED", format!("{path:?} cannot be a file's name")));
            }
            if let Some(text) = text {
                let mode = self.listing.get(path).map_or(PLAIN_FILE, |it| it.mode.as_str());
                stream.push_str(&format!("M {mode} inline {path}\n"));
                put_data(&mut stream, text);
            } else {
                stream.push_str(&format!("D {path}\n"));
            }
        }
        self.git.run(&["fast-import", "--quiet"], stream.as_bytes()).await?;

        let (location, refspec) =
            (self.remote.location(), format!("{NEXT}:refs/heads/{}", self.remote.branch));
        let push = reaching(self.remote, &["push", "--porcelain"], RECEIVE_PACK, &location, &refspec);
        let pushed = self.git.attempt(&push, &[]).await?;
        if pushed.status.success() {
            return Ok(true);
        }
        let failure = self.git.failure(&pushed);
        if OVERTAKEN.iter().any(|words| failure.message.contains(words)) { Ok(false) } else { Err(failure) }
    }
}
