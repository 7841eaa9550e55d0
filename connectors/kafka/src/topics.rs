//! Reading topics: their names, partitions and configs.

use std::{collections::HashMap, sync::Arc, time::Duration};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use kafka_protocol::messages::{
    DescribeConfigsRequest, MetadataRequest, MetadataResponse, TopicName,
    describe_configs_request::DescribeConfigsResource, describe_configs_response::DescribeConfigsResult,
    metadata_request::MetadataRequestTopic, metadata_response::MetadataResponseTopic,
};
use parking_lot::Mutex;
use tarn_connector::{Error, ErrorKind, Page, PageRequest, Result};
use tarn_proto::{Asset, AssetKind, Detail, MASK, Topic};
use tokio::time::Instant;

use crate::{
    settings::is_plain_name,
    wire::{Cluster, check, text},
};

/// Kafka's number for topics, among the things that have configs.
pub const TOPIC_RESOURCE: i8 = 2;
/// Kafka's number for a config that is set on the topic, not inherited from the broker.
const SET_ON_TOPIC: i8 = 1;
const LONGEST_NAME: usize = 249;
const NAMES_KEPT_FOR: Duration = Duration::from_secs(60);

pub fn check_name(name: &str) -> Result<()> {
    if is_plain_name(name) && name.len() <= LONGEST_NAME && !matches!(name, "." | "..") {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{name:?} cannot be a topic's name, which has 1 to {LONGEST_NAME} ASCII letters, digits, `.`, `_` or `-`"
    )))
}

/// Kafka can only list every topic at once, with every partition. A listing's first page asks for
/// that, and its later pages reuse the names.
#[derive(Default)]
pub struct Names {
    newest: Mutex<Option<Snapshot>>,
}

#[derive(Clone)]
struct Snapshot {
    asked_at: Instant,
    sorted: Arc<[String]>,
}

impl Names {
    pub async fn page(&self, cluster: &Cluster, page: &PageRequest) -> Result<Page<String>> {
        let kept = self.newest.lock().clone();
        let names = match kept.filter(|kept| page.token.is_some() && kept.asked_at.elapsed() < NAMES_KEPT_FOR)
        {
            Some(kept) => kept.sorted,
            None => self.fetch(cluster).await?,
        };
        let start = page.token.as_ref().map_or(0, |after| names.partition_point(|name| name <= after));
        let rest = names[start..].iter().take(page.size.saturating_add(1)).cloned().collect();
        Ok(Page::of_sorted(rest, page.size, String::clone))
    }

    async fn fetch(&self, cluster: &Cluster) -> Result<Arc<[String]>> {
        let asked_at = Instant::now();
        let request = MetadataRequest::default().with_topics(None).with_allow_auto_topic_creation(false);
        let reply = metadata(cluster, &request).await?;
        let mut names: Vec<String> =
            reply.topics.iter().filter(|topic| !topic.is_internal).filter_map(name_of).collect();
        names.sort_unstable();
        let sorted: Arc<[String]> = names.into();
        let mut newest = self.newest.lock();
        if newest.as_ref().is_none_or(|kept| kept.asked_at < asked_at) {
            *newest = Some(Snapshot { asked_at, sorted: sorted.clone() });
        }
        Ok(sorted)
    }
}

async fn metadata(cluster: &Cluster, request: &MetadataRequest) -> Result<MetadataResponse> {
    let reply = cluster.call(request).await?;
    if reply.brokers.is_empty() {
        // It would say that it has no topics either.
        return Err(Error::unavailable("the broker has not heard from its cluster yet"));
    }
    Ok(reply)
}

fn name_of(topic: &MetadataResponseTopic) -> Option<String> {
    topic.name.as_ref().map(|name| name.as_str().to_owned())
}

/// As much of a topic as could be read.
pub struct Described {
    pub asset: Asset,
    pub is_internal: bool,
    /// Why the rest could not.
    pub failure: Option<Error>,
}

impl Described {
    pub fn is_missing(&self) -> bool {
        self.failure.as_ref().is_some_and(|error| error.kind == ErrorKind::NotFound)
    }

    /// Zero if the topic could not be seen at all.
    pub fn partition_count(&self) -> u32 {
        match &self.asset.detail {
            Some(Detail::Topic(topic)) => topic.partition_count,
            _ => 0,
        }
    }

    /// For changes, which need to see the topic but not its configs.
    pub fn visible(self) -> Result<Self> {
        match &self.failure {
            Some(error) if self.is_missing() || self.partition_count() == 0 => Err(error.clone()),
            _ => Ok(self),
        }
    }

    pub fn whole(self) -> Result<Asset> {
        self.failure.map_or(Ok(self.asset), Err)
    }

    pub fn whole_or_partial(mut self) -> Asset {
        if let Some(error) = self.failure {
            self.asset.partial = true;
            self.asset.warnings.push(error.message);
        }
        self.asset
    }
}

pub async fn describe_one(cluster: &Cluster, name: &str) -> Result<Described> {
    check_name(name)?;
    let names = [name.to_owned()];
    describe(cluster, &names).await?.pop().ok_or_else(|| left_out(name))
}

/// Takes two requests, however many names there are.
pub async fn describe(cluster: &Cluster, names: &[String]) -> Result<Vec<Described>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let metadata = metadata(cluster, &metadata_request(names)).await?;
    let configs = cluster.call(&configs_request(names)).await?;

    let topics: HashMap<String, &MetadataResponseTopic> =
        metadata.topics.iter().filter_map(|topic| Some((name_of(topic)?, topic))).collect();
    let configs: HashMap<&str, &DescribeConfigsResult> =
        configs.results.iter().map(|result| (result.resource_name.as_str(), result)).collect();
    let described = names.iter().map(|name| {
        let topic = topics.get(name).copied();
        let mut asset = Asset::new(AssetKind::Topic, name.as_str());
        let read = read_partitions(&mut asset, topic)
            .and_then(|()| read_configs(&mut asset, configs.get(name.as_str()).copied()));
        Described { asset, is_internal: topic.is_some_and(|topic| topic.is_internal), failure: read.err() }
    });
    Ok(described.collect())
}

fn metadata_request(names: &[String]) -> MetadataRequest {
    let topics =
        names.iter().map(|name| MetadataRequestTopic::default().with_name(Some(TopicName(text(name)))));
    MetadataRequest::default().with_topics(Some(topics.collect())).with_allow_auto_topic_creation(false)
}

fn configs_request(names: &[String]) -> DescribeConfigsRequest {
    let resources = names.iter().map(|name| {
        DescribeConfigsResource::default()
            .with_resource_type(TOPIC_RESOURCE)
            .with_resource_name(text(name))
            .with_configuration_keys(None)
    });
    DescribeConfigsRequest::default().with_resources(resources.collect())
}

fn left_out(name: &str) -> Error {
    Error::from_source(format!("the broker's reply leaves out topic {name}"))
}

fn read_partitions(asset: &mut Asset, topic: Option<&MetadataResponseTopic>) -> Result<()> {
    let topic = topic.ok_or_else(|| left_out(&asset.short_name))?;
    check(topic.error_code, None, &format!("topic {}", asset.short_name))?;
    if !topic.topic_id.is_nil() {
        // As Kafka's own tools print it.
        asset.native_id = BASE64_URL_SAFE_NO_PAD.encode(topic.topic_id.as_bytes());
    }
    // A partition that is being moved lists its old and its new replicas.
    let replicas = topic.partitions.iter().map(|partition| partition.replica_nodes.len()).min();
    asset.detail = Some(Detail::Topic(Topic {
        partition_count: topic.partitions.len() as u32,
        replication_factor: replicas.unwrap_or_default() as u32,
        ..Topic::default()
    }));
    Ok(())
}

fn read_configs(asset: &mut Asset, result: Option<&DescribeConfigsResult>) -> Result<()> {
    let result = result.ok_or_else(|| left_out(&asset.short_name))?;
    let about = format!("the configuration of topic {}", asset.short_name);
    check(result.error_code, result.error_message.as_ref(), &about)?;
    for config in result.configs.iter().filter(|config| config.config_source == SET_ON_TOPIC) {
        // The broker withholds the value of a sensitive config.
        let value = config.value.as_ref().map_or(MASK, |value| value.as_str());
        asset.properties.insert(config.name.to_string(), value.to_owned());
    }
    Ok(())
}
