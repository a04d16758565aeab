package codec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Shape is what a Value is.
type Shape uint8

// The shapes. The field that a scalar is for decides how its text is read, so a name may be 007 or no.
const (
	Null Shape = iota
	String
	Literal // a number, true or false
	List
	Object
)

// Value is a parsed document, JSON or other, that remembers its lines.
type Value struct {
	Key   string // its name, within an Object
	Text  string
	Items []Value
	Line  int32
	Shape Shape
}

// Get returns an object's member, whatever its letter case, or nil. A nil Value has no members.
func (v *Value) Get(key string) *Value {
	if v == nil || v.Shape != Object {
		return nil
	}
	for _, same := range []func(a, b string) bool{strings.EqualFold, alike} {
		for i := range v.Items {
			if same(v.Items[i].Key, key) {
				return &v.Items[i]
			}
		}
	}
	return nil
}

// Scalar returns the text of a string, number or truth value, and "" for anything else, nil included.
func (v *Value) Scalar() string {
	if v == nil {
		return ""
	}
	return v.Text
}

// Elements returns the items of a list or the members of an object. A nil Value has none.
func (v *Value) Elements() []Value {
	if v == nil {
		return nil
	}
	return v.Items
}

// LineOf returns the line of what a path leads to, or of as much of the path as is there.
func (v *Value) LineOf(path Path) int {
	for _, step := range path {
		var next *Value
		if key, ok := step.(string); ok {
			next = v.Get(key)
		} else if i := step.(int); i < len(v.Items) {
			next = &v.Items[i]
		}
		if next == nil {
			break
		}
		v = next
	}
	return int(v.Line)
}

// Path leads into a document: a string is a field, and an int is an index from 0.
type Path []any

// String gives a path such as nodes[2].role.
func (p Path) String() string {
	var out strings.Builder
	for _, step := range p {
		if i, ok := step.(int); ok {
			fmt.Fprintf(&out, "[%d]", i)
		} else {
			fmt.Fprintf(&out, ".%s", step)
		}
	}
	return strings.TrimPrefix(out.String(), ".")
}

// Mistake is one thing wrong with a document. Its kind is that of Err.
type Mistake struct {
	Line int
	Path Path
	Err  error
}

func (m *Mistake) Error() string {
	if len(m.Path) == 0 {
		return m.Err.Error()
	}
	return fmt.Sprintf("%s: %s", m.Path, m.Err)
}

func (m *Mistake) Unwrap() error { return m.Err }

// ParseJSON reads one JSON value. An error is a *Mistake.
func ParseJSON(data []byte) (*Value, error) {
	lengths, err := measureJSON(data)
	if err != nil {
		return nil, err
	}
	p := jsonParser{data: data, decoder: json.NewDecoder(bytes.NewReader(data)), lengths: lengths, line: 1}
	p.decoder.UseNumber()
	root, err := p.value()
	if err == nil {
		if _, end := p.token(); !errors.Is(end, io.EOF) {
			err = errors.New("there is more after the first value")
		}
	}
	switch {
	case err == nil:
		return &root, nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = apierr.Invalid.Errorf("the JSON ends too soon")
	default:
		err = apierr.Invalid.Errorf("not valid JSON: %w", err)
	}
	return nil, &Mistake{Line: int(p.line), Err: err}
}

type jsonParser struct {
	data    []byte
	decoder *json.Decoder
	lengths []int32 // of the lists and objects still to come
	offset  int64
	line    int32
}

func (p *jsonParser) token() (json.Token, error) {
	token, err := p.decoder.Token()
	end := p.decoder.InputOffset()
	p.line += int32(bytes.Count(p.data[p.offset:end], []byte{'\n'}))
	p.offset = end
	return token, err
}

func (p *jsonParser) value() (Value, error) {
	token, err := p.token()
	v := Value{Line: p.line}
	switch token := token.(type) {
	case string:
		v.Shape, v.Text = String, token
	case json.Number:
		v.Shape, v.Text = Literal, string(token)
	case bool:
		v.Shape, v.Text = Literal, strconv.FormatBool(token)
	case json.Delim:
		v.Shape = List
		if token == '{' {
			v.Shape = Object
		}
		err = p.items(&v)
	}
	return v, err
}

func (p *jsonParser) items(v *Value) error {
	if len(p.lengths) > 0 {
		v.Items, p.lengths = make([]Value, 0, p.lengths[0]), p.lengths[1:]
	}
	for p.decoder.More() {
		var key string
		if v.Shape == Object {
			token, err := p.token()
			if err != nil {
				return err
			}
			key, _ = token.(string)
		}
		item, err := p.value()
		if err != nil {
			return err
		}
		item.Key = key
		v.Items = append(v.Items, item)
	}
	_, err := p.token()
	return err
}

// plain returns the value as encoding/json would give it.
func (v *Value) plain() any {
	switch v.Shape {
	case String:
		return v.Text
	case Literal:
		if f, err := strconv.ParseFloat(v.Text, 64); err == nil {
			return f
		}
		return v.Text == "true"
	case List:
		items := make([]any, len(v.Items))
		for i := range v.Items {
			items[i] = v.Items[i].plain()
		}
		return items
	case Object:
		members := map[string]any{}
		for i := range v.Items {
			members[v.Items[i].Key] = v.Items[i].plain()
		}
		return members
	}
	return nil
}
