//! Keeps a job's credentials out of its failures, since storage may quote a request back.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;
use tarn_proto::MASK;
use tarn_worker_api::Location;

const SECRET_WORDS: [&str; 4] = ["key", "password", "secret", "token"];
/// Shorter values, such as `true`, would mask ordinary words.
const SHORTEST_SECRET: usize = 6;

/// Signatures travel in a URL's query, encoded anew.
static SIGNATURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)([?&](?:sig|[a-z-]*(?:signature|credential|token))=)[^&\s)]+").expect("a valid pattern")
});

#[derive(Default)]
pub struct Secrets(BTreeSet<String>);

impl Secrets {
    pub fn note(&mut self, location: Option<&Location>) {
        for (key, value) in location.into_iter().flat_map(|location| &location.options) {
            if value.len() >= SHORTEST_SECRET && SECRET_WORDS.iter().any(|word| key.contains(*word)) {
                self.0.insert(value.clone());
            }
        }
    }

    pub fn mask(&self, text: &str) -> String {
        // In reverse, a secret comes before any that it starts with.
        let masked = self.0.iter().rev().fold(text.to_owned(), |text, secret| text.replace(secret, MASK));
        SIGNATURE.replace_all(&masked, format!("${{1}}{MASK}")).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_and_signatures_go_and_the_rest_stays() {
        let options = [("aws_secret_access_key", "dummy-secret"), ("aws_region", "eu-west-1")];
        let options = options.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        let mut secrets = Secrets::default();
        secrets.note(Some(&Location { url: "s3://lake".into(), options }));
        assert_eq!(
            secrets.mask("eu-west-1 refused dummy-secret for GET /t?sv=1&sig=ab%2Bc&comp=list in 2s"),
            "eu-west-1 refused ****** for GET /t?sv=1&sig=******&comp=list in 2s"
        );
    }
}
