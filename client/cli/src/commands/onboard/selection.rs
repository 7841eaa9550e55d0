//! Step 2: which datasets to bring in.

use clap::Args;
use tarn_proto::Dataset;

use super::{
    questions::{heading, say},
    wizard::Wizard,
};
use crate::{Failure, commands::onboarding::dataset_table, failure::Result, output::note};

#[derive(Args)]
pub struct SelectionFlags {
    /// The datasets to bring in, in place of those that were selected
    #[arg(long, value_name = "ID", num_args = 1.., value_delimiter = ',')]
    dataset: Vec<String>,
    /// Bring in every dataset
    #[arg(long, conflicts_with = "dataset")]
    all: bool,
}

/// What `N` or `N-M` stands for, counting from 1.
fn numbered<'a>(datasets: &'a [Dataset], text: &str) -> Option<&'a [Dataset]> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    datasets.get(first.trim().parse::<usize>().ok()?.checked_sub(1)?..last.trim().parse::<usize>().ok()?)
}

fn matching<'a>(datasets: &'a [Dataset], term: &str) -> Vec<&'a Dataset> {
    if let Some(dataset) = datasets.iter().find(|dataset| dataset.id == term) {
        return vec![dataset];
    }
    if let Some(range) = numbered(datasets, term) {
        return range.iter().collect();
    }
    let term = term.to_lowercase();
    datasets.iter().filter(|dataset| term == "all" || dataset.category.to_lowercase() == term).collect()
}

/// The ids for an answer, each once.
fn picked(datasets: &[Dataset], answer: &str) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    for part in answer.split(',').map(str::trim).filter(|part| !part.is_empty()) {
        // A category may have blanks in it.
        let is_one_term = !matching(datasets, part).is_empty();
        let terms: Vec<&str> = if is_one_term { vec![part] } else { part.split_whitespace().collect() };
        for term in terms {
            let found = matching(datasets, term);
            if found.is_empty() {
                return Err(Failure::Usage(format!("{term} is no dataset, category or number in the list")));
            }
            for dataset in found {
                if !ids.contains(&dataset.id) {
                    ids.push(dataset.id.clone());
                }
            }
        }
    }
    if ids.is_empty() { Err(Failure::usage("select at least one dataset")) } else { Ok(ids) }
}

impl Wizard {
    pub async fn select(&mut self, flags: &SelectionFlags) -> Result {
        let is_given = flags.all || !flags.dataset.is_empty();
        if !is_given && !self.onboarding.selected_datasets.is_empty() {
            return Ok(());
        }
        heading(2, "datasets");
        let datasets = &self.onboarding.datasets;
        let unknown = flags.dataset.iter().find(|id| datasets.iter().all(|dataset| dataset.id != **id));
        if !is_given || unknown.is_some() {
            note(dataset_table(datasets));
        }
        if let Some(id) = unknown {
            return Err(Failure::Usage(format!("there is no dataset {id}")));
        }
        if flags.all {
            let ids = datasets.iter().map(|dataset| dataset.id.clone()).collect();
            self.save_selection(ids).await
        } else if is_given {
            self.select_as_answered(&flags.dataset.join(",")).await
        } else if self.asks {
            let question = "Which ones? (Numbers such as 1,3-5, names, categories, or all.)";
            self.insist(question, Self::select_as_answered).await
        } else {
            Err(Failure::usage("with --yes, give --dataset or --all"))
        }
    }

    async fn select_as_answered(&mut self, answer: &str) -> Result {
        let ids = picked(&self.onboarding.datasets, answer)?;
        self.save_selection(ids).await
    }

    async fn save_selection(&mut self, ids: Vec<String>) -> Result {
        self.choose(|choices| choices.selected_datasets = ids).await?;
        say(format!("Selected: {}", self.onboarding.selected_datasets.join(", ")));
        // A description can say that credentials go to another host, so it comes before they are chosen.
        for dataset in self.onboarding.datasets.iter().filter(|dataset| !dataset.description.is_empty()) {
            if self.onboarding.selected_datasets.contains(&dataset.id) {
                say(format!("  {}: {}", dataset.id, dataset.description));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_ranges_ids_and_categories_select() {
        let datasets = [("a", "Market data"), ("b", "Market data"), ("c", "News")]
            .map(|(id, category)| Dataset { id: id.into(), category: category.into(), ..Dataset::default() });
        let cases =
            [("3 1", "ca"), ("2-3, b,", "bc"), ("1 - 2", "ab"), ("c, market DATA", "cab"), ("All", "abc")];
        for (answer, ids) in cases {
            assert_eq!(picked(&datasets, answer).unwrap().concat(), ids, "{answer}");
        }
        for answer in ["", ",", "0", "4", "3-1", "2-1", "1-99999999999999999999", "a d"] {
            assert!(picked(&datasets, answer).is_err(), "{answer}");
        }
    }
}
