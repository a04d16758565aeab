package mcp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const (
	// maxResult is the most bytes of JSON in a result: some 6,000 tokens.
	maxResult = 20_000
	// defaultPage is how many records a query gives unless it asks for a number.
	defaultPage = 20
	// maxPage is more records than ever fit.
	maxPage = 200
)

// readPage asks for ever smaller pages of a query until one fits, since a page that was cut afterwards
// would have the wrong cursor. Any other request is made once.
func readPage(req proto.Message, call func() (proto.Message, error)) (proto.Message, error) {
	query, ok := req.(*pb.Query)
	if !ok {
		return call()
	}
	query.Max = min(query.GetMax(), maxPage)
	if query.GetMax() == 0 {
		query.Max = defaultPage
	}
	for {
		reply, err := call()
		if err != nil {
			return nil, err
		}
		data, err := codec.Marshal(reply)
		if err != nil || len(data) <= maxResult || query.GetMax() == 1 {
			return reply, err
		}
		query.Max = uint32(max(1, int(query.GetMax())*maxResult/len(data)*9/10))
	}
}

// fit returns a reply as JSON of up to maxResult bytes. It cuts the largest lists and texts, and says which.
func fit(reply proto.Message) (data []byte, cuts []string, err error) {
	whole, kept := map[string]int{}, map[string]string{}
	for reply = proto.Clone(reply); ; {
		data, err = codec.Marshal(reply)
		if err != nil || len(data) <= maxResult {
			break
		}
		p := largest(reply.ProtoReflect(), "")
		if p.length() < 2 {
			break
		}
		if _, ok := whole[p.path]; !ok {
			whole[p.path] = p.length()
		}
		p.cutTo(max(1, p.length()/8, p.length()*maxResult/len(data)*9/10))
		kept[p.path] = fmt.Sprintf("%s has the first %d of %d", p.path, p.length(), whole[p.path])
	}
	return data, slices.Sorted(maps.Values(kept)), err
}

// part is a list or a text within a reply.
type part struct {
	owner protoreflect.Message
	field protoreflect.FieldDescriptor
	path  string
	size  int
}

func (p part) length() int {
	switch {
	case p.owner == nil:
		return 0
	case p.field.IsList():
		return p.owner.Get(p.field).List().Len()
	}
	return len(p.owner.Get(p.field).String())
}

func (p part) cutTo(length int) {
	if p.field.IsList() {
		p.owner.Mutable(p.field).List().Truncate(length)
	} else {
		p.owner.Set(p.field, protoreflect.ValueOfString(shorten(p.owner.Get(p.field).String(), length)))
	}
}

// largest returns the part that takes the most bytes, of those that can be cut. A list of one is looked into.
func largest(m protoreflect.Message, prefix string) (best part) {
	for field, value := range m.Range {
		p := part{owner: m, field: field, path: prefix + string(field.Name())}
		switch {
		case field.IsMap():
		case field.IsList() && (p.length() > 1 || field.Message() == nil):
			alone := m.New()
			alone.Set(field, value)
			p.size = proto.Size(alone.Interface())
		case field.IsList():
			p = largest(value.List().Get(0).Message(), p.path+"[0].")
		case field.Message() != nil:
			p = largest(value.Message(), p.path+".")
		case field.Kind() == protoreflect.StringKind:
			p.size = p.length()
		}
		if p.size > best.size {
			best = p
		}
	}
	return best
}

// shorten cuts a text to at most that many bytes, between two characters.
func shorten(text string, most int) string {
	return strings.ToValidUTF8(text[:min(len(text), most)], "")
}
