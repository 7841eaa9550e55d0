// Package tarnpb holds the messages of tarn.v1, which `go generate` writes from the protos.
package tarnpb

//go:generate go run ../cmd/genproto ../../../../proto tarn/terraform/internal/tarnpb
