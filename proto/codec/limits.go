package codec

import (
	"bytes"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Limits of a document or a request. A value takes far more memory than its two bytes of input,
// so they are checked before anything is decoded.
const (
	MaxDepth  = 64
	MaxValues = 5_000_000
	MaxItems  = 1_000_000 // of one list or object
	MaxNodes  = 200_000   // of a list named nodes
)

// CheckList refuses the list of that name if it is too long.
func CheckList(name string, items int) error {
	most := MaxItems
	if items > MaxNodes && strings.EqualFold(name, "nodes") {
		most = MaxNodes
	}
	switch {
	case items <= most:
		return nil
	case name == "":
		return apierr.Limit.Errorf("a list is past the limit of %d items", most)
	}
	return apierr.Limit.Errorf("%s is past the limit of %d items", Quote(name), most)
}

func tooManyValues() error {
	return apierr.Limit.Errorf("there are more values than the limit of %d", MaxValues)
}

func tooDeep() error {
	return apierr.Limit.Errorf("values are nested past the limit of %d levels", MaxDepth)
}

// measureJSON checks the limits, and returns the length of each list and object in the order in which
// they open; an empty one counts 1. It leaves mistakes of syntax to the parser.
func measureJSON(data []byte) (lengths []int32, err error) {
	type container struct {
		name  []byte
		index int
	}
	var open []container
	var lastString []byte
	for i, values := 0, 0; i < len(data) && err == nil; i++ {
		switch c := data[i]; {
		case c == '"':
			start := i + 1
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			lastString = data[start:min(i, len(data))]
		case c == '[' || c == '{':
			open, lengths, values = append(open, container{lastString, len(lengths)}), append(lengths, 1), values+1
			lastString = nil
		case len(open) == 0:
		case c == ']' || c == '}':
			open, lastString = open[:len(open)-1], nil
		case c == ',':
			list := open[len(open)-1]
			lastString, values = nil, values+1
			lengths[list.index]++
			if lengths[list.index] > MaxNodes {
				err = CheckList(string(list.name[:min(len(list.name), 32)]), int(lengths[list.index]))
			}
		}
		switch {
		case values > MaxValues:
			err = tooManyValues()
		case len(open) > MaxDepth:
			err = tooDeep()
		}
		if err != nil {
			return nil, &Mistake{Line: 1 + bytes.Count(data[:i], []byte("\n")), Err: err}
		}
	}
	return lengths, nil
}

// CheckWire checks the limits of a message in protobuf's binary form. It leaves damage to proto.Unmarshal.
func CheckWire(data []byte, md protoreflect.MessageDescriptor) error {
	m := wireMeter{few: len(data) <= leastField*MaxValues}
	return m.message(data, md, 0)
}

// leastField is the fewest bytes that a field takes.
const leastField = 2

type wireMeter struct {
	values int
	few    bool // the whole message is too short to have too many values
}

func (m *wireMeter) message(data []byte, md protoreflect.MessageDescriptor, depth int) error {
	if depth > MaxDepth {
		return tooDeep()
	}
	if m.few && len(data) <= leastField*(MaxDepth-depth) { // too short to pass any limit
		return nil
	}
	lengths := map[protowire.Number]int{}
	for len(data) > 0 {
		number, wire, size := protowire.ConsumeField(data)
		if size < 0 {
			return nil
		}
		field := data[:size]
		data = data[size:]
		m.values++
		if m.values > MaxValues {
			return tooManyValues()
		}
		fd := md.Fields().ByNumber(number)
		if fd == nil {
			continue
		}
		items := 1
		if wire == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(field)
			content, _ := protowire.ConsumeBytes(field[tag:])
			if fd.IsPacked() {
				items = len(content) // no number takes less than a byte
			} else if fd.Message() != nil {
				if err := m.message(content, fd.Message(), depth+1); err != nil {
					return err
				}
			}
		}
		if fd.Cardinality() == protoreflect.Repeated {
			lengths[number] += items
			if err := CheckList(string(fd.Name()), lengths[number]); err != nil {
				return err
			}
		}
	}
	return nil
}
