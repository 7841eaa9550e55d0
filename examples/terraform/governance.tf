# Tags, policies, and who may do what.

resource "tarn_tag" "confidential" {
  metalake = tarn_metalake.analytics.name
  name     = "confidential"
  comment  = "Not to leave the company"
}

resource "tarn_tag_attachment" "shop" {
  tag    = tarn_tag.confidential.id
  object = tarn_catalog.shop.id
}

resource "tarn_policy" "described" {
  metalake = tarn_metalake.analytics.name
  name     = "described"
  type     = "require_description"
  content  = jsonencode({ min_length = 20 })
  kinds    = ["table", "view"]
}

resource "tarn_policy_attachment" "finance" {
  policy = tarn_policy.described.id
  object = tarn_schema.finance.id
}

resource "tarn_user" "dashboard" {
  metalake        = tarn_metalake.analytics.name
  name            = "dashboard"
  service_account = true
}

resource "tarn_api_key" "dashboard" {
  user    = tarn_user.dashboard.id
  name    = "production"
  comment = "For the finance dashboard"
}

resource "tarn_group" "analysts" {
  metalake = tarn_metalake.analytics.name
  name     = "analysts"
  members  = [tarn_user.dashboard.name]
}

resource "tarn_role" "reader" {
  metalake = tarn_metalake.analytics.name
  name     = "reader"
}

resource "tarn_grant" "read_lake" {
  role       = tarn_role.reader.id
  object     = tarn_catalog.lake.id
  privileges = ["USE_CATALOG", "USE_SCHEMA", "SELECT_TABLE"]
}

resource "tarn_role_assignment" "analysts" {
  role   = tarn_role.reader.id
  holder = tarn_group.analysts.id
}
