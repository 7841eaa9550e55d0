//! `tarn history`.

use clap::Args;
use futures::{StreamExt, TryStreamExt};
use jiff::{Span, civil::DateTime, tz::TimeZone};
use prost_types::Timestamp;
use tarn_client::Client;
use tarn_proto::{AssetDiff, AssetKind, GetAssetRequest, View};

use super::args::{Limit, asset_kind};
use crate::{Failure, Format, failure::Result, output::diffs::print_history};

#[derive(Args)]
pub struct Arguments {
    /// An asset, schema or catalog, by the name that it has now or had when it left the index
    name: String,
    /// Needed only if assets of several kinds have the name
    #[arg(long, value_parser = asset_kind())]
    kind: Option<AssetKind>,
    /// Show the asset as it was then: 2026-01-31T09:30:00Z, 2026-01-31 (UTC), or 2h for that long ago
    #[arg(long, value_name = "TIME", value_parser = parse_time, conflicts_with = "limit")]
    as_of: Option<Timestamp>,
    #[command(flatten)]
    limit: Limit,
}

pub async fn run(arguments: Arguments, client: &Client, format: Format) -> Result {
    let Arguments { name, kind, as_of, limit } = arguments;
    let object = client.resolve(&name, kind.unwrap_or_default()).await?;
    if as_of.is_none() {
        let diffs: Vec<AssetDiff> =
            client.list_asset_history(&object.name).take(limit.count()).try_collect().await?;
        return print_history(&diffs, format);
    }
    if !AssetKind::IN_SCHEMA.contains(&object.kind()) {
        return Err(Failure::usage(format!(
            "--as-of shows what a schema holds, and {name} is no such asset"
        )));
    }
    let request = GetAssetRequest { name: object.name, view: View::Indexed.into(), as_of_time: as_of };
    let asset = client.assets().get_asset(request).await?.into_inner();
    format.one(&asset)
}

/// A time without an offset is in UTC, as are those that Tarn prints.
pub fn parse_time(text: &str) -> Result<Timestamp, String> {
    let exact = || text.parse::<jiff::Timestamp>().ok();
    let in_utc = || Some(text.parse::<DateTime>().ok()?.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp());
    let ago = || {
        let span = text.parse::<Span>().ok()?.abs();
        Some(jiff::Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_sub(span).ok()?.timestamp())
    };
    match exact().or_else(in_utc).or_else(ago) {
        Some(time) => Ok(tarn_proto::time::from_millis(time.as_millisecond())),
        None => Err("write a time as 2026-01-31T09:30:00Z, as 2026-01-31, or as 2h for that long ago".into()),
    }
}

#[cfg(test)]
mod tests {
    use tarn_proto::time::{now_millis, rfc3339, to_millis};

    use super::parse_time;

    #[test]
    fn a_time_is_in_utc_unless_it_has_an_offset() {
        for text in ["2026-01-31", "2026-01-31 00:00", "2026-01-31T00:00:00Z", "2026-01-31T02:00:00+02:00"] {
            assert_eq!(rfc3339(&parse_time(text).unwrap()), "2026-01-31T00:00:00Z", "{text}");
        }
    }

    #[test]
    fn a_length_of_time_counts_back_from_now() {
        for text in ["2d", "48h", "2 days ago"] {
            let before = now_millis();
            let now = to_millis(&parse_time(text).unwrap()) + 2 * 86_400_000;
            assert!((before..=now_millis()).contains(&now), "{text}");
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "yesterday", "2026-02-30", "19000y"] {
            assert!(parse_time(text).is_err(), "{text}");
        }
    }
}
