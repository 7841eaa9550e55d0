//! Creating, changing and deleting topics.

use std::{collections::BTreeMap, time::Duration};

use kafka_protocol::messages::{
    CreatePartitionsRequest, CreateTopicsRequest, DeleteTopicsRequest, IncrementalAlterConfigsRequest,
    TopicName,
    create_partitions_request::CreatePartitionsTopic,
    create_topics_request::{CreatableTopic, CreatableTopicConfig},
    incremental_alter_configs_request::{AlterConfigsResource, AlterableConfig},
};
use tarn_connector::{Error, Result};
use tarn_proto::{Alteration, Asset, AssetKind, Detail, Properties, Topic};
use tokio::time::{Instant, sleep, timeout_at};

use crate::{
    topics::{self, Described, TOPIC_RESOURCE},
    wire::{Cluster, text},
};

/// Gravitino's clients give these two as properties.
const PARTITION_COUNT: &str = "partition-count";
const REPLICATION_FACTOR: &str = "replication-factor";
const BROKER_DEFAULT: i16 = -1;
const SET: i8 = 0;
const DELETE: i8 = 1;
const LONGEST_SETTLING: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(25);

pub async fn create(cluster: &Cluster, name: &str, asset: &Asset) -> Result<Asset> {
    let request = CreateTopicsRequest::default()
        .with_topics(vec![new_topic(name, asset)?])
        .with_timeout_ms(broker_timeout(cluster));
    cluster
        .change(name, &request, |mut reply| reply.topics.pop().map(|it| (it.error_code, it.error_message)))
        .await?;
    let seen = settle(cluster, name, |topic| topic.partition_count() > 0 && !topic.is_missing()).await;
    Ok(as_seen(name, seen))
}

pub async fn alter(cluster: &Cluster, name: &str, changes: &[Alteration]) -> Result<Asset> {
    let before = changeable(cluster, name).await?;
    let plan = Plan::of(changes, before.partition_count())?;
    let grows = plan.partition_count > before.partition_count();
    if !plan.configs.is_empty() {
        if grows {
            // Kafka cannot do both as one, so learn first whether the second would be refused.
            add_partitions(cluster, name, plan.partition_count, true).await?;
        }
        set_configs(cluster, name, &plan).await?;
    }
    if grows {
        add_partitions(cluster, name, plan.partition_count, false).await?;
    }
    let seen = settle(cluster, name, |topic| plan.shows_in(topic, &before.asset.properties)).await;
    Ok(as_seen(name, seen))
}

pub async fn delete(cluster: &Cluster, name: &str) -> Result<()> {
    changeable(cluster, name).await?;
    let request = DeleteTopicsRequest::default()
        .with_topic_names(vec![TopicName(text(name))])
        .with_timeout_ms(broker_timeout(cluster));
    cluster
        .change(name, &request, |mut reply| reply.responses.pop().map(|it| (it.error_code, it.error_message)))
        .await?;
    settle(cluster, name, Described::is_missing).await;
    Ok(())
}

async fn changeable(cluster: &Cluster, name: &str) -> Result<Described> {
    let topic = topics::describe_one(cluster, name).await?.visible()?;
    if topic.is_internal {
        return Err(Error::invalid(format!("{name} is one of Kafka's own topics, which Tarn leaves alone")));
    }
    Ok(topic)
}

fn broker_timeout(cluster: &Cluster) -> i32 {
    i32::try_from(cluster.timeout.as_millis()).unwrap_or(i32::MAX)
}

/// Brokers hear of a change a moment after the controller has made it. This waits until one has, so
/// that the caller's next read shows it. The change is made whatever happens here.
async fn settle(cluster: &Cluster, name: &str, is_done: impl Fn(&Described) -> bool) -> Option<Described> {
    let deadline = Instant::now() + LONGEST_SETTLING.min(cluster.timeout / 4);
    let mut last = None;
    while Instant::now() < deadline {
        let Ok(Ok(topic)) = timeout_at(deadline, topics::describe_one(cluster, name)).await else { break };
        if is_done(&topic) {
            return Some(topic);
        }
        last = Some(topic);
        sleep(POLL_INTERVAL).await;
    }
    last
}

fn as_seen(name: &str, seen: Option<Described>) -> Asset {
    match seen.filter(|topic| !topic.is_missing()) {
        Some(topic) => topic.whole_or_partial(),
        None => Asset {
            partial: true,
            warnings: vec!["Kafka made the change, but the topic could not be read back yet".into()],
            ..Asset::new(AssetKind::Topic, name)
        },
    }
}

fn new_topic(name: &str, asset: &Asset) -> Result<CreatableTopic> {
    topics::check_name(name)?;
    let detail = match &asset.detail {
        Some(Detail::Topic(topic)) => topic.clone(),
        _ => Topic::default(),
    };
    for (what, is_given) in [
        ("a comment", !asset.comment.is_empty()),
        ("an owner", !asset.owner.is_empty()),
        ("a storage location", !asset.storage_location.is_empty()),
        ("columns; register a schema instead", !asset.columns.is_empty()),
    ] {
        if is_given {
            return Err(Error::invalid(format!("a Kafka topic cannot keep {what}")));
        }
    }
    let mut properties = asset.properties.clone();
    let partitions = take_count::<i32>(&mut properties, PARTITION_COUNT, detail.partition_count)?;
    let replicas = take_count::<i16>(&mut properties, REPLICATION_FACTOR, detail.replication_factor)?;
    let configs = properties.iter().map(|(key, value)| {
        CreatableTopicConfig::default().with_name(text(key)).with_value(Some(text(value)))
    });
    Ok(CreatableTopic::default()
        .with_name(TopicName(text(name)))
        .with_num_partitions(partitions.unwrap_or(i32::from(BROKER_DEFAULT)))
        .with_replication_factor(replicas.unwrap_or(BROKER_DEFAULT))
        .with_configs(configs.collect()))
}

/// A count that is given in the topic's detail, where zero means unset, or as the property `key`.
fn take_count<T: TryFrom<u32>>(properties: &mut Properties, key: &str, in_detail: u32) -> Result<Option<T>> {
    let in_property = properties.remove(key).map(|value| parse_count(key, &value)).transpose()?;
    let count = match (in_detail, in_property) {
        (0, None) => return Ok(None),
        (0, Some(count)) | (count, None) => count,
        (count, Some(other)) if count == other => count,
        (count, Some(other)) => {
            return Err(Error::invalid(format!("{key} is given twice, as {count} and as {other}")));
        }
    };
    fit(key, count).map(Some)
}

fn parse_count(key: &str, value: &str) -> Result<u32> {
    let count = value.trim().parse::<u32>().ok().filter(|count| *count > 0);
    count.ok_or_else(|| Error::invalid(format!("{key} must be a whole number above 0, not {value:?}")))
}

fn fit<T: TryFrom<u32>>(key: &str, count: u32) -> Result<T> {
    T::try_from(count).map_err(|_| Error::invalid(format!("{count} is too large a {key}")))
}

/// Where a list of changes leads.
struct Plan {
    /// No value means that the broker's default applies again.
    configs: BTreeMap<String, Option<String>>,
    partition_count: u32,
}

impl Plan {
    fn of(changes: &[Alteration], partition_count: u32) -> Result<Self> {
        let mut plan = Self { configs: BTreeMap::new(), partition_count };
        for change in changes {
            match change {
                Alteration::SetPartitionCount(count) => plan.grow_to(*count)?,
                Alteration::SetProperty(property) if property.key == PARTITION_COUNT => {
                    plan.grow_to(parse_count(PARTITION_COUNT, &property.value)?)?;
                }
                Alteration::SetProperty(property) => plan.set(&property.key, Some(property.value.clone()))?,
                Alteration::RemoveProperty(key) => plan.set(key, None)?,
                _ => return Err(Error::unsupported("only a topic's configs and partition count can change")),
            }
        }
        Ok(plan)
    }

    fn grow_to(&mut self, count: u32) -> Result<()> {
        if count < self.partition_count {
            return Err(Error::invalid(format!(
                "a topic can only gain partitions: it has {}, which is more than {count}",
                self.partition_count
            )));
        }
        self.partition_count = count;
        Ok(())
    }

    fn set(&mut self, key: &str, value: Option<String>) -> Result<()> {
        if key == PARTITION_COUNT || key == REPLICATION_FACTOR {
            return Err(Error::invalid(format!("{key} is not a config, and cannot be changed as one")));
        }
        self.configs.insert(key.to_owned(), value);
        Ok(())
    }

    /// Kafka respells values, such as `0.50`, so any new value counts.
    fn shows_in(&self, topic: &Described, before: &Properties) -> bool {
        let now = &topic.asset.properties;
        let configs_show = self
            .configs
            .iter()
            .all(|(key, wanted)| now.get(key) == wanted.as_ref() || now.get(key) != before.get(key));
        topic.partition_count() >= self.partition_count && (configs_show || topic.failure.is_some())
    }
}

fn configs_request(name: &str, plan: &Plan) -> IncrementalAlterConfigsRequest {
    let configs = plan.configs.iter().map(|(key, value)| {
        AlterableConfig::default()
            .with_name(text(key))
            .with_config_operation(if value.is_some() { SET } else { DELETE })
            .with_value(value.as_deref().map(text))
    });
    let resource = AlterConfigsResource::default()
        .with_resource_type(TOPIC_RESOURCE)
        .with_resource_name(text(name))
        .with_configs(configs.collect());
    IncrementalAlterConfigsRequest::default().with_resources(vec![resource])
}

async fn set_configs(cluster: &Cluster, name: &str, plan: &Plan) -> Result<()> {
    let request = configs_request(name, plan);
    cluster
        .change(name, &request, |mut reply| reply.responses.pop().map(|it| (it.error_code, it.error_message)))
        .await
}

async fn add_partitions(cluster: &Cluster, name: &str, count: u32, validate_only: bool) -> Result<()> {
    let topic = CreatePartitionsTopic::default()
        .with_name(TopicName(text(name)))
        .with_count(fit::<i32>(PARTITION_COUNT, count)?)
        .with_assignments(None);
    let request = CreatePartitionsRequest::default()
        .with_topics(vec![topic])
        .with_timeout_ms(broker_timeout(cluster))
        .with_validate_only(validate_only);
    cluster
        .change(name, &request, |mut reply| reply.results.pop().map(|it| (it.error_code, it.error_message)))
        .await
}
