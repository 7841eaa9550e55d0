//! Encryption of what people define, since that is where secrets are.

use aws_lc_rs::{
    aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey},
    hmac,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use tarn_store::Id;

use crate::{Error, Result, db::Db};

const FINGERPRINT: &str = "master_key_fingerprint";

pub(crate) fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| Error::internal("the system gave no random bytes"))?;
    Ok(bytes)
}

pub struct MasterKey {
    cipher: LessSafeKey,
    fingerprint: String,
}

impl MasterKey {
    /// A new key, as the text that [`Self::parse`] reads.
    pub fn generate() -> Result<String> {
        Ok(BASE64_STANDARD.encode(random_bytes::<32>()?))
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
        Ok(Self { cipher, fingerprint: BASE64_STANDARD.encode(&tag.as_ref()[..12]) })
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
        Ok([nonce.as_slice(), &bytes].concat())
    }

    pub(crate) fn open<'a>(&self, owner: Id, sealed: &'a mut [u8]) -> Result<&'a [u8]> {
        let damaged =
            || Error::internal(format!("the store is damaged: resource {owner} cannot be decrypted"));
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
    /// Ties a new store to the key, and returns whether it was new.
    pub fn adopt_master_key(&mut self) -> Result<bool> {
        let own = &self.core.options.master_key.fingerprint;
        match self.meta(FINGERPRINT)? {
            None => Ok(self.set_meta(FINGERPRINT, own).map(|()| true)?),
            Some(stored) if stored == *own => Ok(false),
            Some(_) => Err(Error::refused(
                "WRONG_MASTER_KEY",
                "the store was encrypted with another master key; set TARN_MASTER_KEY to that key, or restore master.key",
            )),
        }
    }
}
