// Package codec is the one JSON form of the API's messages, for Call, REST, MCP, fixtures and --json.
//
// Fields have their proto names, enums are short lower-case words, durations are as people type them,
// timestamps are RFC 3339, bytes are hex, and 64-bit integers are exact numbers. Zero values are printed;
// unset optional fields, messages and oneof members are left out. A oneof named `kind` whose members are
// messages is flattened, so that `kind` is a word and the member's fields stand beside it. A plain string
// stands for a Channel's name. On input, letter case, `-` and `_` do not matter in fields and words.
package codec

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// The messages with a form of their own.
const (
	durationType  = "google.protobuf.Duration"
	timestampType = "google.protobuf.Timestamp"
	structType    = "google.protobuf.Struct"
	valueType     = "google.protobuf.Value"
	channelType   = "meshbench.v1.Channel"
)

// kindKey names the oneof that is flattened, and the key that holds its word.
const kindKey = "kind"

// flattened returns the message's flattened oneof, or nil.
func flattened(md protoreflect.MessageDescriptor) protoreflect.OneofDescriptor {
	oneof := md.Oneofs().ByName(kindKey)
	if oneof == nil {
		return nil
	}
	for fd := range each(oneof.Fields()) {
		if fd.Message() == nil {
			return nil
		}
	}
	return oneof
}

// ownFields yields the fields that stand under their own names.
func ownFields(md protoreflect.MessageDescriptor) iter.Seq[protoreflect.FieldDescriptor] {
	kind := flattened(md)
	return func(yield func(protoreflect.FieldDescriptor) bool) {
		for fd := range each(md.Fields()) {
			if (kind == nil || fd.ContainingOneof() != kind) && !yield(fd) {
				return
			}
		}
	}
}

type list[T any] interface {
	Len() int
	Get(int) T
}

func each[T any](l list[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := range l.Len() {
			if !yield(l.Get(i)) {
				return
			}
		}
	}
}

var wordsByEnum sync.Map // of protoreflect.EnumDescriptor to []string

// words returns the word of each of an enum's values, by index.
func words(ed protoreflect.EnumDescriptor) []string {
	if known, ok := wordsByEnum.Load(ed); ok {
		return known.([]string)
	}
	var all []string
	for v := range each(ed.Values()) {
		all = append(all, strings.TrimPrefix(strings.ToLower(string(v.Name())), snake(ed.Name())+"_"))
	}
	wordsByEnum.Store(ed, all)
	return all
}

// Word returns an enum value as JSON has it: `companion` for ROLE_COMPANION.
func Word(e protoreflect.Enum) string { return word(e.Descriptor(), e.Number()) }

func word(ed protoreflect.EnumDescriptor, n protoreflect.EnumNumber) string {
	if v := ed.Values().ByNumber(n); v != nil {
		return words(ed)[v.Index()]
	}
	return fmt.Sprint(n)
}

// ParseWord is the reverse of Word. The empty string is the zero value.
func ParseWord[E interface {
	~int32
	protoreflect.Enum
}](text string) (E, error) {
	n, err := parseWord(E(0).Descriptor(), text)
	return E(n), err
}

func parseWord(ed protoreflect.EnumDescriptor, text string) (protoreflect.EnumNumber, error) {
	if text == "" {
		return 0, nil
	}
	all := words(ed)
	if i := slices.Index(all, text); i >= 0 {
		return ed.Values().Get(i).Number(), nil
	}
	for v := range each(ed.Values()) {
		if alike(text, all[v.Index()]) || alike(text, string(v.Name())) {
			return v.Number(), nil
		}
	}
	choices := slices.DeleteFunc(slices.Clone(all), func(w string) bool { return w == "unspecified" })
	return 0, notOneOf(text, choices)
}

func notOneOf(text string, choices []string) error {
	return apierr.Invalid.Errorf("%s is not one of %s%s",
		Quote(text), strings.Join(choices, ", "), apierr.Suggest(text, slices.Values(choices)))
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// alike reports whether two names differ only in letter case and separators.
func alike(a, b string) bool {
	return len(a) < 4*len(b) && strings.EqualFold(separators.Replace(a), separators.Replace(b))
}

// snake turns AddNode into add_node.
func snake(name protoreflect.Name) string {
	var out []rune
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) && !unicode.IsUpper(rune(name[i-1])) {
			out = append(out, '_')
		}
		out = append(out, unicode.ToLower(r))
	}
	return string(out)
}

// Quote quotes a user's text for a message, and cuts it if it is long.
func Quote(text string) string {
	const longest = 80
	if len(text) > longest {
		return fmt.Sprintf("%.*q...", longest, text)
	}
	return fmt.Sprintf("%q", text)
}
