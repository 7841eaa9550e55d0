//! Keeping credentials out of an archive, also those that were typed into a script or a URL.

use std::{collections::HashMap, sync::LazyLock};

use regex::{Captures, Regex};
use tarn_connector::secrets::{Redactor, looks_secret, mask_value};
use tarn_proto::{MASK, Privilege, Secret, SqlStep, Tap, tap_parameter::Value};

use super::entry::{Definition, Entry};
use crate::{Result, access::Rights, db::Db};

/// How the name of a credential ends.
const NAME: &str = concat!(
    r"(?i-u:[a-z0-9_.\-]*(?:token|passw(?:or)?d|passphrase|pwd|secret|authorization",
    r"|(?:api|access|private|secret|license|subscription)[_\-]?key))"
);
/// Anything shorter is more likely a word than a credential.
const SHORTEST: usize = 6;
const SHORTEST_UNNAMED: usize = 16;

fn pattern(text: &str) -> Regex {
    Regex::new(&text.replace("NAME", NAME)).expect("the pattern is valid")
}

static CREDENTIAL_NAME: LazyLock<Regex> = LazyLock::new(|| pattern("^NAME$"));
/// A token that marks a place in a listing opens nothing.
static PLACE_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u:(?:page|next|continuation|cursor|sync|resume)[_.\-]?token)$"));
/// Each captures a literal alone as `value`, so that the code around it stays code. A quote may be escaped,
/// as it is in a flow's YAML.
static LITERALS: LazyLock<[Regex; 9]> = LazyLock::new(|| {
    [
        concat!(
            r#"(?P<name>NAME)(?:\\?["'])?\]?\s*(?::\s*str\s*)?[:=]\s*[br]?\\?["'](?:(?:Bearer|Basic|Token) )?"#,
            r#"(?P<value>[^\s"'\\{}]+)\\?["']"#
        ),
        r#"(?:environ\.get|getenv)\(\s*["'](?P<name>NAME)["']\s*,\s*["'](?P<value>[^\s"'\\{}]+)["']"#,
        r#"["':] ?Bearer (?P<value>[A-Za-z0-9._~+/=\-]{8,})\\?["']"#,
        r#"://[^\s/:@"'{}]*:(?P<value>[^\s/@"'{}]+)@"#,
        r#"[?&](?P<name>NAME)=(?P<value>[^\s&#"'\\{}]+)"#,
        r"[?&](?i-u:key|appid|auth|sig|signature)=(?P<value>[A-Za-z0-9%._~+/=\-]{16,})",
        // Apart from the next, or the search for this one's end would be repeated for each of those.
        r"(?-u:\b)(?P<value>eyJ[A-Za-z0-9_\-]{8,}\.eyJ[A-Za-z0-9_\-]+\.[A-Za-z0-9_\-]+)",
        concat!(
            r"(?-u:\b)(?P<value>(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|xox[abps]-)[A-Za-z0-9_\-]{20,}",
            r"|AKIA[A-Z0-9]{16})"
        ),
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s|\\n)*(?P<value>[A-Za-z0-9+/][A-Za-z0-9+/=\s\\]*[A-Za-z0-9+/=])",
    ]
    .map(pattern)
});

/// How credentials are found in a text, besides by their known values.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Code,
    Url,
    /// All of it is one.
    Credential,
    /// `token = 'x'` is a comparison here.
    Sql,
    /// A provider's setting, which is masked already.
    Setting,
}

type Text<'a> = (String, Style, &'a mut String);

fn names_a_credential(name: &str) -> bool {
    CREDENTIAL_NAME.is_match(name) && !PLACE_NAME.is_match(name)
}

/// Such as `%s`, `$TOKEN`, the name of a variable, or the code between two strings.
fn is_placeholder(value: &str) -> bool {
    let is_variable =
        value.contains('_') && value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    is_variable || value.starts_with(['$', '%', '+', ',', '.', ')', ']'])
}

fn without_literal(found: &Captures<'_>) -> String {
    let whole = found.get_match();
    let is_credential = |value: &str| {
        let is_named = |name: regex::Match<'_>| names_a_credential(name.as_str()) && value.len() >= SHORTEST;
        !is_placeholder(value) && found.name("name").is_none_or(is_named)
    };
    let mut text = whole.as_str().to_owned();
    if let Some(value) = found.name("value").filter(|value| is_credential(value.as_str())) {
        text.replace_range(value.start() - whole.start()..value.end() - whole.start(), MASK);
    }
    text
}

fn without_literals(text: String) -> String {
    LITERALS.iter().fold(text, |text, literal| {
        literal.replace_all(&text, |found: &Captures<'_>| without_literal(found)).into_owned()
    })
}

fn scrubbed(text: &str, style: Style, known: &Redactor) -> String {
    match style {
        Style::Code => without_literals(known.mask_known(text)),
        Style::Url => without_literals(mask_value(&known.mask_known(text)).into_owned()),
        Style::Credential if !text.is_empty() => MASK.into(),
        Style::Sql => known.mask_known(text),
        Style::Credential | Style::Setting => text.into(),
    }
}

fn texts_of_tap(tap: &mut Tap) -> Vec<Text<'_>> {
    let mut texts = vec![
        ("description".to_owned(), Style::Code, &mut tap.description),
        ("script".to_owned(), Style::Code, &mut tap.script),
        ("endpoint".to_owned(), Style::Url, &mut tap.endpoint),
    ];
    for (key, parameter) in &mut tap.parameters {
        let style = if names_a_credential(key) { Style::Credential } else { Style::Code };
        match &mut parameter.value {
            Some(Value::Text(text)) => texts.push((format!("parameters.{key}"), style, text)),
            Some(Value::List(list)) => {
                let values = list.values.iter_mut().enumerate();
                texts.extend(values.map(|(index, text)| (format!("parameters.{key}[{index}]"), style, text)));
            }
            Some(Value::Column(_)) | None => {}
        }
    }
    texts
}

fn texts_of_step<'a>(field: &str, step: &'a mut SqlStep) -> Vec<Text<'a>> {
    let mut texts = vec![("sql", &mut step.sql), ("instruction", &mut step.instruction)];
    texts.extend(step.generated.as_mut().map(|it| ("generated.instruction", &mut it.instruction)));
    texts.into_iter().map(|(part, text)| (format!("{field}.{part}"), Style::Sql, text)).collect()
}

/// All that people type freely, each with its field. A pipeline's destination can hold only references.
fn texts_of(entry: &mut Entry) -> Vec<Text<'_>> {
    let mut texts = Vec::new();
    match &mut entry.definition {
        Definition::Tap(tap) => texts.extend(texts_of_tap(tap)),
        Definition::Pipeline(pipeline) => {
            texts.push(("description".to_owned(), Style::Code, &mut pipeline.description));
            for (index, rule) in pipeline.rules.iter_mut().enumerate() {
                texts.extend(texts_of_step(&format!("rules[{index}]"), rule));
            }
            texts.extend(pipeline.transform.iter_mut().flat_map(|step| texts_of_step("transform", step)));
        }
        Definition::Ingestion(ingestion) => {
            texts.push(("comment".to_owned(), Style::Code, &mut ingestion.comment));
            for (index, source) in ingestion.sources.iter_mut().enumerate() {
                for (key, value) in &mut source.properties {
                    texts.push((format!("sources[{index}].properties.{key}"), Style::Setting, value));
                }
                for (place, link) in source.external_links.iter_mut().enumerate() {
                    texts.push((
                        format!("sources[{index}].external_links[{place}].url"),
                        Style::Code,
                        &mut link.url,
                    ));
                }
            }
        }
        Definition::Flow(flow) => {
            texts.push(("description".to_owned(), Style::Code, &mut flow.description));
            texts.push(("yaml".to_owned(), Style::Code, &mut flow.yaml));
        }
    }
    texts.extend(entry.cursor.as_mut().map(|cursor| ("cursor".to_owned(), Style::Code, cursor)));
    texts
}

/// Masks its credentials, and notes where.
pub(super) fn leave_out(entry: &mut Entry, known: &Redactor) {
    let mut omitted = Vec::new();
    for (field, style, text) in texts_of(entry) {
        let clean = scrubbed(text, style, known);
        // A script may have a line of stars of its own.
        let may_have_stars = matches!(style, Style::Code | Style::Sql) && field != "cursor";
        if clean != *text || (clean.contains(MASK) && !may_have_stars) {
            omitted.push(field);
        }
        *text = clean;
    }
    entry.omitted = omitted;
}

/// Keeps each field of `saved` that differs from the archived one by its credentials alone.
pub(super) fn carry_over(entry: &mut Entry, mut saved: Entry, known: &Redactor) {
    let saved = texts_of(&mut saved).into_iter();
    let saved: HashMap<String, &mut String> = saved.map(|(field, _, text)| (field, text)).collect();
    for (field, style, text) in texts_of(entry) {
        let is_alike = |saved: &str| text.contains(MASK) && scrubbed(saved, style, known) == *text;
        if let Some(saved) = saved.get(&field).filter(|saved| is_alike(saved.as_str())) {
            *text = saved.as_str().to_owned();
        }
    }
}

/// The omitted fields that nobody has filled in. A provider's settings are seen to when they are saved.
pub(super) fn still_omitted(entry: &mut Entry) -> Vec<String> {
    let masked = texts_of(entry).into_iter();
    let masked = masked.filter(|(_, style, text)| *style != Style::Setting && text.contains(MASK));
    let mut fields: Vec<String> = masked.map(|(field, ..)| field).collect();
    fields.retain(|field| field == "cursor" || entry.omitted.contains(field));
    fields
}

/// A secret may also hold a user's name or a region, which a script has every reason to spell out.
fn is_credential(key: &str, value: &str) -> bool {
    let is_named = looks_secret(key) || key.to_ascii_lowercase().ends_with("key");
    let is_opaque = value.len() >= SHORTEST_UNNAMED && !value.contains([' ', '.']);
    is_opaque || (is_named && value.len() >= SHORTEST)
}

impl Db<'_> {
    /// Only those that the caller may use, or else an export would confirm a guess at the others.
    pub(super) fn known_credentials(&mut self, rights: &Rights) -> Result<Redactor> {
        let mut secrets = self.all::<Secret>(rights.metalake_id)?;
        secrets.retain(|secret| rights.allows(Privilege::UseSecret, &secret.place()));
        let values = secrets.iter().flat_map(|secret| &secret.body.properties);
        let values = values.map(|(key, value)| (key, value.trim()));
        Ok(Redactor::of(values.filter(|(key, value)| is_credential(key, value)).map(|(_, value)| value)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_credential_is_masked_and_its_code_stays() {
        for code in [
            r#"API_TOKEN = "CANARY""#,
            r#"pagerduty_password: str = 'CANARY'"#,
            r#"headers = {"X-Api-Key": "CANARY", "Authorization": "Basic CANARY"}"#,
            r#"headers["Authorization"] = "Bearer CANARY""#,
            r#"code: "connect(password=\"CANARY\")""#,
            r#"os.environ.get("CLIENT_SECRET", "CANARY")"#,
            r#"get(f"https://me:CANARY@example.org/{path}?access_token=CANARY&page=2")"#,
            "-----BEGIN PRIVATE KEY-----\nCANARY\n-----END PRIVATE KEY-----",
        ] {
            assert_eq!(without_literals(code.replace("CANARY", "dummy123")), code.replace("CANARY", MASK));
        }
    }

    #[test]
    fn code_that_only_handles_a_credential_is_left_alone() {
        for code in [
            r#"token = os.environ["API_TOKEN"]"#,
            r#"connect(password=password, api_key=settings.api_key)"#,
            r#"headers = {"Authorization": f"Bearer {token}", "Other": "Bearer " + token}"#,
            r#"get(f"https://{user}:{password}@example.org/?token={token}" + "&api_key=%s" % key)"#,
            r#"TOKEN = "WEATHER_API_TOKEN""#,
            r#"url = base+"?token="+token+"&page=2""#,
            r#"{"next_page_token": "abcdef123456", "token": "USDC"}"#,
            r#"if row["token"] == "ethereum": columns = ["token", "created_at"]"#,
        ] {
            assert_eq!(without_literals(code.to_owned()), code);
        }
    }
}
