// Package api calls a Tarn server over gRPC.
package api

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"iter"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	_ "tarn/terraform/internal/tarnpb" // registers the services
)

const (
	largestReply = 512 << 20
	largestPage  = 1000
)

// Options say how to reach a server.
type Options struct {
	URL, Token, CACertFile, UserAgent string
	// Timeout is the deadline of each call.
	Timeout time.Duration
}

// Client connects at its first call.
type Client struct {
	connection *grpc.ClientConn
	options    Options
}

// New checks the options.
func New(options Options) (*Client, error) {
	address, err := url.Parse(options.URL)
	if err != nil || address.Hostname() == "" || address.User != nil || strings.Trim(address.Path, "/") != "" ||
		(address.Scheme != "http" && address.Scheme != "https") {
		// It is not quoted, since it may hold a password.
		return nil, errors.New("the server's URL must be http://HOST:PORT or https://HOST:PORT")
	}
	transport, port := insecure.NewCredentials(), "80"
	if address.Scheme == "https" {
		roots, err := readRoots(options.CACertFile)
		if err != nil {
			return nil, err
		}
		transport, port = credentials.NewTLS(&tls.Config{RootCAs: roots}), "443"
	}
	if address.Port() != "" {
		port = address.Port()
	}
	connection, err := grpc.NewClient(net.JoinHostPort(address.Hostname(), port),
		grpc.WithTransportCredentials(transport),
		grpc.WithUserAgent(options.UserAgent),
		grpc.WithDisableServiceConfig(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(largestReply)))
	if err != nil {
		return nil, err
	}
	return &Client{connection, options}, nil
}

// readRoots gives nil, which means the system's, for no file.
func readRoots(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the CA certificates: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return roots, nil
}

// methods finds an RPC by its request, since no two share one.
var methods = sync.OnceValue(func() map[protoreflect.FullName]protoreflect.MethodDescriptor {
	byRequest := map[protoreflect.FullName]protoreflect.MethodDescriptor{}
	protoregistry.GlobalFiles.RangeFilesByPackage("tarn.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			all := file.Services().Get(i).Methods()
			for j := range all.Len() {
				byRequest[all.Get(j).Input().FullName()] = all.Get(j)
			}
		}
		return true
	})
	return byRequest
})

// Call sends a request to the RPC that takes it.
func (c *Client) Call(ctx context.Context, request proto.Message) (proto.Message, error) {
	if c == nil {
		return nil, errors.New("the provider's settings are not known yet; apply what they depend on first")
	}
	method := methods()[proto.MessageName(request)]
	replyType, err := protoregistry.GlobalTypes.FindMessageByName(method.Output().FullName())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	if token := strings.TrimSpace(c.options.Token); token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	}
	reply, path := replyType.New().Interface(), fmt.Sprintf("/%s/%s", method.Parent().FullName(), method.Name())
	if err := c.connection.Invoke(ctx, path, request, reply); err != nil {
		return nil, newError(c.options.URL, err)
	}
	return reply, nil
}

// Ask is Call for a reply of a known type.
func Ask[Reply proto.Message](ctx context.Context, c *Client, request proto.Message) (Reply, error) {
	reply, err := c.Call(ctx, request)
	typed, _ := reply.(Reply)
	return typed, err
}

// Page is the reply to a list.
type Page interface {
	proto.Message
	GetNextPageToken() string
}

// List yields the items of every page, or ends with an error.
func List[P Page, Item any](ctx context.Context, c *Client, request proto.Message, items func(P) []Item) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		message := request.ProtoReflect()
		fields := message.Descriptor().Fields()
		message.Set(fields.ByName("page_size"), protoreflect.ValueOfInt32(largestPage))
		for {
			page, err := Ask[P](ctx, c, request)
			if err != nil {
				yield(*new(Item), err)
				return
			}
			for _, item := range items(page) {
				if !yield(item, nil) {
					return
				}
			}
			if page.GetNextPageToken() == "" {
				return
			}
			message.Set(fields.ByName("page_token"), protoreflect.ValueOfString(page.GetNextPageToken()))
		}
	}
}
