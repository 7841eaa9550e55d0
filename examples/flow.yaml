# tarn flow run examples/flow.yaml
# tarn table preview region_totals
name: region_totals
description: Sales by region, with each region's share

nodes:
  # To start from your own data, use `read: TABLE` or `file: orders.csv` here.
  - id: orders
    sql: |
      SELECT * FROM (VALUES (1, 'north', 120), (2, 'south', 80), (3, 'north', 200))
        AS orders (id, region, amount)

  - id: totals
    inputs: [orders]
    sql: SELECT region, sum(amount) AS total FROM orders GROUP BY region

  - id: shares
    inputs: [totals]
    python: |
      rows = list(flow.input().rows())
      whole = sum(row["total"] for row in rows)
      flow.publish("sales_summary", {"regions": len(rows), "total": whole})
      flow.output(row | {"share": row["total"] / whole} for row in rows)

  - id: save
    inputs: [shares]
    write: {table: region_totals, mode: overwrite}

  # Stores nothing: it is computed whenever it is read.
  - id: live
    inputs: [totals]
    write: {table: live_region_totals, virtual: true}
