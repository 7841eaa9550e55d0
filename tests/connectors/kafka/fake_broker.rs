//! A broker for what one real, healthy node cannot show: old versions, refusals and garbled replies.

use std::sync::Arc;

use bytes::Bytes;
use kafka_protocol::{
    ResponseError,
    messages::{
        ApiKey, ApiVersionsResponse, BrokerId, CreateTopicsRequest, CreateTopicsResponse,
        DescribeConfigsRequest, DescribeConfigsResponse, MetadataRequest, MetadataResponse, TopicName,
        api_versions_response::ApiVersion,
        create_topics_response::CreatableTopicResult,
        describe_configs_response::DescribeConfigsResult,
        metadata_response::{MetadataResponseBroker, MetadataResponsePartition, MetadataResponseTopic},
    },
    protocol::{Decodable, Encodable, StrBytes, decode_request_header_from_buffer},
};
use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

/// Old versions, whose reply headers are just the request's number.
const VERSIONS: [(ApiKey, i16); 3] =
    [(ApiKey::Metadata, 5), (ApiKey::DescribeConfigs, 1), (ApiKey::CreateTopics, 2)];

#[derive(Default)]
pub struct State {
    pub topics: Vec<String>,
    pub denies_configs: bool,
    /// Another fake that is the controller.
    pub controller: Option<Arc<FakeBroker>>,
    /// Sent in place of every Metadata reply.
    pub raw_metadata: Option<Vec<u8>>,
    pub connections: usize,
    pub requests: usize,
    pub full_listings: usize,
    pub creations: usize,
}

pub struct FakeBroker {
    pub address: String,
    pub state: Mutex<State>,
}

impl FakeBroker {
    pub async fn start(topics: &[&str]) -> Arc<Self> {
        let (listener, address) = super::listen().await;
        let state = State { topics: topics.iter().map(ToString::to_string).collect(), ..State::default() };
        let broker = Arc::new(Self { address, state: Mutex::new(state) });
        let serving = broker.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                serving.state.lock().connections += 1;
                tokio::spawn(serving.clone().converse(socket));
            }
        });
        broker
    }

    async fn converse(self: Arc<Self>, mut socket: TcpStream) -> std::io::Result<()> {
        loop {
            let size = socket.read_u32().await?;
            let mut request = vec![0u8; size as usize];
            socket.read_exact(&mut request).await?;
            let reply = self.answer(Bytes::from(request));
            let mut frame = (reply.len() as u32).to_be_bytes().to_vec();
            frame.extend(reply);
            socket.write_all(&frame).await?;
        }
    }

    fn answer(&self, mut request: Bytes) -> Vec<u8> {
        let header = decode_request_header_from_buffer(&mut request).unwrap();
        let version = header.request_api_version;
        let mut reply = header.correlation_id.to_be_bytes().to_vec();
        let mut state = self.state.lock();
        state.requests += 1;
        let written = match ApiKey::try_from(header.request_api_key).unwrap() {
            ApiKey::ApiVersions => versions().encode(&mut reply, version),
            ApiKey::Metadata => {
                if let Some(raw) = &state.raw_metadata {
                    reply.extend_from_slice(raw);
                    return reply;
                }
                let asked = MetadataRequest::decode(&mut request, version).unwrap();
                state.metadata(&self.address, asked).encode(&mut reply, version)
            }
            ApiKey::DescribeConfigs => {
                let asked = DescribeConfigsRequest::decode(&mut request, version).unwrap();
                state.configs(asked).encode(&mut reply, version)
            }
            ApiKey::CreateTopics => {
                let asked = CreateTopicsRequest::decode(&mut request, version).unwrap();
                state.create(&asked).encode(&mut reply, version)
            }
            other => panic!("{other:?} was not offered"),
        };
        written.unwrap();
        reply
    }
}

fn versions() -> ApiVersionsResponse {
    let offered =
        VERSIONS.map(|(key, max)| ApiVersion::default().with_api_key(key as i16).with_max_version(max));
    ApiVersionsResponse::default().with_api_keys(offered.to_vec())
}

impl State {
    fn metadata(&mut self, own_address: &str, request: MetadataRequest) -> MetadataResponse {
        let names: Vec<String> = match request.topics {
            Some(topics) => topics.iter().map(|it| it.name.as_ref().unwrap().as_str().to_owned()).collect(),
            None => {
                self.full_listings += 1;
                self.topics.clone()
            }
        };
        let topics = names.into_iter().map(|name| {
            let topic = MetadataResponseTopic::default()
                .with_is_internal(name.starts_with("__"))
                .with_name(Some(TopicName(StrBytes::from_string(name.clone()))));
            if !self.topics.contains(&name) {
                return topic.with_error_code(ResponseError::UnknownTopicOrPartition.code());
            }
            // The first partition is being moved.
            let partition = |replicas: usize| {
                MetadataResponsePartition::default().with_replica_nodes(vec![BrokerId(1); replicas])
            };
            topic.with_partitions(vec![partition(4), partition(3)])
        });
        let controller = self.controller.as_ref().map_or(own_address, |other| other.address.as_str());
        let (host, port) = controller.split_once(':').unwrap();
        let broker = MetadataResponseBroker::default()
            .with_node_id(BrokerId(1))
            .with_host(StrBytes::from_string(host.to_owned()))
            .with_port(port.parse().unwrap());
        MetadataResponse::default()
            .with_brokers(vec![broker])
            .with_controller_id(BrokerId(1))
            .with_topics(topics.collect())
    }

    fn configs(&self, request: DescribeConfigsRequest) -> DescribeConfigsResponse {
        let code = if self.denies_configs { ResponseError::TopicAuthorizationFailed.code() } else { 0 };
        let results = request.resources.into_iter().map(|resource| {
            DescribeConfigsResult::default().with_error_code(code).with_resource_name(resource.resource_name)
        });
        DescribeConfigsResponse::default().with_results(results.collect())
    }

    fn create(&mut self, request: &CreateTopicsRequest) -> CreateTopicsResponse {
        let name = request.topics[0].name.clone();
        // Even a broker that refuses goes on to list the topic, as if the controller had told it.
        self.topics.push(name.as_str().to_owned());
        let code = if self.controller.is_some() { ResponseError::NotController.code() } else { 0 };
        self.creations += usize::from(code == 0);
        let result = CreatableTopicResult::default().with_name(name).with_error_code(code);
        CreateTopicsResponse::default().with_topics(vec![result])
    }
}
