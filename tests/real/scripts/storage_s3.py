"""Makes a bucket with boto3, writes the given keys, and prints all its keys as JSON.

Usage: storage_s3.py ENDPOINT KEY_ID SECRET BUCKET [KEY]...
"""

import json
import os
import sys

import boto3


def main() -> None:
    endpoint, key_id, secret, bucket, *keys = sys.argv[1:]
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    client = boto3.client(
        "s3",
        endpoint_url=endpoint,
        aws_access_key_id=key_id,
        aws_secret_access_key=secret,
        region_name="us-east-1",
    )
    if all(known["Name"] != bucket for known in client.list_buckets()["Buckets"]):
        client.create_bucket(Bucket=bucket)
    for key in keys:
        client.put_object(Bucket=bucket, Key=key, Body=b"" if key.endswith("/") else b"abc")
    pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket)
    print(json.dumps(sorted(item["Key"] for page in pages for item in page.get("Contents", []))))


if __name__ == "__main__":
    main()
