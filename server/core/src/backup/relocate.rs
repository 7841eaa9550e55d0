//! Pointing a restored store at the place that its managed folder has now. It holds absolute paths.

use prost::{
    Message,
    encoding::{decode_varint, encode_varint},
};
use tarn_proto::Asset;
use tarn_store::{
    Definition, Object,
    backup::ShelfKey,
    storage::{DiscardedFolder, UnsettledWrite},
};

use crate::{Result, db::Db, index::location_key};

/// What may stand before a path.
const SCHEMES: [&str; 4] = ["", "file://", "file:", "file://localhost"];
/// Protobuf readers refuse what nests deeper.
const DEEPEST: usize = 100;
/// A definition may be several MiB.
const ROWS_AT_ONCE: i64 = 100;

pub(super) struct Relocation<'a> {
    from: Vec<&'a str>,
    to: &'a str,
}

impl<'a> Relocation<'a> {
    /// Nothing if the folder is where it was.
    pub fn between(from: &'a [String], to: &'a str) -> Option<Self> {
        let from: Vec<&str> =
            from.iter().map(String::as_str).filter(|old| !old.is_empty() && *old != to).collect();
        (!from.is_empty()).then_some(Self { from, to })
    }

    /// Nothing unless the whole text is a path, or a URL, in an old folder.
    fn text(&self, text: &str) -> Option<String> {
        SCHEMES.iter().find_map(|&scheme| {
            let path = text.strip_prefix(scheme)?;
            let mut rests = self.from.iter().filter_map(|&old| path.strip_prefix(old));
            let rest = rests.find(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some(format!("{scheme}{}{rest}", self.to))
        })
    }

    /// Nothing unless it has such a text. It goes by the wire format, so it serves every kind of
    /// message, and keeps the fields that no type here knows.
    fn message(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        self.fields(bytes, DEEPEST)
    }

    fn fields(&self, mut rest: &[u8], levels: usize) -> Option<Vec<u8>> {
        let is_named = |old: &&str| rest.windows(old.len()).any(|window| window == old.as_bytes());
        if levels == 0 || !self.from.iter().any(is_named) {
            return None;
        }
        let (mut out, mut has_changed) = (Vec::with_capacity(rest.len()), false);
        while !rest.is_empty() {
            let key = decode_varint(&mut rest).ok()?;
            encode_varint(key, &mut out);
            match key & 7 {
                0 => encode_varint(decode_varint(&mut rest).ok()?, &mut out),
                1 => out.extend_from_slice(rest.split_off(..8)?),
                5 => out.extend_from_slice(rest.split_off(..4)?),
                2 => {
                    let length = usize::try_from(decode_varint(&mut rest).ok()?).ok()?;
                    let value = rest.split_off(..length)?;
                    let as_text = str::from_utf8(value).ok().and_then(|text| self.text(text));
                    let changed = as_text.map(String::into_bytes).or_else(|| self.fields(value, levels - 1));
                    has_changed |= changed.is_some();
                    let value = changed.as_deref().unwrap_or(value);
                    encode_varint(value.len() as u64, &mut out);
                    out.extend_from_slice(value);
                }
                // So it is some other text, or bytes.
                _ => return None,
            }
        }
        has_changed.then_some(out)
    }

    /// Logs no change and moves no etag, since nothing has happened to what the paths lead to.
    pub fn apply(&self, db: &mut Db<'_>) -> Result<()> {
        let core = db.core;
        let key = &core.options.master_key;
        db.reseal(|owner, sealed| -> Result<Vec<u8>> {
            let changed = self.message(key.open(owner, &mut sealed.clone())?);
            changed.map_or(Ok(sealed), |plain| key.seal(owner, plain))
        })?;
        self.in_definitions(db)?;
        self.in_change_log(db)?;
        for ShelfKey { catalog_id, folder, name } in db.shelved_paths()? {
            if let Some(new_name) = self.text(&name)
                && let Some(value) = db.shelf_get(catalog_id, &folder, &name)?
            {
                db.shelf_delete(catalog_id, &folder, &name)?;
                db.shelf_put(catalog_id, &folder, &new_name, &value)?;
            }
        }
        for row in db.all_discarded_folders()? {
            if let Some(url) = self.text(&row.url) {
                db.update_discarded_folder(&DiscardedFolder { url, ..row })?;
            }
        }
        for row in db.due_writes(i64::MAX, i64::MAX)? {
            if let Some(url) = self.text(&row.url) {
                db.update_unsettled_write(&UnsettledWrite { url, ..row })?;
            }
        }
        Ok(())
    }

    fn in_definitions(&self, db: &mut Db<'_>) -> Result<()> {
        let mut ids = db.all_object_ids_after(0, ROWS_AT_ONCE)?;
        while let Some(&last) = ids.last() {
            for Definition { object_id, body } in db.definitions(&ids)? {
                let Some(body) = self.message(&body) else { continue };
                if let Some(mut object) = db.object(object_id)? {
                    if object.location_key != 0 {
                        object.location_key = location_key(&Asset::decode(body.as_slice())?.storage_location);
                    }
                    // An outside source may still name the old place, so the next run asks it again.
                    db.update_object(&Object { fingerprint: 0, ..object })?;
                }
                db.delete_definitions(&[object_id])?;
                db.insert_definitions(&[Definition { object_id, body }])?;
            }
            ids = db.all_object_ids_after(last, ROWS_AT_ONCE)?;
        }
        Ok(())
    }

    /// Otherwise each table's last change would seem to have moved it.
    fn in_change_log(&self, db: &mut Db<'_>) -> Result<()> {
        let mut rows = db.logged_definitions_after(0, ROWS_AT_ONCE)?;
        while let Some(last) = rows.last().map(|row| row.0) {
            for (sequence, body) in rows {
                if let Some(body) = self.message(&body) {
                    db.replace_logged_definition(sequence, &body)?;
                }
            }
            rows = db.logged_definitions_after(last, ROWS_AT_ONCE)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use tarn_proto::{Properties, time};

    use super::*;

    fn asset(managed: &str) -> Vec<u8> {
        let asset = Asset {
            storage_location: format!("file://{managed}/catalogs/7/t"),
            comment: "copied from /old/managed/catalogs/7/s".into(),
            properties: Properties::from([
                ("path".into(), managed.into()),
                ("beside".into(), "/old/managed-too/t".into()),
            ]),
            create_time: Some(time::from_millis(-1)),
            ..Asset::default()
        };
        // Field 10,000, which `Asset` does not know.
        [asset.encode_to_vec(), vec![0x82, 0xf1, 0x04, 1, 0xff]].concat()
    }

    #[test]
    fn whole_paths_move_at_any_depth_and_all_else_stays() {
        let (from, to) = (["/old/managed".to_owned()], format!("/{}/managed", "long".repeat(50)));
        let relocation = Relocation::between(&from, &to).unwrap();
        assert_eq!(relocation.message(&asset("/old/managed")), Some(asset(&to)));
        assert_eq!(relocation.message(&asset("/other/managed")), None);
        assert!(Relocation::between(&from, "/old/managed").is_none());
    }
}
