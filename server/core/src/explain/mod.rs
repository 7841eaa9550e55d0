//! Why a name is in the index, or missing from it. Only the store is asked.

mod claim;
mod coverage;
mod fate;
mod reading;
mod subject;
mod visible;

use subject::Subject;
use tarn_proto::{AssetKind, ExplainNameRequest, Explanation, Finding, FindingType, names};
use tarn_store::{Object, ObjectState};

use crate::{
    Caller, Core, Error, Result, access::Rights, db::Db, history::Sight, index::SCHEMA,
    ingestions::SavedIngestion,
};

const LONGEST_NAME: usize = 4096;

fn finding(what: FindingType, message: String) -> Finding {
    Finding { r#type: what.into(), message, ..Finding::default() }
}

fn findings_about(db: &mut Db<'_>, rights: &Rights, subject: &Subject) -> Result<Vec<Finding>> {
    let mut findings = fate::of(db, rights, subject)?;
    if let Some(held) = subject.held.as_ref().filter(|held| !held.catalog.body.in_use) {
        let catalog = names::full_name([&held.catalog.name]);
        let message =
            format!("Catalog {catalog} is disabled, so no run reads it and the index does not show it.");
        findings.push(finding(FindingType::CatalogDisabled, message));
        return Ok(findings);
    }
    if subject.held.as_ref().is_some_and(|held| held.is_managed()) {
        let catalog = names::full_name([subject.catalog()]);
        let message =
            format!("Catalog {catalog} is managed, so the index has all that it holds, without a run.");
        findings.push(finding(FindingType::Managed, message));
        return Ok(findings);
    }
    let has = |what: FindingType| findings.iter().any(|it| it.r#type() == what);
    let is_declared = has(FindingType::Declared);
    let has_left = has(FindingType::Removed) || has(FindingType::Renamed);

    let mut of_ingestions = Vec::new();
    let mut ingestions = db.all::<SavedIngestion>(subject.metalake_id)?;
    let count = ingestions.len();
    ingestions.retain(|ingestion| rights.sees(&ingestion.place()));
    let sees_all = ingestions.len() == count;
    for ingestion in ingestions {
        of_ingestions.extend(coverage::of(db, subject, &ingestion)?);
    }
    if of_ingestions.is_empty() && !is_declared {
        let message = if sees_all {
            subject.why_uncovered()
        } else {
            format!("No ingestion that {} may see looks for {}.", rights.name, subject.noun())
        };
        findings.push(finding(FindingType::NotCovered, message));
    }
    // Its removal or rename says more, and may be newer than the listing.
    findings
        .extend(of_ingestions.into_iter().filter(|it| !has_left || it.r#type() != FindingType::NotListed));
    Ok(findings)
}

impl Core {
    pub async fn explain_name(&self, caller: Caller, request: ExplainNameRequest) -> Result<Explanation> {
        self.read(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let (typed, kind) = (request.full_name.as_str(), request.kind());
            if typed.is_empty() || typed.len() > LONGEST_NAME || typed.contains('\0') {
                let problem =
                    format!("a name must have from 1 to {LONGEST_NAME} bytes, and no NUL character");
                return Err(Error::invalid("full_name", problem));
            }
            let rights = db.rights(&caller, metalake.id)?;
            let (typed, kind) = db.spelled_out(&rights, typed, kind)?;
            let typed = typed.as_str();
            let mut rows = db.rows_named(metalake.id, typed)?;
            rows.retain(|row| kind == AssetKind::Unspecified || row.family == i32::from(kind.family()));
            let mut rows = visible::rows(db, &rights, typed, kind, rows)?;
            let shows_reasons = Sight::new(&rights).sees_all_contents();
            rows.sort_by_key(|row| (row.state != ObjectState::Active, row.kind == SCHEMA, row.kind));
            let references = db.references(&metalake.name, &rows)?;

            let mut meanings: Vec<(&str, Option<Object>)> =
                references.iter().zip(rows).map(|(it, row)| (it.full_name.as_str(), Some(row))).collect();
            if meanings.is_empty() {
                meanings.push((typed, None));
            }
            let mut explanation =
                Explanation { object: references.first().cloned(), ..Explanation::default() };
            for (full_name, object) in meanings {
                let subject = Subject::new(db, &metalake, full_name, kind, object, shows_reasons)?;
                for found in findings_about(db, &rights, &subject)? {
                    if !explanation.findings.contains(&found) {
                        explanation.findings.push(found);
                    }
                }
                if explanation.full_name.is_empty() {
                    explanation.full_name = subject.full_name;
                }
            }
            Ok(explanation)
        })
        .await
    }
}
