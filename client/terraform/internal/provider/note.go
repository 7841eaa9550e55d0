package provider

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// note is a resource's private state. It tells of outside changes to what cannot be read back.
type note struct {
	IsKnown bool `json:"known"`
	// Etag is the one that the last apply or the import left.
	Etag       string `json:"etag"`
	IsOutdated bool   `json:"outdated"`
}

const noteKey = "tarn"

type privateState interface {
	GetKey(context.Context, string) ([]byte, diag.Diagnostics)
	SetKey(context.Context, string, []byte) diag.Diagnostics
}

func recall(ctx context.Context, private privateState) (kept note) {
	if encoded, _ := private.GetKey(ctx, noteKey); json.Unmarshal(encoded, &kept) != nil {
		return note{}
	}
	return kept
}

func (n note) keep(ctx context.Context, private privateState, diagnostics *diag.Diagnostics) {
	encoded, _ := json.Marshal(n) // It has nothing that can fail.
	diagnostics.Append(private.SetKey(ctx, noteKey, encoded)...)
}
