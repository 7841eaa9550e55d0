//! `tarn overview`.

use tarn_client::Client;
use tarn_proto::Overview;

use crate::{
    Format,
    failure::Result,
    output::{Show, text::table},
};

pub async fn run(client: &Client, format: Format) -> Result {
    format.one(&client.get_overview().await?)
}

fn section<T: Show>(title: &str, items: &[T]) -> Option<String> {
    (!items.is_empty()).then(|| format!("{title}:\n{}", table(T::HEADER, items.iter().map(T::row))))
}

impl Show for Overview {
    const HEADER: &'static [&'static str] =
        &["FLOWS", "RUNS", "TABLES", "VIRTUAL TABLES", "ARTIFACTS", "SCHEDULES", "FAVORITES"];

    fn row(&self) -> Vec<String> {
        let counts = [
            self.flow_count,
            self.run_count,
            self.table_count,
            self.virtual_table_count,
            self.artifact_count,
            self.schedule_count,
            self.favorite_count,
        ];
        counts.iter().map(u64::to_string).collect()
    }

    fn sections(&self) -> Vec<String> {
        section("Recent runs", &self.recent_runs)
            .into_iter()
            .chain(section("Favorites", &self.favorites))
            .collect()
    }
}
