//! What one ingestion does with a name: by its settings as they are, and in its last run.

use tarn_connector::Reach;
use tarn_proto::{AssetKind, Finding, FindingType, RunState, ScopeLevel, names::Collection};

use super::{
    claim::{self, Sighting},
    finding,
    reading::{LastRun, Reading},
    subject::{Shape, Subject},
};
use crate::{
    Result,
    db::Db,
    discovery::{Origin, Source},
    ingestions::{Bound, SavedIngestion},
    record::Record,
};

/// A source that reads where the name would be.
struct Reader<'a> {
    subject: &'a Subject,
    ingestion: &'a str,
    source: &'a Source,
    /// The catalog's name in the source, if it has one there.
    remote_name: String,
}

/// Empty if the ingestion has nothing to do with the name.
pub(super) fn of(
    db: &mut Db<'_>,
    subject: &Subject,
    ingestion: &Record<SavedIngestion>,
) -> Result<Vec<Finding>> {
    let name = ingestion.name.as_str();
    let mut bound = db.saved_sources(ingestion)?;
    bound.retain(|bound| is_candidate(bound, subject));
    let (sources, unusable) = if bound.is_empty() {
        (Vec::new(), Vec::new())
    } else {
        let plan = db.plan(subject.metalake_id, bound)?;
        (plan.sources, plan.unusable)
    };
    let readers: Vec<Reader<'_>> =
        sources.iter().filter_map(|source| Reader::new(subject, name, source)).collect();
    let last = if readers.is_empty() { None } else { LastRun::of(db, subject, ingestion.id)? };
    let complete = last.as_ref().filter(|last| {
        readers.iter().all(|it| matches!(last.reading(subject, &it.source.endpoint), Reading::Complete(_)))
    });
    let sighting = claim::sighting(db, subject, ingestion, complete)?;

    let rules: Vec<Option<String>> = readers.iter().map(|reader| reader.rule(sighting.is_some())).collect();
    let is_kept_by_any = rules.contains(&None);
    let mut findings = Vec::new();
    for (reader, rule) in readers.iter().zip(rules) {
        match rule {
            Some(_) if is_kept_by_any => {}
            Some(rule) => {
                let message = format!("Ingestion {name} leaves {} out: {rule}.", subject.noun());
                findings.push(finding(FindingType::Filtered, message));
            }
            None => {
                findings.extend(reader.last_reading(last.as_ref(), sighting.as_ref()));
                findings.extend(reader.kinds_left_out());
            }
        }
    }
    let endpoint = subject.held.as_ref().map(|held| held.endpoint());
    for (source, error) in &unusable {
        if subject.held.is_none() || source == subject.catalog() || endpoint.as_ref() == Some(source) {
            findings
                .push(finding(FindingType::Failed, format!("Ingestion {name} cannot use {source}: {error}")));
        }
    }
    if sighting.is_some() && readers.is_empty() && findings.is_empty() {
        let message = format!("Ingestion {name} no longer has a source that reads {}.", subject.noun());
        findings.push(finding(FindingType::NotCovered, message));
    }
    let all = sighting.into_iter().flat_map(|sighting| sighting.findings).chain(findings);
    Ok(all
        .map(|it| Finding { ingestion: Collection::Ingestions.name(&subject.metalake, name), ..it })
        .collect())
}

/// Spares the planning of sources that cannot reach the name.
fn is_candidate(bound: &Bound, subject: &Subject) -> bool {
    match (subject.shape, bound.provider, &subject.held) {
        (Shape::Job, ..) => false,
        (Shape::Bucket, provider, _) => provider.is_some_and(|provider| provider.reach == Reach::Buckets),
        (_, Some(provider), Some(held)) => provider.name == held.provider.name,
        (_, Some(provider), None) if provider.has_many_catalogs() => true,
        _ => bound.source.catalog == subject.catalog(),
    }
}

/// The name that the subject's catalog has in a source, if the source would read it as that catalog.
fn remote_name(subject: &Subject, source: &Source) -> Option<String> {
    let prefix = format!("{}{}", source.config.catalog, source.config.catalog_prefix);
    let unprefixed = subject.catalog().strip_prefix(prefix.as_str());
    let Some(held) = &subject.held else {
        let fits = |rest: &&str| rest.is_empty() != source.provider.has_many_catalogs();
        return unprefixed.filter(fits).map(str::to_owned);
    };
    let remote_name = held.reference().remote_name;
    let is_its_own = match &source.origin {
        Origin::Registered(_) => true,
        Origin::Connection { connection, is_own } => {
            unprefixed == Some(remote_name.as_str())
                || (*is_own && held.catalog.body.connection == connection.name)
        }
    };
    (is_its_own && source.reaches(held)).then_some(remote_name)
}

impl<'a> Reader<'a> {
    fn new(subject: &'a Subject, ingestion: &'a str, source: &'a Source) -> Option<Self> {
        let remote_name =
            if subject.shape == Shape::Bucket { String::new() } else { remote_name(subject, source)? };
        let lists_it = subject.shape != Shape::Asset
            || source.listings().any(|(listing, _)| subject.could_be(listing.kinds));
        lists_it.then_some(Self { subject, ingestion, source, remote_name })
    }

    /// A filter may use the catalog's name in the source, or its name in Tarn.
    fn spellings(&self, suffix: &str) -> Vec<String> {
        let catalogs = [self.subject.catalog(), self.remote_name.as_str()];
        catalogs.iter().filter(|name| !name.is_empty()).map(|name| format!("{name}{suffix}")).collect()
    }

    /// The rule that leaves the name out, if one does.
    fn rule(&self, is_claimed: bool) -> Option<String> {
        let (subject, source) = (self.subject, self.source);
        if let Some(rule) = source.rule_against(&self.remote_name) {
            return Some(rule.into());
        }
        let below: String = subject.parts.iter().skip(1).flat_map(|part| [".", part.as_str()]).collect();
        let own = || source.filter.decide_spellings(&self.spellings(&below));
        let verdict = match subject.shape {
            Shape::Bucket | Shape::Job => source.decide_bucket(&subject.full_name),
            Shape::Schema | Shape::Catalog => {
                match source.filter.prunes(&self.spellings(&format!("{below}."))) {
                    Some(verdict) if subject.shape == Shape::Schema => verdict,
                    // It is kept for the sake of what it holds, whatever its own name.
                    None if is_claimed => return None,
                    _ => own(),
                }
            }
            Shape::Asset => {
                let mut switches = source.listings().filter(|(listing, _)| subject.could_be(listing.kinds));
                if subject.kind != AssetKind::Unspecified
                    && let Some(rule) = switches.find_map(|(_, rule)| rule)
                {
                    return Some(rule.into());
                }
                own()
            }
        };
        (!verdict.is_kept()).then(|| verdict.to_string())
    }

    /// For a name of unknown kind, the kinds that would not be found.
    fn kinds_left_out(&self) -> Vec<Finding> {
        if self.subject.shape != Shape::Asset || self.subject.kind != AssetKind::Unspecified {
            return Vec::new();
        }
        let left_out = self.source.listings().filter_map(|(listing, rule)| {
            let (kind, rule) = (listing.kinds.first()?.word(), rule?);
            Some(format!("If it is a {kind}, ingestion {} leaves it out: {rule}.", self.ingestion))
        });
        left_out.map(|message| finding(FindingType::Filtered, message)).collect()
    }

    /// What the last run adds to the ingestion's own sighting, if it has one.
    fn last_reading(&self, last: Option<&LastRun>, sighting: Option<&Sighting>) -> Option<Finding> {
        let (subject, ingestion, noun) = (self.subject, self.ingestion, self.subject.noun());
        let not_read = || {
            let message = format!(
                "Ingestion {ingestion} would keep {noun}, but no run has looked for it with the present settings."
            );
            sighting.is_none().then(|| finding(FindingType::NotRead, message))
        };
        let Some(last) = last else { return not_read() };
        // The run's trouble was with something else. That of a schema or catalog may be with its contents.
        let saw_it = sighting.is_some_and(|it| it.confirmed_by >= Some(last.id));
        if saw_it && matches!(subject.shape, Shape::Asset | Shape::Bucket) {
            return None;
        }
        let run = format!("Run {} of ingestion {ingestion}", last.id);
        let (what, message) = match last.reading(subject, &self.source.endpoint) {
            Reading::Denied(scope) => (
                FindingType::Denied,
                format!("{run} was denied the {}{}", scope.describe(), subject.because(&scope.reason)),
            ),
            Reading::Failed(scope) => (
                FindingType::Failed,
                format!("{run} could not read all {}{}", scope.describe(), subject.because(&scope.reason)),
            ),
            Reading::EndedEarly if saw_it => return None,
            Reading::EndedEarly if last.run.state() == RunState::Cancelled => {
                (FindingType::Failed, format!("{run} was cancelled, perhaps before it reached {noun}."))
            }
            Reading::EndedEarly => (
                FindingType::Failed,
                format!(
                    "{run} failed, perhaps before it reached {noun}{}",
                    subject.because(&last.run.message)
                ),
            ),
            Reading::Complete(scope) if sighting.is_none() && last.chose_like(&self.source.config) => {
                let (catalog, schema) = subject.holders();
                let lacking = match scope.map(|scope| scope.level()) {
                    Some(ScopeLevel::Source) => catalog.map(|name| format!("catalog {name}")),
                    Some(ScopeLevel::Catalog) => schema.map(|name| format!("schema {name}")),
                    _ => None,
                };
                let lacking = lacking.unwrap_or_else(|| subject.full_name.clone());
                let message = format!(
                    "{run} read a complete listing, which had no {lacking}. A source lists only what its \
                     credentials may see."
                );
                (FindingType::NotListed, message)
            }
            Reading::Complete(_) | Reading::NotEntered => return not_read(),
        };
        Some(subject.dated(finding(what, message), Some(last.id), last.start_millis()))
    }
}
