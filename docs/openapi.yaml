openapi: 3.1.0
info:
  title: idgen serve
  version: "1"
  description: >
    idgen's own routes. A request beyond one of the limits in serve.md may also get 408, 413, 431 or 503 from either,
    and another method gets 405.
security: [{}, token: []]

paths:
  /v1/sequences/{name}/next:
    parameters:
      - $ref: "#/components/parameters/name"
      - { name: count, in: query, schema: { type: integer, minimum: 1, maximum: 10000, default: 1 } }
      - name: date
        in: query
        description: An earlier day, within the sequence's backdate.
        schema: { type: string, format: date }
        example: "2027-03-30"
      - name: shard
        in: query
        description: The remainder that the IDs must leave, and the number of shards.
        schema: { type: string, pattern: "^[0-9]+/[0-9]+$" }
        example: 5/16
    get: &next
      summary: Draws new IDs, all or none.
      responses:
        "200":
          description: The IDs, as texts in the sequence's format.
          content:
            application/json:
              schema:
                type: object
                required: [ids]
                properties: { ids: { type: array, minItems: 1, items: { type: string } } }
        "400": { $ref: "#/components/responses/error", description: "A wrong name, count, date or shard." }
        "401": { $ref: "#/components/responses/error", description: The token is missing or unknown. }
        "403": { $ref: "#/components/responses/error", description: The token is not for this name. }
        "404": { $ref: "#/components/responses/error", description: No store knows the name. }
        "409": { $ref: "#/components/responses/error", description: The sequence is used up. }
        "500": { $ref: "#/components/responses/error", description: The config or a stored mark is wrong. }
        "503": { $ref: "#/components/responses/error", description: "No lease in time, or the server is at a limit." }
    post: *next

  /v1/sequences/{name}/decode:
    parameters:
      - $ref: "#/components/parameters/name"
      - { name: text, in: query, description: An ID's text. Give this or id., schema: { type: string } }
      - { name: id, in: query, description: An ID as a number., schema: { type: string, pattern: "^[0-9]+$" } }
    get: &decode
      summary: Gives the parts of an ID. It visits no store.
      responses:
        "200":
          description: The parts that the ID has.
          content:
            application/json:
              schema:
                type: object
                required: [kind]
                properties:
                  kind: { enum: [counter, time, scrambled] }
                  id: { type: string }
                  "n": { type: string }
                  period: { type: string }
                  date: { type: string, format: date }
                  time: { type: string, format: date-time }
                  unix_ms: { type: integer }
                  slot: { type: integer }
                  count: { type: integer }
        "400": { $ref: "#/components/responses/error", description: The sequence cannot have given it. }
        "401": { $ref: "#/components/responses/error", description: The token is missing or unknown. }
        "403": { $ref: "#/components/responses/error", description: The token is not for this name. }
    post: *decode

components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  parameters:
    name: { name: name, in: path, required: true, schema: { type: string, minLength: 1, maxLength: 128 } }
  responses:
    error:
      description: A failure.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: object
                required: [status, cause, fix]
                properties:
                  status: { type: string, description: "For programs, such as UNAVAILABLE or FORBIDDEN." }
                  cause: { type: string, minLength: 1 }
                  fix: { type: string, minLength: 1 }
