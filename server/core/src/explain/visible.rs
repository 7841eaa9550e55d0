//! Whether a caller may ask about a name.

use tarn_proto::{AssetKind, names};
use tarn_store::Object;

use super::subject::is_url;
use crate::{
    Result,
    access::{NO_ROW, Place, Rights, denied},
    db::Db,
    history::Sight,
};

/// Whether the caller would see whatever could have the name. With less, the answer for a missing name
/// would tell it from a hidden one.
fn would_see(db: &mut Db<'_>, sight: &mut Sight<'_>, typed: &str, kind: AssetKind) -> Result<bool> {
    let rights = sight.rights;
    let sees_root = |kind: AssetKind| rights.sees(&Place::Root(kind, NO_ROW));
    // A name that is malformed gets the same error whether or not a hidden job has it.
    let parts = names::parse_full_name(typed)?;
    let is_any = kind == AssetKind::Unspecified;
    if matches!(kind, AssetKind::Bucket | AssetKind::Job) {
        return Ok(sees_root(kind));
    }
    if is_any && is_url(typed) {
        return Ok(sees_root(AssetKind::Bucket));
    }
    if is_any && typed.contains('/') && !sees_root(AssetKind::Job) {
        return Ok(false);
    }
    let held = db.catalog_unchecked(rights.metalake_id, parts.first().map_or("", String::as_str))?;
    let possible: &[AssetKind] = match held {
        _ if !is_any => &AssetKind::IN_SCHEMA,
        Some(held) if held.is_managed() => &AssetKind::MANAGED,
        _ => &AssetKind::IN_SOURCE,
    };
    let kinds: Vec<AssetKind> =
        possible.iter().copied().filter(|it| is_any || it.family() == kind.family()).collect();
    sight.would_see(db, &parts, &kinds)
}

/// Those of a name's rows that the caller may see. It is empty only if the name has none.
pub(super) fn rows(
    db: &mut Db<'_>,
    rights: &Rights,
    typed: &str,
    kind: AssetKind,
    rows: Vec<Object>,
) -> Result<Vec<Object>> {
    if rights.is_administrator {
        return Ok(rows);
    }
    let (mut sight, mut shown, is_missing) = (Sight::new(rights), Vec::new(), rows.is_empty());
    for row in rows {
        if sight.sees(db, &row)? {
            shown.push(row);
        }
    }
    if !shown.is_empty() || (would_see(db, &mut sight, typed, kind)? && is_missing) {
        return Ok(shown);
    }
    Err(denied(format!("{} lacks a privilege for {typed}; `tarn access explain` says why", rights.name)))
}
