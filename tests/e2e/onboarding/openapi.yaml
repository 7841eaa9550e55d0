openapi: 3.0.3
info: {title: Every kind of paging and auth}
servers: [{url: /v1}]
paths:
  /tokens:
    get:
      security: [{bearer: []}]
      parameters: [{name: cursor, in: query, schema: {type: string}}]
      responses:
        200: {content: {application/json: {schema: {properties: {items: {type: array}, next_cursor: {type: string}}}}}}
  /urls:
    get:
      security: [{query: []}]
      responses:
        200: {content: {application/json: {schema: {properties: {results: {type: array}, next: {type: string}}}}}}
  /links:
    get:
      security: [{header: []}]
      responses:
        200: {headers: {Link: {}}, content: {application/json: {schema: {type: array}}}}
  /numbers:
    get:
      security: [{basic: []}]
      parameters: [{name: page, in: query, schema: {type: integer}}]
      responses: {200: {$ref: "#/components/responses/List"}}
  /offsets:
    get:
      security: [{client: [read]}]
      parameters: [{name: offset, in: query, schema: {type: integer}}]
      responses: {200: {$ref: "#/components/responses/List"}}
  /flaky:
    get:
      parameters: [{name: starting_after, in: query, schema: {type: string}}]
      responses:
        200: {content: {application/json: {example: {data: [{id: 1}], has_more: true}}}}
  /shops/{shop}/orders:
    get:
      operationId: orders
      responses: {200: {$ref: "#/components/responses/List"}}
  /moved:
    get:
      security: [{bearer: []}]
      responses: {200: {$ref: "#/components/responses/List"}}
components:
  responses:
    List: {content: {application/json: {schema: {type: array, items: {type: object}}}}}
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    basic: {type: http, scheme: basic}
    query: {type: apiKey, in: query, name: key}
    header: {type: apiKey, in: header, name: X-API-Key}
    client: {type: oauth2, flows: {clientCredentials: {tokenUrl: /v1/token}}}
