//! From what a request sent to the webhook that is stored.

use tarn_connector::{did_you_mean, secrets::mask_value};
use tarn_proto::{AssetKind, ChangeType, MASK, Webhook};

use super::{
    endpoint::{checked_url, tls_config},
    signature::Signer,
};
use crate::{Error, Result, history::MEMBER_KINDS, update_mask::Replaced};

/// What the log has changes of, besides assets and members.
const OTHER_KINDS: [&str; 3] = ["schema", "metalake", "schedule"];

pub(super) fn created(given: Webhook) -> Result<Webhook> {
    checked(overlaid(&Webhook::default(), given, |_| true))
}

pub(super) fn updated(old: &Webhook, given: Webhook, paths: &[String]) -> Result<Webhook> {
    let replaced = Replaced::of(paths, &fields_of(&given))?;
    let is_named = |field: &str| replaced.has(field);
    let has_secret = is_named("secret") && given.secret != MASK;
    let mut new = overlaid(old, given, is_named);
    if new.url == mask_value(&old.url) {
        new.url.clone_from(&old.url);
    }
    if !has_secret {
        new.secret.clone_from(&old.secret);
    }
    let new = checked(new)?;
    if new.url != old.url && !has_secret {
        let error = Error::invalid("webhook.secret", "the URL changed, so the secret must be given again");
        return Err(Error { reason: "SECRET_REQUIRED", ..error });
    }
    Ok(new)
}

/// Each field that can be updated, and whether it is set.
fn fields_of(given: &Webhook) -> [(&'static str, bool); 7] {
    [
        ("url", !given.url.is_empty()),
        ("secret", !given.secret.is_empty()),
        ("comment", !given.comment.is_empty()),
        ("change_types", !given.change_types.is_empty()),
        ("kinds", !given.kinds.is_empty()),
        ("paused", given.paused),
        ("ca_cert", !given.ca_cert.is_empty()),
    ]
}

fn overlaid(old: &Webhook, given: Webhook, is_named: impl Fn(&str) -> bool) -> Webhook {
    let old = old.clone();
    Webhook {
        url: if is_named("url") { given.url } else { old.url },
        secret: if is_named("secret") { given.secret } else { old.secret },
        comment: if is_named("comment") { given.comment } else { old.comment },
        change_types: if is_named("change_types") { given.change_types } else { old.change_types },
        kinds: if is_named("kinds") { given.kinds } else { old.kinds },
        paused: if is_named("paused") { given.paused } else { old.paused },
        ca_cert: if is_named("ca_cert") { given.ca_cert } else { old.ca_cert },
        audit: old.audit,
        ..Webhook::default()
    }
}

/// Contacts nothing. The URL is kept in its normal form, in which masking finds any password.
fn checked(mut webhook: Webhook) -> Result<Webhook> {
    webhook.url = checked_url(&webhook.url)?.into();
    Signer::new(&webhook.secret)?;
    tls_config(&webhook.ca_cert)?;

    let is_type = |number: i32| ChangeType::try_from(number).is_ok_and(|it| it != ChangeType::Unspecified);
    if let Some(number) = webhook.change_types.iter().find(|number| !is_type(**number)) {
        return Err(Error::invalid("webhook.change_types", format!("{number} is not a type of change")));
    }
    let asset_kinds = (1..i32::MAX).map_while(|number| AssetKind::try_from(number).ok());
    let known: Vec<&str> = asset_kinds.map(AssetKind::word).chain(OTHER_KINDS).chain(MEMBER_KINDS).collect();
    if let Some(kind) = webhook.kinds.iter().find(|kind| !known.contains(&kind.as_str())) {
        let problem = format!("there is no kind `{kind:.100}`. {}", did_you_mean(kind, known));
        return Err(Error::invalid("webhook.kinds", problem));
    }
    webhook.change_types.sort_unstable();
    webhook.change_types.dedup();
    webhook.kinds.sort_unstable();
    webhook.kinds.dedup();
    Ok(webhook)
}
