//! The requests that Tarn sends, and in which versions.

use kafka_protocol::{
    messages::{
        ApiVersionsRequest, CreatePartitionsRequest, CreateTopicsRequest, DeleteTopicsRequest,
        DescribeConfigsRequest, IncrementalAlterConfigsRequest, MetadataRequest, SaslAuthenticateRequest,
        SaslHandshakeRequest,
    },
    protocol::{Request, VersionRange},
};

use super::shape::Field::{self, Fixed, Ints, List, Since, Text};

pub trait Api: Request {
    const NAME: &'static str;
    /// The versions that Tarn can use, and that `REPLY` describes.
    const USABLE: VersionRange;
    /// The reply's fields, as far as its last list.
    const REPLY: &'static [Field];
}

impl Api for ApiVersionsRequest {
    const NAME: &'static str = "ApiVersions";
    /// Sent before anything is known of the broker.
    const USABLE: VersionRange = VersionRange { min: 0, max: 0 };
    const REPLY: &'static [Field] = &[Fixed(2), List(&[Fixed(6)])];
}

impl Api for SaslHandshakeRequest {
    const NAME: &'static str = "SaslHandshake";
    /// After version 0, SASL's own messages would go unframed.
    const USABLE: VersionRange = VersionRange { min: 1, max: 1 };
    const REPLY: &'static [Field] = &[Fixed(2), List(&[Text])];
}

impl Api for SaslAuthenticateRequest {
    const NAME: &'static str = "SaslAuthenticate";
    const USABLE: VersionRange = VersionRange { min: 0, max: 2 };
    const REPLY: &'static [Field] = &[];
}

const BROKER: &[Field] = &[Fixed(4), Text, Fixed(4), Text];
const PARTITION: &[Field] = &[Fixed(10), Since(7, &[Fixed(4)]), Ints, Ints, Since(5, &[Ints])];
const TOPIC: &[Field] =
    &[Fixed(2), Text, Since(10, &[Fixed(16)]), Fixed(1), List(PARTITION), Since(8, &[Fixed(4)])];

impl Api for MetadataRequest {
    const NAME: &'static str = "Metadata";
    /// Before version 4, asking about a topic could create it.
    const USABLE: VersionRange = VersionRange { min: 4, max: 12 };
    const REPLY: &'static [Field] = &[Fixed(4), List(BROKER), Text, Fixed(4), List(TOPIC)];
}

const SYNONYM: &[Field] = &[Text, Text, Fixed(1)];
const CONFIG: &[Field] = &[Text, Text, Fixed(3), List(SYNONYM), Since(3, &[Fixed(1), Text])];

impl Api for DescribeConfigsRequest {
    const NAME: &'static str = "DescribeConfigs";
    const USABLE: VersionRange = VersionRange { min: 1, max: 4 };
    const REPLY: &'static [Field] = &[Fixed(4), List(&[Fixed(2), Text, Fixed(1), Text, List(CONFIG)])];
}

const CREATED_TOPIC: &[Field] =
    &[Text, Since(7, &[Fixed(16)]), Fixed(2), Text, Since(5, &[Fixed(6), List(&[Text, Text, Fixed(3)])])];

impl Api for CreateTopicsRequest {
    const NAME: &'static str = "CreateTopics";
    const USABLE: VersionRange = VersionRange { min: 2, max: 7 };
    const REPLY: &'static [Field] = &[Fixed(4), List(CREATED_TOPIC)];
}

impl Api for DeleteTopicsRequest {
    const NAME: &'static str = "DeleteTopics";
    /// Version 6 moves the names to another field, and adds only deletion by id.
    const USABLE: VersionRange = VersionRange { min: 1, max: 5 };
    const REPLY: &'static [Field] = &[Fixed(4), List(&[Text, Fixed(2), Since(5, &[Text])])];
}

impl Api for IncrementalAlterConfigsRequest {
    const NAME: &'static str = "IncrementalAlterConfigs";
    const USABLE: VersionRange = VersionRange { min: 0, max: 1 };
    const REPLY: &'static [Field] = &[Fixed(4), List(&[Fixed(2), Text, Fixed(1), Text])];
}

impl Api for CreatePartitionsRequest {
    const NAME: &'static str = "CreatePartitions";
    const USABLE: VersionRange = VersionRange { min: 0, max: 3 };
    const REPLY: &'static [Field] = &[Fixed(4), List(&[Text, Fixed(2), Text])];
}

#[cfg(test)]
mod tests {
    use kafka_protocol::{
        messages::{
            ApiVersionsResponse, BrokerId, CreatePartitionsResponse, CreateTopicsResponse,
            DeleteTopicsResponse, DescribeConfigsResponse, IncrementalAlterConfigsResponse, MetadataResponse,
            SaslHandshakeResponse,
            create_topics_response::CreatableTopicResult,
            describe_configs_response::{DescribeConfigsResourceResult, DescribeConfigsResult},
            metadata_response::{MetadataResponsePartition, MetadataResponseTopic},
        },
        protocol::{Encodable, HeaderVersion},
    };

    use super::*;
    use crate::wire::{shape, text};

    fn two<T: Default>() -> Vec<T> {
        vec![T::default(), T::default()]
    }

    /// In every usable version, the shape covers the reply, and notices when its end is cut off.
    fn assert_described<R: Api>(reply: &R::Response) {
        for version in R::USABLE.min..=R::USABLE.max {
            let mut bytes = Vec::<u8>::new();
            reply.encode(&mut bytes, version).unwrap();
            let is_compact = <R::Response as HeaderVersion>::header_version(version) > 0;
            let fits = |body: &[u8]| shape::fits(body, R::REPLY, version, is_compact);
            let trailing = usize::from(is_compact)
                + if R::NAME == "Metadata" && (8..=10).contains(&version) { 4 } else { 0 };
            let end = bytes.len() - trailing;
            assert!(fits(&bytes[..end]), "{} {version}", R::NAME);
            assert!(!fits(&bytes[..end - 1]), "{} {version}", R::NAME);
        }
    }

    #[test]
    fn shapes_agree_with_the_codec() {
        let partition = MetadataResponsePartition::default().with_replica_nodes(vec![BrokerId(1); 3]);
        let topic = MetadataResponseTopic::default().with_partitions(vec![partition; 2]);
        assert_described::<MetadataRequest>(
            &MetadataResponse::default().with_brokers(two()).with_topics(vec![topic; 2]),
        );
        let config = DescribeConfigsResourceResult::default().with_name(text("a")).with_synonyms(two());
        let result = DescribeConfigsResult::default().with_configs(vec![config; 2]);
        assert_described::<DescribeConfigsRequest>(
            &DescribeConfigsResponse::default().with_results(vec![result; 2]),
        );
        let created = CreatableTopicResult::default().with_configs(Some(two()));
        assert_described::<CreateTopicsRequest>(
            &CreateTopicsResponse::default().with_topics(vec![created; 2]),
        );
        assert_described::<DeleteTopicsRequest>(&DeleteTopicsResponse::default().with_responses(two()));
        assert_described::<CreatePartitionsRequest>(&CreatePartitionsResponse::default().with_results(two()));
        assert_described::<IncrementalAlterConfigsRequest>(
            &IncrementalAlterConfigsResponse::default().with_responses(two()),
        );
        assert_described::<ApiVersionsRequest>(&ApiVersionsResponse::default().with_api_keys(two()));
        assert_described::<SaslHandshakeRequest>(&SaslHandshakeResponse::default().with_mechanisms(two()));
    }

    #[test]
    fn a_list_longer_than_its_reply_does_not_fit() {
        assert!(!shape::fits(&[0, 0, 0, 0, 0x7f, 0xff, 0xff, 0xff], MetadataRequest::REPLY, 4, false));
        assert!(!shape::fits(&[0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff, 0x0f], MetadataRequest::REPLY, 12, true));
    }
}
