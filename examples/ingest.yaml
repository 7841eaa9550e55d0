# tarn ingest -c examples/ingest.yaml [--dry-run]
# Every key is described in docs/ingestion.md.
name: lakehouse
runs:
  - unitycatalog:
      host: http://localhost:8080
      # token: ${env:UC_TOKEN}
      # catalogs: [shop, finance]
      filter:
        exclude:
          - \.information_schema\.
          - _tmp$
      tags:
        - unity
        - catalog:${catalog}
      external_links:
        - name: Unity Catalog
          url: http://localhost:3000
