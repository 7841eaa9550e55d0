//! Reading what someone typed, and turning it into conditions on terms.

use std::collections::BTreeMap;

use tarn_connector::Provider;
use tarn_proto::{AssetKind, SearchMatch};
use tarn_store::search::Condition;

use super::{
    split::{Split, clipped, is_unspaced},
    tags::Tags,
    terms::{EVERY_ASSET, Field, Label, whole_name_term},
};
use crate::{Error, Result, db::Db, labels::clean_name};

pub(super) const LONGEST_QUERY: usize = 1024;
const MOST_WORDS: usize = 64;

const FILTERS: [Label; 5] = [Label::Kind, Label::Provider, Label::Catalog, Label::Schema, Label::Tag];
const ANYWHERE: &[Field] = &[Field::Name, Field::Column, Field::Text];

/// Words that were typed as one, such as `order_items`.
struct Pattern {
    words: Vec<String>,
    joined: String,
    /// Whether the last word may go on.
    is_open: bool,
    /// Having a tag whose name has the words, which counts as having them in the text.
    tagged: Option<Condition>,
}

impl Pattern {
    fn new(text: &str, is_open: bool) -> Option<Self> {
        let split = Split::of(text);
        let words: Vec<String> = split.words().map(String::from).collect();
        let joined = clipped(split.joined()).to_owned();
        (!words.is_empty()).then_some(Self { words, joined, is_open, tagged: None })
    }

    /// Has the words written as one, which is how a source that folds case spells `OrderItems`.
    fn joined_in(&self, fields: &[Field], may_go_on: bool) -> Condition {
        word_in(&self.joined, fields, may_go_on && self.is_open)
    }

    fn found_in(&self, fields: &[Field], may_go_on: bool) -> Condition {
        let mut ways = vec![self.joined_in(fields, may_go_on)];
        if fields.contains(&Field::Text) {
            ways.extend(self.tagged.clone());
        }
        if self.words.len() == 1 {
            return Condition::Any(ways);
        }
        let is_prefix = |place: usize| may_go_on && self.is_open && place == self.words.len();
        let words = self.words.iter().zip(1..).map(|(word, place)| word_in(word, fields, is_prefix(place)));
        ways.push(Condition::All(words.collect()));
        Condition::Any(ways)
    }

    /// Terms do not say which column they are from, so only the joined form shows that one column
    /// has all the words. Pairs of characters overlap, which is proof enough.
    fn found_in_one_column(&self) -> Condition {
        if self.words.iter().all(|word| is_unspaced(word)) {
            self.found_in(&[Field::Column], true)
        } else {
            self.joined_in(&[Field::Column], true)
        }
    }

    fn matches_key(&self, key: &str) -> bool {
        let is_start = self.is_open || is_unspaced(&self.joined);
        key == self.joined || (is_start && key.starts_with(&self.joined))
    }

    fn is_in(&self, name: &Split) -> bool {
        name.keys(true).any(|key| self.matches_key(key))
            || self.words.iter().all(|word| name.words().any(|own| own == word.as_str()))
    }
}

fn word_in(word: &str, fields: &[Field], is_prefix: bool) -> Condition {
    // A lone character of an unspaced script is stored as the start of a pair.
    let is_prefix = is_prefix || (is_unspaced(word) && word.chars().count() == 1);
    let condition = if is_prefix { Condition::Prefix } else { Condition::Term };
    Condition::Any(fields.iter().map(|field| condition(field.term(word))).collect())
}

/// The matches of one rank.
pub(super) struct Tier {
    pub rank: SearchMatch,
    pub condition: Condition,
}

#[derive(Default)]
pub(super) struct Query {
    /// Where these are found decides the rank.
    ranked: Vec<Pattern>,
    /// The terms of the names that the ranked words spell: with and without their qualifiers.
    whole_names: Vec<String>,
    columns: Vec<Pattern>,
    /// The values of the `tag:` filters, in lower case.
    tags: Vec<String>,
    /// The names in the `label:` filters. An asset must be the product of one of them.
    pub labels: Vec<String>,
    /// What must hold, whatever the rank.
    required: Vec<Condition>,
    word_count: usize,
}

impl Query {
    pub fn parse(text: &str, providers: &[&'static Provider]) -> Result<Self> {
        if text.len() > LONGEST_QUERY {
            return Err(Error::invalid(
                "query",
                format!("a query may be at most {LONGEST_QUERY} bytes long"),
            ));
        }
        let mut query = Self::default();
        let mut labels: BTreeMap<Label, Vec<Condition>> = BTreeMap::new();
        let mut plain = Vec::new();
        for piece in pieces(text) {
            let (key, value) = piece.split_once(':').unwrap_or_default();
            let key = key.to_ascii_lowercase();
            if let Some(label) = FILTERS.into_iter().find(|label| label.word() == key) {
                let value = value.replace('"', "");
                if value.is_empty() {
                    return Err(Error::invalid("query", format!("`{key}:` needs a value straight after it")));
                } else if label == Label::Tag {
                    query.tags.push(value.to_lowercase());
                } else {
                    labels
                        .entry(label)
                        .or_default()
                        .push(Condition::Term(label_term(label, &value, providers)?));
                }
                query.word_count += 1;
            } else if key == "label" {
                let name = clean_name(value)
                    .map_err(|error| Error::invalid("query", format!("`label:`: {error}")))?;
                query.labels.push(name);
                query.word_count += 1;
            } else if key == "name" || key == "column" {
                query.add_word_filter(&key, value)?;
            } else if piece != "*" {
                plain.push(piece);
            }
        }
        query.add_plain(&plain);
        // An asset has only one value of each, so a repeated filter means either.
        query.required.extend(labels.into_values().map(Condition::Any));
        if query.word_count > MOST_WORDS {
            return Err(Error::invalid(
                "query",
                format!("a query may have at most {MOST_WORDS} words and filters"),
            ));
        }
        Ok(query)
    }

    /// Must come before any condition is made.
    pub fn look_up_tags(&mut self, db: &mut Db<'_>, tags: &Tags<'_>) -> Result<()> {
        for wanted in &self.tags {
            self.required.push(tags.condition(db, |name| name.to_lowercase() == *wanted)?);
        }
        for pattern in &mut self.ranked {
            let tagged = tags.condition(db, |name| pattern.is_in(&Split::of(name)))?;
            pattern.tagged = Some(tagged);
        }
        Ok(())
    }

    pub fn narrow_to(&mut self, condition: Condition) {
        self.required.push(condition);
    }

    fn pattern(&mut self, text: &str, is_open: bool) -> Option<Pattern> {
        Pattern::new(text, is_open).inspect(|pattern| self.word_count += pattern.words.len())
    }

    fn add_word_filter(&mut self, key: &str, value: &str) -> Result<()> {
        let pattern = self.pattern(value, !value.contains('"')).ok_or_else(|| {
            Error::invalid("query", format!("`{key}:` needs a word straight after it, as in `{key}:email`"))
        })?;
        if key == "name" {
            self.required.push(pattern.found_in(&[Field::Name], true));
            self.whole_names.push(whole_name_term(value));
            self.ranked.push(pattern);
        } else {
            self.required.push(pattern.found_in_one_column());
            self.columns.push(pattern);
        }
        Ok(())
    }

    /// In `shop.sales.orders` only the last part is ranked, so that the table comes first.
    fn add_plain(&mut self, plain: &[&str]) {
        let mut unqualified = String::new();
        for piece in plain {
            let mut parts: Vec<&str> = piece.split('.').collect();
            parts.retain(|part| !Split::of(part).joined().is_empty());
            let Some(last) = parts.pop() else { continue };
            for part in parts {
                let qualifier = self.pattern(part, false);
                self.required.extend(qualifier.map(|pattern| pattern.found_in(ANYWHERE, false)));
            }
            let pattern = self.pattern(last, !piece.contains('"'));
            self.ranked.extend(pattern);
            unqualified.push_str(last);
        }
        let whole = whole_name_term(&plain.join(" ").replace('"', ""));
        if !unqualified.is_empty() {
            self.whole_names.extend([whole, whole_name_term(&unqualified)]);
            self.whole_names.dedup();
        } else if !plain.is_empty() {
            // Symbols alone find what is named just so.
            self.required.push(Condition::Term(whole));
        }
    }

    fn ranked_in(&self, fields: &[Field], may_go_on: bool) -> Condition {
        Condition::All(self.ranked.iter().map(|pattern| pattern.found_in(fields, may_go_on)).collect())
    }

    fn with_required(&self, condition: Condition) -> Condition {
        Condition::All([condition].into_iter().chain(self.required.iter().cloned()).collect())
    }

    /// What every match satisfies.
    pub fn condition(&self) -> Condition {
        if !self.ranked.is_empty() {
            self.with_required(self.ranked_in(ANYWHERE, true))
        } else if self.required.is_empty() {
            Condition::Term(EVERY_ASSET.into())
        } else {
            Condition::All(self.required.clone())
        }
    }

    /// Best first. Every match is in exactly one.
    pub fn tiers(&self) -> Vec<Tier> {
        if self.ranked.is_empty() {
            return vec![Tier { rank: SearchMatch::Unspecified, condition: self.condition() }];
        }
        let whole_name = Condition::Any(self.whole_names.iter().cloned().map(Condition::Term).collect());
        let name_words = self.ranked_in(&[Field::Name], false);
        // Each takes in the one before.
        let widening = [
            (SearchMatch::ExactName, Condition::All(vec![whole_name, name_words.clone()])),
            (SearchMatch::NameWords, name_words),
            (SearchMatch::NamePrefixes, self.ranked_in(&[Field::Name], true)),
            (SearchMatch::Columns, self.ranked_in(&[Field::Name, Field::Column], true)),
            (SearchMatch::Text, self.ranked_in(ANYWHERE, true)),
        ];
        let (mut tiers, mut better) = (Vec::new(), None);
        for (rank, wide) in widening {
            let own = match better.replace(wide.clone()) {
                Some(better) => Condition::Without(Box::new(wide), Box::new(better)),
                None => wide,
            };
            tiers.push(Tier { rank, condition: self.with_required(own) });
        }
        tiers
    }

    /// Whether a column's name has something that was asked for.
    pub fn mentions(&self, column: &Split) -> bool {
        self.ranked.iter().chain(&self.columns).any(|pattern| pattern.is_in(column))
    }
}

/// Splits at white space outside double quotes.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let is_gap = move |letter: char| {
        is_quoted ^= letter == '"';
        letter.is_whitespace() && !is_quoted
    };
    text.split(is_gap).filter(|piece| !piece.is_empty())
}

fn label_term(label: Label, value: &str, providers: &[&'static Provider]) -> Result<String> {
    let (key, folded) = (label.word(), value.to_lowercase());
    let refuse = |known: Vec<&str>| {
        Err(Error::invalid("query", format!("{value:?} is not a {key}; use one of {}", known.join(", "))))
    };
    match label {
        Label::Kind => {
            let kinds: Vec<&str> =
                (1_i32..).map_while(|number| AssetKind::try_from(number).ok()).map(AssetKind::word).collect();
            if kinds.contains(&folded.as_str()) { Ok(label.term(value)) } else { refuse(kinds) }
        }
        Label::Provider => match providers.iter().find(|provider| provider.is_named(&folded)) {
            Some(provider) => Ok(label.term(provider.name)),
            None => refuse(providers.iter().map(|provider| provider.name).collect()),
        },
        _ => Ok(label.term(value)),
    }
}
