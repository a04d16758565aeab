package codec

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

const apiPackage = "meshbench.v1"

var methodsByName = sync.OnceValue(func() map[string]protoreflect.MethodDescriptor {
	methods := map[string]protoreflect.MethodDescriptor{}
	protoregistry.GlobalFiles.RangeFilesByPackage(apiPackage, func(file protoreflect.FileDescriptor) bool {
		for service := range each(file.Services()) {
			for method := range each(service.Methods()) {
				methods[Name(method)] = method
			}
		}
		return true
	})
	return methods
})

// Name returns what Call names an RPC: `bench.add_node` for Bench.AddNode.
func Name(method protoreflect.MethodDescriptor) string {
	return snake(method.Parent().Name()) + "." + snake(method.Name())
}

// Methods returns every RPC of the API, streams included, sorted by Name.
func Methods() []protoreflect.MethodDescriptor {
	return slices.SortedFunc(maps.Values(methodsByName()), func(a, b protoreflect.MethodDescriptor) int {
		return strings.Compare(Name(a), Name(b))
	})
}

// Method is the reverse of Name. An error is an apierr.NotFound.
func Method(name string) (protoreflect.MethodDescriptor, error) {
	if method, ok := methodsByName()[name]; ok {
		return method, nil
	}
	return nil, apierr.NotFound.Errorf(
		"there is no method %s%s",
		Quote(name),
		apierr.Suggest(name, maps.Keys(methodsByName())),
	)
}
