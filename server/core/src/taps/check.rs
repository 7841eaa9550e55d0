//! What a tap may say. Nothing is looked up here.

use std::collections::HashSet;

use tarn_proto::{MASK, Tap};
use url::Url;

use super::parameters::check_parameters;
use crate::{Error, Result, record::check_name};

const LONGEST_NAME: usize = 128;
const LONGEST_DESCRIPTION: usize = 16 << 10;
const LONGEST_SCRIPT: usize = 1 << 20;
const LONGEST_ENDPOINT: usize = 8 << 10;
const MOST_PACKAGES: usize = 100;
const LONGEST_PACKAGE: usize = 200;
const MOST_UPSTREAM: usize = 256;
const LONGEST_CURSOR: usize = 64 << 10;

/// A tap's name also names a file, in an archive and in the script repository.
pub(super) fn check_tap_name(field: &str, name: &str) -> Result<()> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
    if is_plain && (1..=LONGEST_NAME).contains(&name.len()) && !name.starts_with(['-', '.']) {
        return Ok(());
    }
    let problem = format!(
        "a tap's name needs from 1 to {LONGEST_NAME} ASCII letters, digits, `_`, `-` and `.`, \
         and cannot start with `-` or `.`"
    );
    Err(Error::invalid(field, problem))
}

pub(super) fn check_text(field: &str, text: &str, longest: usize) -> Result<()> {
    if text.len() > longest {
        return Err(Error::invalid(field, format!("`{field}` may be at most {} KiB long", longest >> 10)));
    }
    if text.contains('\0') {
        return Err(Error::invalid(field, format!("`{field}` holds a NUL character")));
    }
    Ok(())
}

/// The URL is not quoted, since it may hold a token.
fn check_endpoint(endpoint: &str) -> Result<()> {
    check_text("endpoint", endpoint, LONGEST_ENDPOINT)?;
    match Url::parse(endpoint) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(()),
        Ok(_) => Err(Error::invalid("endpoint", "the endpoint must start with http:// or https://")),
        Err(cause) => Err(Error::invalid("endpoint", format!("the endpoint is not a whole URL: {cause}"))),
    }
}

/// Whether it is a well-formed requirement is for the worker to say, when it installs it.
fn check_packages(packages: &[String]) -> Result<()> {
    if packages.len() > MOST_PACKAGES {
        return Err(Error::invalid("packages", format!("a tap may have at most {MOST_PACKAGES} packages")));
    }
    let is_package = |text: &str| {
        text.len() <= LONGEST_PACKAGE
            && text.starts_with(|letter: char| letter.is_ascii_alphanumeric())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" ._-[],=~!<>*+".contains(&byte))
    };
    let Some(index) = packages.iter().position(|package| !is_package(package.trim())) else { return Ok(()) };
    let problem = format!(
        "package {} is not one: write a name and perhaps versions, such as polars==1.9.0, \
         with no option, path or URL",
        index + 1
    );
    Err(Error::invalid("packages", problem))
}

fn check_source(tap: &Tap) -> Result<()> {
    match (tap.script.is_empty(), tap.endpoint.is_empty()) {
        (true, true) => Err(Error::invalid("script", "a tap needs a script or an endpoint")),
        (false, false) => Err(Error::invalid("endpoint", "a tap has a script or an endpoint, not both")),
        (false, true) => {
            check_text("script", &tap.script, LONGEST_SCRIPT)?;
            check_packages(&tap.packages)
        }
        (true, false) if tap.packages.is_empty() => check_endpoint(&tap.endpoint),
        (true, false) => Err(Error::invalid("packages", "only a tap with a script has packages")),
    }
}

fn check_upstream(name: &str, upstream: &[String]) -> Result<()> {
    upstream.iter().try_for_each(|it| check_tap_name("depends_on", it))?;
    let problem = if upstream.len() > MOST_UPSTREAM {
        format!("a tap may depend on at most {MOST_UPSTREAM} others")
    } else if upstream.iter().any(|it| it == name) {
        format!("tap {name} cannot depend on itself")
    } else if upstream.iter().collect::<HashSet<_>>().len() < upstream.len() {
        "`depends_on` names a tap twice".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::invalid("depends_on", problem))
}

pub(super) fn check_tap(name: &str, tap: &Tap) -> Result<()> {
    check_text("description", &tap.description, LONGEST_DESCRIPTION)?;
    check_source(tap)?;
    // Not quoted, since it may be a value in the wrong place.
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    if tap.secret.len() > 255 || !tap.secret.bytes().all(is_plain) {
        return Err(Error::invalid(
            "secret",
            "`secret` is the own name of one that `tarn secret list` shows",
        ));
    }
    if !tap.pipeline.is_empty() {
        check_name("pipeline", &tap.pipeline)?;
    }
    check_parameters(&tap.parameters)?;
    tap.depends_on.as_ref().map_or(Ok(()), |upstream| check_upstream(name, &upstream.taps))
}

pub(super) fn check_cursor(cursor: &str) -> Result<()> {
    check_text("cursor", cursor, LONGEST_CURSOR)?;
    let problem = match serde_json::from_str::<serde_json::Value>(cursor) {
        Ok(value) if !value.is_object() => "a cursor is a JSON object".to_owned(),
        Ok(_) if cursor.contains(MASK) => format!("the cursor holds {MASK}, which stands for a masked value"),
        Ok(_) => return Ok(()),
        Err(cause) => format!("the cursor is not JSON: {cause}"),
    };
    Err(Error::invalid("cursor", problem))
}
