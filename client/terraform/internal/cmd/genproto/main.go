// Command genproto writes the Go messages of tarn.v1 into the current folder. It stands in for
// protoc, so that building the provider takes nothing but Go.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/pluginpb"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: genproto PROTO_FOLDER GO_PACKAGE")
	}
	request, err := compile(os.Args[1], os.Args[2])
	if err == nil {
		err = generate(request)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func compile(root, goPackage string) (*pluginpb.CodeGeneratorRequest, error) {
	paths, err := fs.Glob(os.DirFS(root), "tarn/v1/*.proto")
	if err != nil || len(paths) == 0 {
		return nil, fmt.Errorf("%s has no tarn/v1/*.proto", root)
	}
	compiler := protocompile.Compiler{
		Resolver:       protocompile.WithStandardImports(&protocompile.SourceResolver{ImportPaths: []string{root}}),
		SourceInfoMode: protocompile.SourceInfoStandard,
	}
	files, err := compiler.Compile(context.Background(), paths...)
	if err != nil {
		return nil, err
	}

	request, options := &pluginpb.CodeGeneratorRequest{FileToGenerate: paths}, "module="+goPackage
	added := map[string]bool{}
	var addAfterImports func(protoreflect.FileDescriptor)
	addAfterImports = func(file protoreflect.FileDescriptor) {
		if added[file.Path()] {
			return
		}
		added[file.Path()] = true
		for i := range file.Imports().Len() {
			addAfterImports(file.Imports().Get(i))
		}
		request.ProtoFile = append(request.ProtoFile, protodesc.ToFileDescriptorProto(file))
	}
	for _, file := range files {
		addAfterImports(file)
		options += ",M" + file.Path() + "=" + goPackage
	}
	request.Parameter = &options
	return request, nil
}

func generate(request *pluginpb.CodeGeneratorRequest) error {
	input, err := proto.Marshal(request)
	if err != nil {
		return err
	}
	plugin := exec.Command("go", "tool", "protoc-gen-go")
	plugin.Stdin, plugin.Stderr = bytes.NewReader(input), os.Stderr
	output, err := plugin.Output()
	if err != nil {
		return err
	}
	var reply pluginpb.CodeGeneratorResponse
	if err := proto.Unmarshal(output, &reply); err != nil {
		return err
	}
	if reply.Error != nil {
		return errors.New(reply.GetError())
	}
	earlier, err := filepath.Glob("*.pb.go")
	for _, path := range earlier {
		err = errors.Join(err, os.Remove(path))
	}
	for _, file := range reply.File {
		err = errors.Join(err, os.WriteFile(file.GetName(), []byte(file.GetContent()), 0o644))
	}
	return err
}
