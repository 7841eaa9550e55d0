//! Who started the job, kept in its run so that any replica goes on with the same rights.

use crate::{
    Caller, Error, Result,
    access::{Credential, denied},
};

const ADMINISTRATOR: &str = "administrator";

/// Holds no secret: a key is known by its id, and a token by its groups.
pub(crate) fn stored(caller: &Caller) -> Result<String> {
    match &caller.credential {
        Credential::Administrator => Ok(ADMINISTRATOR.into()),
        Credential::Key(id) => Ok(format!("key:{id}")),
        Credential::Token { groups, .. } => Ok(format!("token:{}", serde_json::Value::from(groups.clone()))),
        _ => Err(denied("starting this job takes an API key or a sign-in".into())),
    }
}

/// What a reply has in its place.
pub(super) fn shown(stored: &str) -> String {
    stored.split_once(':').map_or(stored, |(kind, _)| kind).to_owned()
}

pub(crate) fn caller(creator: &str, stored: &str) -> Result<Caller> {
    let credential = match stored.split_once(':') {
        Some(("key", id)) => id.parse().ok().map(Credential::Key),
        // The job may take longer than a token lasts.
        Some(("token", groups)) => {
            serde_json::from_str(groups).ok().map(|groups| Credential::Token { groups, expiry: i64::MAX })
        }
        _ => (stored == ADMINISTRATOR).then_some(Credential::Administrator),
    };
    let credential = credential.ok_or_else(|| Error::internal("a job's run does not say who started it"))?;
    Ok(Caller::new(creator, credential))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_caller_comes_back_with_the_same_credential() {
        let token = Credential::Token { groups: vec!["a:b".into(), "\"c\"".into()], expiry: i64::MAX };
        for credential in [Credential::Administrator, Credential::Key(7), token] {
            let starter = Caller::new("admin", credential);
            assert_eq!(caller("admin", &stored(&starter).unwrap()).unwrap(), starter);
        }
        assert!(caller("admin", "").is_err());
    }
}
