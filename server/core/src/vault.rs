//! Encryption of what people define, since that is where secrets are.

use aws_lc_rs::{
    aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey},
    hmac,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use tarn_store::Id;

use crate::{Error, Result, db::Db};

/// What is sealed starts with this much of its key's fingerprint, which tells a changed key from damage.
const MARK_LENGTH: usize = 4;

pub(crate) fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| Error::internal("the system gave no random bytes"))?;
    Ok(bytes)
}

pub struct MasterKey {
    cipher: LessSafeKey,
    fingerprint: String,
    mark: [u8; MARK_LENGTH],
}

impl MasterKey {
    /// A new key, as the text that [`Self::parse`] reads.
    pub fn generate() -> Result<String> {
        Ok(BASE64_STANDARD.encode(random_bytes::<32>()?))
    }

    pub(crate) fn has_fingerprint(&self, fingerprint: &str) -> bool {
        self.fingerprint == fingerprint
    }

    pub fn parse(text: &str) -> Result<Self> {
        let wrong = || {
            Error::invalid(
                "master_key",
                "the master key must be 32 bytes in base64, as `openssl rand -base64 32` prints",
            )
        };
        let bytes = BASE64_STANDARD.decode(text.trim()).map_err(|_| wrong())?;
        let cipher = LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &bytes).map_err(|_| wrong())?);
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &bytes), b"tarn master key");
        let (tag, mut mark) = (&tag.as_ref()[..12], [0; MARK_LENGTH]);
        mark.copy_from_slice(&tag[..MARK_LENGTH]);
        Ok(Self { cipher, fingerprint: BASE64_STANDARD.encode(tag), mark })
    }

    /// The result opens only for the same `owner`, so it cannot be copied to another row.
    pub(crate) fn seal(&self, owner: Id, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
        let nonce = random_bytes::<NONCE_LEN>()?;
        self.cipher
            .seal_in_place_append_tag(
                Nonce::assume_unique_for_key(nonce),
                Aad::from(owner.to_be_bytes()),
                &mut bytes,
            )
            .map_err(|_| Error::internal("cannot encrypt"))?;
        Ok([self.mark.as_slice(), nonce.as_slice(), bytes.as_slice()].concat())
    }

    pub(crate) fn open<'a>(&self, owner: Id, sealed: &'a mut [u8]) -> Result<&'a [u8]> {
        let damaged =
            || Error::internal(format!("the store is damaged: resource {owner} cannot be decrypted"));
        let (mark, sealed) = sealed.split_first_chunk_mut::<MARK_LENGTH>().ok_or_else(damaged)?;
        if *mark != self.mark {
            return Err(tarn_store::Error::KeyChanged.into());
        }
        let (nonce, bytes) = sealed.split_first_chunk_mut::<NONCE_LEN>().ok_or_else(damaged)?;
        let opened = self.cipher.open_in_place(
            Nonce::assume_unique_for_key(*nonce),
            Aad::from(owner.to_be_bytes()),
            bytes,
        );
        opened.map(|bytes| &*bytes).map_err(|_| damaged())
    }
}

impl Db<'_> {
    /// Ties a new store to the key, or moves one over from the previous key. Returns whether it was new.
    pub fn adopt_master_key(&mut self) -> Result<bool> {
        let core = self.core;
        let (own, stored) = (&core.options.master_key, self.key_fingerprint()?);
        if let Some(other) = stored.as_ref().filter(|stored| **stored != own.fingerprint) {
            let previous = core.options.previous_master_key.as_ref().filter(|key| key.fingerprint == *other);
            let previous = previous.ok_or_else(|| {
                Error::refused(
                    "WRONG_MASTER_KEY",
                    "the store was encrypted with another master key; set TARN_MASTER_KEY to that key, or restore \
                     master.key. To change keys, give that one as TARN_PREVIOUS_MASTER_KEY",
                )
            })?;
            let values = self.reseal(|owner, mut sealed| -> Result<Vec<u8>> {
                own.seal(owner, previous.open(owner, &mut sealed)?.to_vec())
            })?;
            tracing::info!(values, "moving the store to the new master key");
        }
        self.set_key_fingerprint(&own.fingerprint)?;
        core.store.write_only_under(&own.fingerprint);
        Ok(stored.is_none())
    }
}
