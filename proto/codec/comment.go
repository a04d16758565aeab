package codec

import (
	"path"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"github.com/bufbuild/protocompile/walk"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var commentsByFile sync.Map // of a file's path to map[protoreflect.FullName]string

// Comment returns the comment above a service, method, message, field, enum or value of the API,
// on one line, or "" if it has none.
func Comment(d protoreflect.Descriptor) string {
	file := d.ParentFile().Path()
	comments, ok := commentsByFile.Load(file)
	if !ok {
		comments = readComments(file)
		commentsByFile.Store(file, comments)
	}
	return comments.(map[protoreflect.FullName]string)[d.FullName()]
}

// readComments returns nil for a file that is not the API's.
func readComments(name string) map[protoreflect.FullName]string {
	source, err := pb.Sources.Open(path.Base(name))
	if err != nil {
		return nil
	}
	defer source.Close()
	handler := reporter.NewHandler(nil)
	file, err := parser.Parse(name, source, handler)
	if err != nil {
		return nil
	}
	parsed, err := parser.ResultFromAST(file, false, handler)
	if err != nil {
		return nil
	}
	comments := map[protoreflect.FullName]string{}
	_ = walk.DescriptorProtos(parsed.FileDescriptorProto(), func(name protoreflect.FullName, m proto.Message) error {
		var lines []string
		above := file.NodeInfo(parsed.Node(m)).LeadingComments()
		for i := range above.Len() {
			line := strings.TrimSpace(strings.TrimPrefix(above.Index(i).RawText(), "//"))
			if line != "" && !strings.HasPrefix(line, "buf:lint:") {
				lines = append(lines, line)
			}
		}
		comments[name] = strings.Join(lines, " ")
		return nil
	})
	return comments
}
