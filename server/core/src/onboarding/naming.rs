//! The names that an onboarding gives. They never take over what someone has already.

use std::collections::HashSet;

use prost::Message;
use tarn_proto::{AssetKind, Run, names::SchemaName, run::Detail};
use tarn_store::Id;

use super::Opened;
use crate::{
    Error, Result, access::NO_ROW, db::Db, items::ItemKind, managed::complete_name, pipelines::SavedPipeline,
    taps::SavedTap,
};

const LONGEST_NAME: usize = 128;
/// Leaves room for a number.
const LONGEST_STEM: usize = 100;

/// Fit for a tap, and for a table that SQL names without quotes.
fn stem(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut words: Vec<&str> = words.collect();
    if !words.first().is_some_and(|word| word.starts_with(|letter: char| letter.is_ascii_alphabetic())) {
        words.insert(0, "source");
    }
    let mut stem = words.join("_").to_ascii_lowercase();
    stem.truncate(LONGEST_STEM);
    stem
}

pub(super) fn onboarding_name(label: &str, number: Id) -> String {
    format!("{}-{number}", stem(label))
}

pub(super) fn check_onboarding_name(name: &str) -> Result<()> {
    if name.len() <= LONGEST_NAME
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
    {
        return Ok(());
    }
    let problem = format!("an onboarding's name has up to {LONGEST_NAME} ASCII letters, digits, `_` and `-`");
    Err(Error::invalid("onboarding_id", problem))
}

impl Opened {
    /// Those of the taps that running builds may have yet to save.
    pub(super) fn reserved_tap_names(&self, db: &mut Db<'_>) -> Result<HashSet<String>> {
        let mut names = HashSet::new();
        for onboarding in db.items_of_kind(self.metalake.id, ItemKind::Onboarding)? {
            if let Some(row) = db.active_run_of(onboarding.id)?
                && let Some(Detail::Onboarding(detail)) = Run::decode(row.body.as_slice())?.detail
            {
                names.extend(detail.taps.into_iter().map(|built| built.tap));
            }
        }
        Ok(names)
    }

    /// In the schema where pipelines land by default. One that is hidden cannot be written to either.
    pub(super) fn sees_table(&self, db: &mut Db<'_>, name: &str) -> Result<bool> {
        let home = SchemaName::general(&self.metalake.name);
        let name = complete_name(vec![name.to_owned()], AssetKind::Table, &home)?;
        let table = db.securable(&self.caller, &name.to_string())?;
        Ok(table.id != NO_ROW && db.rights(&self.caller, self.metalake.id)?.sees(&table.place))
    }

    /// In any case, since a tap or a pipeline cannot be saved under a name that differs from another only so.
    fn is_name_taken(&self, db: &mut Db<'_>, name: &str) -> Result<bool> {
        let rights = db.rights(&self.caller, self.metalake.id)?;
        let pipeline = db.find_in_any_case::<SavedPipeline>(self.metalake.id, name)?;
        Ok(pipeline.is_some_and(|record| rights.sees(&record.place()))
            || db.find_in_any_case::<SavedTap>(self.metalake.id, name)?.is_some()
            || self.sees_table(db, name)?)
    }

    /// One name for a dataset's tap, pipeline and table. It joins `reserved`.
    pub(super) fn free_name(
        &self,
        db: &mut Db<'_>,
        dataset: &str,
        reserved: &mut HashSet<String>,
    ) -> Result<String> {
        let wanted = stem(&format!("{}_{dataset}", self.onboarding().label));
        let (mut name, mut number) = (wanted.clone(), 1);
        while reserved.contains(&name) || self.is_name_taken(db, &name)? {
            number += 1;
            name = format!("{wanted}_{number}");
        }
        reserved.insert(name.clone());
        Ok(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_label_gives_a_name_that_sql_takes_unquoted() {
        let cases = [
            ("Market-Data_prices", "market_data_prices"),
            ("2031_sales", "source_2031_sales"),
            ("天気", "source"),
        ];
        for (text, name) in cases {
            assert_eq!(stem(text), name);
        }
        assert!(check_onboarding_name(&onboarding_name(&"é x".repeat(200), Id::MAX)).is_ok());
    }
}
