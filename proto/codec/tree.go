package codec

import (
	"fmt"
	"strconv"
	"strings"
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
