//! The servers that `tarn login` has saved, in a file that only its owner can read.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Failure, failure::Result};

// Not `Debug`, because it holds the token.
#[derive(Clone, Serialize, Deserialize)]
pub struct Context {
    pub url: String,
    pub metalake: String,
    pub user: String,
    pub token: String,
    pub ca_cert: Option<PathBuf>,
}

impl Context {
    /// Whether the scheme, the host and the port are all the same.
    pub fn is_for(&self, url: &str) -> bool {
        let origin = |text: &str| Url::parse(text).ok().map(|url| url.origin());
        origin(url).is_some_and(|given| Some(given) == origin(&self.url))
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Contexts {
    pub current: Option<String>,
    pub contexts: BTreeMap<String, Context>,
}

fn location() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("tarn").join("contexts.json"))
}

pub fn no_such_context(name: &str) -> Failure {
    Failure::Usage(format!("there is no context {name}; `tarn context list` shows those that there are"))
}

impl Contexts {
    pub fn load() -> Result<Self> {
        let Some(file) = location() else { return Ok(Self::default()) };
        let refuse = |cause: String| Failure::Usage(format!("cannot read {}: {cause}", file.display()));
        match fs::read(&file) {
            // The parser's own words may quote a token.
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| {
                refuse(format!("line {} is damaged; mend or delete the file", error.line()))
            }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(refuse(error.to_string())),
        }
    }

    pub fn save(&self) -> Result {
        let file = location().ok_or_else(|| Failure::failed("this user has no configuration folder"))?;
        self.write(&file)
            .map_err(|error| Failure::Failed(format!("cannot write {}: {error}", file.display())))
    }

    fn write(&self, file: &Path) -> io::Result<()> {
        let folder = file.parent().unwrap_or(file);
        fs::create_dir_all(folder)?;
        // A temporary file is readable by its owner only, and takes its name only once it is whole.
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(draft, "{}", serde_json::to_string_pretty(self)?)?;
        draft.as_file().sync_all()?;
        draft.persist(file).map(drop).map_err(|failure| failure.error)
    }
}
