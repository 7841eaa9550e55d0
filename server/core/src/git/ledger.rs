//! What Tarn has put in each file, which is how it tells its own writing from someone's edit.

use aws_lc_rs::digest::{SHA256, digest};
use prost::Message;
use tarn_proto::Audit;
use tarn_store::Id;

use super::snapshot::Content;
use crate::{
    Caller, Result,
    db::Db,
    record::{Body, Record},
};

/// A remote that refuses every push must not make an entry grow for ever.
const MOST_OFFERS: usize = 50;

type Digest = Vec<u8>;

/// Neither a BOM, nor line endings, nor blanks at the very end make another script.
pub(super) fn digest_of(script: &str) -> Digest {
    let plain = script.trim_start_matches('\u{feff}').trim_end().replace("\r\n", "\n");
    digest(&SHA256, plain.as_bytes()).as_ref().to_vec()
}

/// A resource with its tap's name. It outlives the tap until the file has been dealt with.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Entry {
    #[prost(message, tag = "1")]
    audit: Option<Audit>,
    /// The remote, branch and folder. An entry says nothing about any other.
    #[prost(string, tag = "2")]
    place: String,
    /// What the tap and the file last had in common.
    #[prost(bytes = "vec", tag = "3")]
    agreed: Vec<u8>,
    /// Noted before each push, since one can land without its reply coming back.
    #[prost(bytes = "vec", repeated, tag = "4")]
    offered: Vec<Vec<u8>>,
}

impl Body for Entry {
    const KIND: &'static str = "script_file";

    fn audit(&mut self) -> &mut Option<Audit> {
        &mut self.audit
    }
}

/// How a file stands to what its tap wants there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    Same,
    /// It is missing, or has an earlier script of Tarn's.
    Behind,
    Edited {
        has_tap_changed: bool,
    },
}

impl Entry {
    pub fn standing(&self, script: Option<&str>, content: &Content) -> Standing {
        let wanted = script.map(digest_of);
        let edited = Standing::Edited { has_tap_changed: wanted.as_ref() != Some(&self.agreed) };
        let found = match content {
            Content::Missing => None,
            Content::Text(text) => Some(digest_of(text)),
            Content::Unusable(_) => return edited,
        };
        if found == wanted {
            Standing::Same
        } else if found.is_none_or(|found| found == self.agreed || self.offered.contains(&found)) {
            Standing::Behind
        } else {
            edited
        }
    }

    /// Also knows as Tarn's own what an earlier reading of it did.
    pub fn remembering(mut self, earlier: Self) -> Self {
        if earlier != self {
            self.offered.push(earlier.agreed);
            self.offered.extend(earlier.offered);
        }
        self
    }

    /// Whether there is nothing to note about a file that has this script.
    pub fn is_settled_on(&self, script: &str) -> bool {
        self.offered.is_empty() && self.agreed == digest_of(script)
    }
}

impl Db<'_> {
    /// An empty one if nothing is known.
    pub(super) fn script_entry(&mut self, metalake_id: Id, place: &str, tap: &str) -> Result<Entry> {
        let entry = self.find::<Entry>(metalake_id, tap)?.map(|record| record.body);
        Ok(entry
            .filter(|it| it.place == place)
            .unwrap_or_else(|| Entry { place: place.into(), ..Entry::default() }))
    }

    pub(super) fn taps_with_script_entries(&mut self, metalake_id: Id, place: &str) -> Result<Vec<String>> {
        let entries = self.all::<Entry>(metalake_id)?.into_iter();
        Ok(entries.filter(|record| record.body.place == place).map(|record| record.name).collect())
    }

    pub(super) fn forget_script_entry(&mut self, metalake_id: Id, tap: &str) -> Result<()> {
        if let Some(row) = self.resource_named(metalake_id, Entry::KIND, tap)? {
            self.delete_resource(row.id)?;
        }
        Ok(())
    }

    /// Unlogged, since it is no change that anyone made.
    fn put_script_entry(&mut self, metalake_id: Id, tap: &str, entry: Entry) -> Result<()> {
        self.forget_script_entry(metalake_id, tap)?;
        self.insert_unlogged(&Caller::trusted("tarn"), &mut Record::new(metalake_id, tap, entry))
    }

    pub(super) fn note_offer(&mut self, metalake_id: Id, place: &str, tap: &str, script: &str) -> Result<()> {
        let (mut entry, offer) = (self.script_entry(metalake_id, place, tap)?, digest_of(script));
        entry.offered.retain(|other| *other != offer);
        entry.offered.insert(0, offer);
        entry.offered.truncate(MOST_OFFERS);
        self.put_script_entry(metalake_id, tap, entry)
    }

    /// Notes that the tap and its file both have `script`. `seen` is the entry that this was decided on:
    /// what another replica has noted since then is newer, and stays.
    pub(super) fn note_agreement(
        &mut self,
        metalake_id: Id,
        tap: &str,
        seen: &Entry,
        script: &str,
    ) -> Result<()> {
        let (mut entry, agreed) = (self.script_entry(metalake_id, &seen.place, tap)?, digest_of(script));
        if entry.agreed != seen.agreed && !entry.offered.contains(&agreed) {
            return Ok(());
        }
        entry.offered.retain(|offer| *offer != agreed && !seen.offered.contains(offer));
        self.put_script_entry(metalake_id, tap, Entry { agreed, ..entry })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_tarn_never_wrote_is_an_edit() {
        let entry =
            Entry { agreed: digest_of("a\nb\n"), offered: vec![digest_of("sent")], ..Entry::default() };
        let standing = |script: Option<&str>, file: &str| entry.standing(script, &Content::Text(file.into()));
        assert_eq!(standing(Some("a\nb\n"), "\u{feff}a\r\nb\r\n\r\n"), Standing::Same);
        assert_eq!(standing(Some("new"), "a\nb\n"), Standing::Behind);
        assert_eq!(standing(None, "sent"), Standing::Behind);
        assert_eq!(standing(Some("a\nb\n"), "theirs"), Standing::Edited { has_tap_changed: false });
        assert_eq!(standing(Some("new"), "theirs"), Standing::Edited { has_tap_changed: true });
        assert_eq!(entry.standing(Some("new"), &Content::Missing), Standing::Behind);
        assert_eq!(entry.standing(None, &Content::Missing), Standing::Same);
    }
}
