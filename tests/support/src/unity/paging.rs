//! Page sizes and tokens.

use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::Value;

use super::{
    Flavor, Seen,
    kind::{Kind, version_key},
    refusal::Refusal,
};

const USUAL_SIZE: usize = 100;
const DATABRICKS_MAX_SIZE: usize = 1000;

pub struct Page<'a> {
    pub objects: Vec<&'a Value>,
    pub next_token: Option<String>,
}

/// The page that `seen` asks for, out of all the children of `parent` in name order.
pub fn cut<'a>(
    flavor: Flavor,
    kind: Kind,
    parent: &str,
    all: &[(&str, &'a Value)],
    seen: &Seen,
) -> Result<Page<'a>, Refusal> {
    let size = size(flavor, kind, seen.param("max_results"))?;
    // Databricks' tokens hold this, so one from another listing is refused.
    let scope = format!("{}/{parent}/", kind.word());
    let token = seen.param("page_token");
    let after = read_token(flavor, kind, &scope, token)
        .ok_or_else(|| Refusal::invalid(flavor, format!("Invalid page token received: {token}")))?;

    let rest = &all[all.partition_point(|entry| entry.0 <= after.as_str())..];
    let page = &rest[..size.min(rest.len())];
    let next_token = page.last().and_then(|&(name, object)| match flavor {
        // It does not look ahead, so a full last page has a token too.
        Flavor::OpenSource if page.len() < size => None,
        Flavor::OpenSource if kind == Kind::Version => Some(object["version"].to_string()),
        Flavor::OpenSource => Some(name.to_owned()),
        Flavor::Databricks if page.len() == rest.len() => None,
        Flavor::Databricks => Some(URL_SAFE_NO_PAD.encode(format!("{scope}{name}"))),
    });
    Ok(Page { objects: page.iter().map(|entry| entry.1).collect(), next_token })
}

fn size(flavor: Flavor, kind: Kind, asked: &str) -> Result<usize, Refusal> {
    let invalid = |_| Refusal::invalid(flavor, "max_results must be a number, and 0 or more");
    let asked = if asked.is_empty() { None } else { Some(asked.parse::<usize>().map_err(invalid)?) };
    match (flavor, asked) {
        (Flavor::Databricks, None) if kind == Kind::Table => {
            Err(Refusal::invalid(flavor, "Tables must be listed in pages: set max_results."))
        }
        (Flavor::Databricks, None) if matches!(kind, Kind::Catalog | Kind::Schema | Kind::Function) => {
            Ok(usize::MAX)
        }
        (_, None | Some(0)) => Ok(USUAL_SIZE),
        (Flavor::OpenSource, Some(size)) => Ok(size.min(USUAL_SIZE)),
        (Flavor::Databricks, Some(size)) => Ok(size.min(DATABRICKS_MAX_SIZE)),
    }
}

/// The name that the page starts after.
fn read_token(flavor: Flavor, kind: Kind, scope: &str, token: &str) -> Option<String> {
    match flavor {
        _ if token.is_empty() => Some(String::new()),
        Flavor::OpenSource if kind == Kind::Version => token.parse::<i64>().ok().map(version_key),
        Flavor::OpenSource => Some(token.to_owned()),
        Flavor::Databricks => {
            let text = String::from_utf8(URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
            text.strip_prefix(scope).map(str::to_owned)
        }
    }
}
