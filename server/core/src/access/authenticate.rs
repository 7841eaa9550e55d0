//! From a token to a caller.

use aws_lc_rs::{constant_time, digest};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};

use crate::{Caller, Code, Core, Error, Result, vault::random_bytes};

pub fn generate_token() -> Result<String> {
    Ok(format!("tarn_{}", BASE64_URL_SAFE_NO_PAD.encode(random_bytes::<32>()?)))
}

impl Core {
    pub fn authenticate(&self, token: Option<&str>) -> Result<Caller> {
        let refuse = |reason, message| Err(Error::new(Code::Unauthenticated, reason, message));
        // Hashed first, so that the comparison does not give the length away.
        let hash = |token: &str| digest::digest(&digest::SHA256, token.as_bytes());
        let is_same = |left, right| {
            constant_time::verify_slices_are_equal(hash(left).as_ref(), hash(right).as_ref()).is_ok()
        };
        match (&self.options.admin_token, token) {
            (Some(_), None) => {
                refuse("TOKEN_MISSING", "this call needs a token: send `authorization: Bearer TOKEN`")
            }
            (Some(expected), Some(given)) if !is_same(expected, given) => {
                refuse("TOKEN_INVALID", "the token is not valid")
            }
            _ => Ok(Caller::trusted("admin")),
        }
    }

    pub fn needs_token(&self) -> bool {
        self.options.admin_token.is_some()
    }
}
