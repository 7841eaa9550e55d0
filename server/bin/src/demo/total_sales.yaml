nodes:
  - id: sales
    read: sales
  - id: totals
    inputs: [sales]
    sql: SELECT country, sum(amount) AS total FROM sales GROUP BY country ORDER BY country
  - id: save
    inputs: [totals]
    write: {table: sales_by_country, mode: overwrite}
