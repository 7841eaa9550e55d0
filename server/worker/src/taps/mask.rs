//! Keeps a tap's secrets out of what people are shown.

use std::cmp::Reverse;

use tarn_connector::secrets::looks_secret;
use tarn_proto::MASK;
use tarn_worker_api::Fetcher;
use url::{Url, form_urlencoded::byte_serialize};

use crate::{Error, script::LOG_IS_CUT};

/// A shorter value would mask parts of ordinary words.
const SHORTEST_MASKED: usize = 4;
/// So much of a secret is in no other text by chance.
const SHORTEST_TELLING: usize = 8;

/// Each secret in each spelling, the longest first.
pub struct Mask(Vec<String>);

/// As it is, in JSON, in Python's `repr`, and in URLs.
fn spellings(secret: &str) -> [String; 5] {
    let quoted = serde_json::Value::from(secret).to_string();
    let in_json = quoted[1..quoted.len() - 1].to_owned();
    let in_form: String = byte_serialize(secret.as_bytes()).collect();
    [secret.to_owned(), in_json.replace("\\\"", "\""), in_json, in_form.replace('+', "%20"), in_form]
}

/// An endpoint may quote the request in its error.
fn secrets_in(endpoint: &str) -> Vec<String> {
    let Ok(url) = Url::parse(endpoint) else { return Vec::new() };
    let in_query =
        url.query_pairs().filter(|(key, _)| looks_secret(key)).map(|(_, value)| value.into_owned());
    in_query.chain(url.password().map(str::to_owned)).collect()
}

impl Mask {
    pub fn of(fetcher: &Fetcher) -> Self {
        let inline = secrets_in(&fetcher.endpoint);
        let secrets =
            fetcher.secrets.values().chain([&fetcher.token]).chain(&inline).map(|secret| secret.trim());
        let mut all: Vec<String> =
            secrets.filter(|it| it.len() >= SHORTEST_MASKED).flat_map(spellings).collect();
        all.sort_by_key(|secret| Reverse(secret.len()));
        all.dedup();
        Self(all)
    }

    pub fn text(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }

    /// For text that may have been cut in the middle of a secret: at its end, or at the start of a log.
    pub fn excerpt(&self, text: &str) -> String {
        let masked = self.text(text);
        let (notice, rest) =
            masked.strip_prefix(LOG_IS_CUT).map_or(("", masked.as_str()), |rest| (LOG_IS_CUT, rest));
        let (mut head, mut tail) = (0, 0);
        for secret in &self.0 {
            for (start, end) in secret.char_indices().map(|(index, _)| secret.split_at(index)) {
                if !notice.is_empty() && rest.starts_with(end) {
                    head = head.max(end.len());
                }
                if start.len() >= SHORTEST_TELLING && rest.ends_with(start) {
                    tail = tail.max(start.len());
                }
            }
        }
        let kept = rest.get(head..rest.len() - tail).unwrap_or_default();
        format!("{notice}{kept}{}", if tail > 0 { MASK } else { "" })
    }

    pub fn error(&self, error: &Error) -> Error {
        Error { kind: error.kind, message: self.excerpt(&error.message), log: self.excerpt(&error.log) }
    }

    pub fn gives_away(&self, text: &str) -> bool {
        self.0.iter().any(|secret| secret.len() >= SHORTEST_TELLING && text.contains(secret))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_goes_however_it_is_spelled_or_cut() {
        let secrets =
            [("KEY".to_owned(), "dummy \"key\"/123\n".to_owned()), ("ON".to_owned(), "1".to_owned())];
        let mask = Mask::of(&Fetcher { secrets: secrets.into(), ..Fetcher::default() });
        assert_eq!(mask.text(r#"1 dummy \"key\"/123 ?k=dummy+%22key%22%2F123"#), "1 ****** ?k=******");
        let cut = format!("{LOG_IS_CUT}ey\"/123 between dummy \"key");
        assert_eq!(mask.excerpt(&cut), format!("{LOG_IS_CUT} between ******"));
    }
}
