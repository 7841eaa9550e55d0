//! Topics. Their two counts are properties in Gravitino.

use serde_json::json;
use tarn_core::Result;
use tarn_proto::{Alteration, Asset, Detail};

use super::{Reply, assets, at::At, shown};
use crate::face::invalid;

const PARTITION_COUNT: &str = "partition-count";

fn reply(mut asset: Asset) -> Reply {
    if let Some(Detail::Topic(topic)) = &asset.detail {
        asset.properties.insert(PARTITION_COUNT.into(), topic.partition_count.to_string());
        asset.properties.insert("replication-factor".into(), topic.replication_factor.to_string());
    }
    Ok(json!({"topic": shown::asset(&asset)}))
}

pub async fn get(at: &At) -> Reply {
    reply(assets::get(at).await?)
}

pub async fn create(at: &At) -> Reply {
    reply(assets::create(at, assets::given(at)?).await?)
}

fn with_partition_count(alteration: Alteration) -> Result<Alteration> {
    match alteration {
        Alteration::SetProperty(property) if property.key == PARTITION_COUNT => {
            let count =
                property.value.parse::<u32>().map_err(|_| invalid("`partition-count` is a whole number"))?;
            Ok(Alteration::SetPartitionCount(count))
        }
        other => Ok(other),
    }
}

pub async fn alter(at: &At) -> Reply {
    let alterations =
        assets::common_alterations(at)?.into_iter().map(with_partition_count).collect::<Result<Vec<_>>>()?;
    reply(assets::alter(at, alterations).await?)
}
