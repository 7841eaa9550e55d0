use std::{io, pin::Pin};

use tarn_connector::MAX_REPLY_BYTES;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::value::{Struct, Value, tag};

/// The first three bytes of every message.
const VERSION_1: [u8; 3] = [0x80, 1, 0];
/// The metastore's deepest structure has about ten levels.
const DEEPEST: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageKind {
    Call = 1,
    Reply = 2,
    /// A failure that the method does not declare.
    Exception = 3,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub kind: MessageKind,
    pub method: String,
    pub sequence: i32,
    pub body: Struct,
}

impl Message {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = VERSION_1.to_vec();
        out.push(self.kind as u8);
        put_text(&mut out, &self.method);
        out.extend(self.sequence.to_be_bytes());
        put_struct(&mut out, &self.body);
        out
    }

    /// Reads a few bytes at a time, so `input` should be buffered. What is not a message, or is too
    /// large, fails as `InvalidData`.
    pub async fn read<R: AsyncRead + Unpin + Send>(input: &mut R) -> io::Result<Self> {
        let [version @ .., kind] = input.read_u32().await?.to_be_bytes();
        let kind = match (version, kind) {
            (VERSION_1, 1) => MessageKind::Call,
            (VERSION_1, 2) => MessageKind::Reply,
            (VERSION_1, 3) => MessageKind::Exception,
            _ => return Err(malformed("is not unframed binary Thrift")),
        };
        let mut decoder = Decoder { input, allowance: MAX_REPLY_BYTES };
        let method = decoder.text().await?;
        let sequence = decoder.input.read_i32().await?;
        Ok(Self { kind, method, sequence, body: decoder.fields(0).await? })
    }
}

fn put_length(out: &mut Vec<u8>, length: usize) {
    out.extend(i32::try_from(length).unwrap_or(i32::MAX).to_be_bytes());
}

fn put_text(out: &mut Vec<u8>, text: &str) {
    put_length(out, text.len());
    out.extend_from_slice(text.as_bytes());
}

fn put_struct(out: &mut Vec<u8>, fields: &Struct) {
    for (id, value) in &fields.0 {
        out.push(value.tag());
        out.extend(id.to_be_bytes());
        put(out, value);
    }
    out.push(tag::STOP);
}

fn put(out: &mut Vec<u8>, value: &Value) {
    match value {
        Value::Bool(flag) => out.push(u8::from(*flag)),
        Value::Byte(number) => out.extend(number.to_be_bytes()),
        Value::Double(number) => out.extend(number.to_be_bytes()),
        Value::I16(number) => out.extend(number.to_be_bytes()),
        Value::I32(number) => out.extend(number.to_be_bytes()),
        Value::I64(number) => out.extend(number.to_be_bytes()),
        Value::Text(text) => put_text(out, text),
        Value::Struct(fields) => put_struct(out, fields),
        Value::Map(key_tag, value_tag, entries) => {
            out.extend([*key_tag, *value_tag]);
            put_length(out, entries.len());
            for (key, value) in entries {
                put(out, key);
                put(out, value);
            }
        }
        Value::Set(item_tag, items) | Value::List(item_tag, items) => {
            out.push(*item_tag);
            put_length(out, items.len());
            for item in items {
                put(out, item);
            }
        }
    }
}

fn malformed(problem: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("the reply {problem}"))
}

type Reading<'a> = Pin<Box<dyn Future<Output = io::Result<Value>> + Send + 'a>>;

struct Decoder<'a, R> {
    input: &'a mut R,
    /// How much more memory the message may take.
    allowance: usize,
}

impl<R: AsyncRead + Unpin + Send> Decoder<'_, R> {
    fn spend(&mut self, bytes: usize) -> io::Result<()> {
        let left = self.allowance.checked_sub(bytes);
        self.allowance =
            left.ok_or_else(|| malformed(&format!("is larger than {} MiB", MAX_REPLY_BYTES >> 20)))?;
        Ok(())
    }

    /// A count of items, each of which takes `item_bytes`. It is checked before anything is allocated.
    async fn length(&mut self, item_bytes: usize) -> io::Result<usize> {
        let length = self.input.read_i32().await?;
        let length = usize::try_from(length).map_err(|_| malformed("has a negative length"))?;
        self.spend(length.saturating_mul(item_bytes))?;
        Ok(length)
    }

    async fn text(&mut self) -> io::Result<String> {
        let length = self.length(1).await?;
        let mut bytes = vec![0_u8; length];
        self.input.read_exact(&mut bytes).await?;
        Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()))
    }

    async fn fields(&mut self, depth: usize) -> io::Result<Struct> {
        let mut fields = Vec::new();
        loop {
            let field_tag = self.input.read_u8().await?;
            if field_tag == tag::STOP {
                return Ok(Struct(fields));
            }
            self.spend(size_of::<(i16, Value)>())?;
            let id = self.input.read_i16().await?;
            let value = self.value(field_tag, depth + 1).await?;
            fields.push((id, value));
        }
    }

    fn value(&mut self, value_tag: u8, depth: usize) -> Reading<'_> {
        Box::pin(async move {
            if depth > DEEPEST {
                return Err(malformed("nests too deeply"));
            }
            Ok(match value_tag {
                tag::BOOL => Value::Bool(self.input.read_u8().await? != 0),
                tag::BYTE => Value::Byte(self.input.read_i8().await?),
                tag::DOUBLE => Value::Double(self.input.read_f64().await?),
                tag::I16 => Value::I16(self.input.read_i16().await?),
                tag::I32 => Value::I32(self.input.read_i32().await?),
                tag::I64 => Value::I64(self.input.read_i64().await?),
                tag::TEXT => Value::Text(self.text().await?),
                tag::STRUCT => Value::Struct(self.fields(depth).await?),
                tag::MAP => {
                    let [key_tag, item_tag] = self.input.read_u16().await?.to_be_bytes();
                    let length = self.length(size_of::<(Value, Value)>()).await?;
                    let mut entries = Vec::with_capacity(length);
                    for _ in 0..length {
                        let key = self.value(key_tag, depth + 1).await?;
                        let item = self.value(item_tag, depth + 1).await?;
                        entries.push((key, item));
                    }
                    Value::Map(key_tag, item_tag, entries)
                }
                tag::SET | tag::LIST => {
                    let item_tag = self.input.read_u8().await?;
                    let length = self.length(size_of::<Value>()).await?;
                    let mut items = Vec::with_capacity(length);
                    for _ in 0..length {
                        items.push(self.value(item_tag, depth + 1).await?);
                    }
                    if value_tag == tag::SET {
                        Value::Set(item_tag, items)
                    } else {
                        Value::List(item_tag, items)
                    }
                }
                _ => return Err(malformed("has a value of an unknown type")),
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &[u8] = b"\x80\x01\x00\x02\x00\x00\x00\x01m\x00\x00\x00\x07";

    fn reply(body: Struct) -> Message {
        Message { kind: MessageKind::Reply, method: "m".into(), sequence: 7, body }
    }

    #[test]
    fn a_message_has_the_bytes_that_the_protocol_specifies() {
        let encoded = reply(Struct::default().with(0, Value::texts(["ab"]))).encode();
        let body: &[u8] = b"\x0f\x00\x00\x0b\x00\x00\x00\x01\x00\x00\x00\x02ab\x00";
        assert_eq!(encoded, [HEADER, body].concat());
    }

    #[tokio::test]
    async fn every_type_survives_a_round_trip() {
        let message = reply(Struct::of_arguments(vec![
            Value::Bool(true),
            Value::Byte(-1),
            Value::Double(0.5),
            Value::I16(-2),
            Value::I64(1 << 40),
            Value::Set(tag::I32, vec![Value::I32(3)]),
            Value::Map(tag::LIST, tag::TEXT, vec![(Value::texts(["k"]), Value::from("é"))]),
            Value::from(vec![Struct::default()]),
        ]));
        let encoded = message.encode();
        assert_eq!(Message::read(&mut encoded.as_slice()).await.unwrap(), message);
    }

    #[tokio::test]
    async fn impossible_lengths_and_depths_are_refused() {
        let endless = b"\x0c\x00\x01".repeat(1000);
        let cases: [(&[u8], &str); 5] = [
            (b"\x0b\x00\x00\xff\xff\xff\xff", "negative"),
            (b"\x0b\x00\x00\x7f\xff\xff\xff", "256 MiB"),
            (b"\x0f\x00\x00\x02\x08\x00\x00\x00", "256 MiB"),
            (b"\x63\x00\x00", "unknown type"),
            (endless.as_slice(), "too deeply"),
        ];
        for (body, problem) in cases {
            let bytes = [HEADER, body].concat();
            let error = Message::read(&mut bytes.as_slice()).await.unwrap_err();
            assert!(error.to_string().contains(problem), "{error}");
        }
    }
}
