//! Signatures as the Standard Webhooks specification defines them.

use std::ops::RangeInclusive;

use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD};

use crate::{Error, Result};

const KEY_BYTES: RangeInclusive<usize> = 24..=64;

pub(super) struct Signer(hmac::Key);

impl Signer {
    pub fn new(secret: &str) -> Result<Self> {
        let key = secret.trim().strip_prefix("whsec_").and_then(|text| BASE64_STANDARD.decode(text).ok());
        match key.filter(|key| KEY_BYTES.contains(&key.len())) {
            Some(key) => Ok(Self(hmac::Key::new(hmac::HMAC_SHA256, &key))),
            None => Err(Error::invalid(
                "webhook.secret",
                "the secret must be whsec_ and then 24 to 64 bytes in base64, as `openssl rand -base64 32` prints",
            )),
        }
    }

    /// The value of the `webhook-signature` header.
    pub fn sign(&self, id: &str, seconds: i64, body: &str) -> String {
        let tag = hmac::sign(&self.0, format!("{id}.{seconds}.{body}").as_bytes());
        format!("v1,{}", BASE64_STANDARD.encode(tag.as_ref()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_is_the_one_that_pythons_hmac_module_gives() {
        let signer = Signer::new("whsec_YSBkdW1teSBrZXkgZm9yIHdlYmhvb2tz").unwrap();
        let signature = signer.sign("msg_7_42", 1_700_000_000, r#"{"a":1}"#);
        assert_eq!(signature, "v1,QL8oKRxNHebhV4Y2TqvouqZMhAzVTleG0JSz8S40RcM=");
    }

    #[test]
    fn a_key_has_24_to_64_bytes() {
        for (length, is_right) in [(0, false), (23, false), (24, true), (64, true), (65, false)] {
            let secret = format!("whsec_{}", BASE64_STANDARD.encode(vec![7_u8; length]));
            assert_eq!(Signer::new(&secret).is_ok(), is_right, "{length}");
        }
    }
}
