//! A cloud's buckets, as the source of an ingestion.

use std::sync::Arc;

use tarn_connector::{
    CatalogRef, Connector, Context, Error, ErrorKind, Page, PageRequest, Result, async_trait,
};
use tarn_proto::{Asset, AssetKind, Bucket, Detail, time};

use crate::{
    cloud::{Cloud, Depth, LARGEST_PAGE, ListedBucket, Service},
    location::{BucketName, Location},
    settings::refuse_unsupported,
};

struct Buckets {
    cloud: Cloud,
    service: Arc<dyn Service>,
}

pub fn connect(cloud: Cloud, context: &Context<'_>) -> Result<Arc<dyn Connector>> {
    refuse_unsupported(context.settings)?;
    Ok(Arc::new(Buckets { cloud, service: crate::cloud::connect(cloud, context.settings, context.host)? }))
}

impl Buckets {
    fn asset(&self, listed: ListedBucket) -> Asset {
        let url =
            BucketName { cloud: self.cloud, account: self.service.account().into(), name: listed.name }.url();
        Asset {
            storage_location: url.clone(),
            properties: listed.properties,
            create_time: time::reported(listed.created_millis),
            update_time: time::reported(listed.updated_millis),
            detail: Some(Detail::Bucket(Bucket { region: listed.region })),
            ..Asset::new(AssetKind::Bucket, url)
        }
    }

    async fn list(&self, prefix: &str, page: &PageRequest) -> Result<Page<ListedBucket>> {
        self.service.list_buckets(prefix, page).await.map_err(|error| match error.kind {
            // What is missing is the project or the endpoint's path, which says nothing of any bucket.
            ErrorKind::NotFound => Error::config(error.message),
            _ => error,
        })
    }
}

#[async_trait]
impl Connector for Buckets {
    async fn test(&self, _catalog: Option<&CatalogRef>) -> Result<()> {
        self.list("", &PageRequest::first(1)).await.map(drop)
    }

    async fn list_roots(&self, page: &PageRequest) -> Result<Page<Asset>> {
        Ok(self.list("", page).await?.map(|listed| self.asset(listed)))
    }

    async fn get_root(&self, url: &str) -> Result<Asset> {
        let location = Location::parse(url)?;
        let is_here = |bucket: &&BucketName| {
            location.is_top() && bucket.cloud == self.cloud && bucket.account == self.service.account()
        };
        let Some(BucketName { name, .. }) = location.bucket.as_ref().filter(is_here) else {
            return Err(Error::invalid(format!("{url} is not the URL of a bucket of this source")));
        };
        // The listing needs no further permission, and gives the same facts as discovery saw.
        let mut page = PageRequest::first(LARGEST_PAGE);
        loop {
            let Page { items, next } = self.list(name, &page).await?;
            if let Some(listed) = items.into_iter().find(|listed| listed.name == *name) {
                return Ok(self.asset(listed));
            }
            if next.is_none() {
                break;
            }
            page.token = next;
        }
        // A listing hides what the credentials may not see, so only the bucket can say that it is gone.
        self.service.list_objects(name, "", Depth::All, &PageRequest::first(1)).await?;
        Ok(self.asset(ListedBucket { name: name.clone(), ..ListedBucket::default() }))
    }
}
